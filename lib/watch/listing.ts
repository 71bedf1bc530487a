// Which open episodes a list shows, in what order, and what it calls them.
import {
  type Episode,
  isLive,
  isUnseen,
  type ListedEpisode,
} from "../conversations/episodes/episode.ts";
import { belongingTo, type Project } from "../git/tree_paths.ts";
import { CUT_OFF, endingOf, failureOf } from "./ending.ts";

/** Whoever needs the user comes first. */
export const STATUSES = ["waiting", "starting", "failed", "idle", "working", "lost"];

/** An agent that is silent for longer after its launch is most likely at a dialog. */
export const START_MS = 5000;

/** The state, with `failed` for an idle episode that has a problem. */
export function statusOf({ state, problem }: Pick<Episode, "state" | "problem">): string {
  return state === "idle" && problem !== null ? "failed" : state;
}

function isSlowToStart(
  { state, since, lastSeenAt }: Pick<Episode, "state" | "since" | "lastSeenAt">,
): boolean {
  return state === "starting" && Date.now() - Date.parse(since ?? lastSeenAt) >= START_MS;
}

/** Whether it cannot go on without the user, or has finished a turn that is unseen. */
export function needsUser(episode: ListedEpisode): boolean {
  return episode.state === "waiting" || isSlowToStart(episode) || isUnseen(episode);
}

/** Whether the episode has one of these states, among which `failed` is a kind of `idle`. */
export function isIn(episode: Pick<Episode, "state" | "problem">, states: string[]): boolean {
  return states.includes(episode.state) || states.includes(statusOf(episode));
}

export interface Filter {
  states?: string[];
  /** Only this project and its worktrees. */
  project?: Project;
}

type Row = Episode | ListedEpisode;

/** The order of a list. */
export function byNeed(a: Row, b: Row): number {
  // An agent that has handed its job over belongs below the one that has the job now.
  const rank = (e: Row) =>
    STATUSES.indexOf("handedTo" in e && e.handedTo && e.state === "idle" ? "lost" : statusOf(e));
  const isSeen = (e: Row) => Number(!("isTurnOver" in e ? isUnseen(e) : e.unseen));
  // Among those at rest, the longest wait leads. Elsewhere the latest to begin does.
  const time = (e: Row) =>
    Date.parse(e.since ?? e.lastSeenAt) * (isLive(e) && e.state !== "working" ? 1 : -1);
  return rank(a) - rank(b) || isSeen(a) - isSeen(b) || time(a) - time(b);
}

export function selectEpisodes(
  episodes: ListedEpisode[],
  { states, project }: Filter = {},
): ListedEpisode[] {
  const belongs = belongingTo(project);
  return episodes
    // Nobody has to bring back an agent that has handed its job over.
    .filter((e) => isLive(e) || !e.handedTo)
    .filter((e) => (!states || isIn(e, states)) && belongs(e.cwd))
    .sort(byNeed);
}

/** The lists of several machines as one, in which each keeps its own order. */
export function mergeLists<T extends Episode>(lists: T[][], states?: string[]): T[] {
  const rests = lists.map((list) => list.filter((episode) => !states || isIn(episode, states)));
  return rests.flat().map(() =>
    rests.filter((rest) => rest.length).reduce((a, b) => byNeed(a[0], b[0]) <= 0 ? a : b).shift()!
  );
}

/** What the episode wants, why it failed, or else what it is about. */
export function whatOf(episode: Episode): string | null {
  const { state, asks, summary, cutOff } = episode;
  if (isSlowToStart(episode)) return asks ?? "Needs you: it may be at a dialog, or want a prompt";
  if (state === "lost" && episode.providerSession === null && episode.problem) {
    return episode.problem;
  }
  const failure = failureOf(episode);
  if (failure) return state === "closed" ? endingOf(episode) : failure;
  return asks ?? (cutOff ? `[${CUT_OFF}] ${summary ?? ""}`.trimEnd() : summary);
}

// Which open episodes a list shows, in what order, and what it calls them.
import type { Episode, ListedEpisode } from "../conversations/episodes/episode.ts";
import { belongingTo } from "../git/tree_paths.ts";

/** Whoever needs the user comes first. */
export const STATUSES = ["waiting", "failed", "idle", "working", "lost"];

/** The state, with `failed` for an idle episode that has a problem. */
export function statusOf({ state, problem }: Pick<Episode, "state" | "problem">): string {
  return state === "idle" && problem !== null ? "failed" : state;
}

export function needsUser({ state }: Pick<Episode, "state">): boolean {
  return state === "waiting" || state === "idle";
}

/** Whether the episode has one of these states, among which `failed` is a kind of `idle`. */
export function isIn(episode: Pick<Episode, "state" | "problem">, states: string[]): boolean {
  return states.includes(episode.state) || states.includes(statusOf(episode));
}

export interface Filter {
  states?: string[];
  /** Only this project and its worktrees. */
  project?: string;
}

export function selectEpisodes(
  episodes: ListedEpisode[],
  { states, project }: Filter = {},
): ListedEpisode[] {
  const rank = (e: ListedEpisode) => STATUSES.indexOf(statusOf(e));
  // Among those that need the user, the longest wait leads. Elsewhere the latest to begin does.
  const time = (e: ListedEpisode) => Date.parse(e.since ?? e.lastSeenAt) * (needsUser(e) ? 1 : -1);
  const belongs = belongingTo(project);
  return episodes
    .filter((e) => (!states || isIn(e, states)) && belongs(e.cwd))
    .sort((a, b) => rank(a) - rank(b) || time(a) - time(b));
}

/** What the episode wants, why it failed, or else what it is about. */
export function whatOf({ state, asks, problem, summary }: Episode): string | null {
  return asks ?? (state === "idle" ? problem : null) ?? summary;
}

import { adapterOf, requireAdapter } from "../agents/all.ts";
import { Failure, type OnProblem } from "../system/error.ts";
import { lookAtSystem } from "../system/liveness.ts";
import { currentDirectory } from "../system/path.ts";
import { commandLine, shellOf } from "../system/shell.ts";
import { sleep } from "../system/time.ts";
import { openWindow } from "../terminals/tmux.ts";
import { type EpisodeRecord, isLive, type Reading } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { listInterrupted } from "../conversations/episodes/query.ts";
import { type Conversation, keyOf } from "../conversations/episodes/records.ts";
import { namesOf } from "../conversations/names/records.ts";
import { fateOfLaunch, listTickets } from "../conversations/launches/launch_record.ts";
import { directoryOf, openEpisodes, withName } from "../conversations/lookup.ts";
import type { Program } from "../install/hook_command.ts";
import { jobOf } from "../watch/listing.ts";
import { holdName } from "../conversations/launches/hold.ts";
import { checkLaunchable, launch, type LaunchPlan, type Note } from "./launch.ts";

/** The conversations that a running launch has resumed, though it may have gone on to another. */
function beingResumed(dir: string): Conversation[] {
  const system = lookAtSystem();
  return listTickets(dir)
    .filter((ticket) => ticket.resumes !== null && fateOfLaunch(ticket, system) === "alive")
    .map(({ agent, resumes }) => ({ agent, providerSession: resumes }));
}

/** What was lost or interrupted and has not been continued, the latest first. `open` is every open episode. */
export function resumable(
  dir: string,
  open: Reading[],
  onProblem: OnProblem = () => {},
): EpisodeRecord[] {
  const cut = listInterrupted(dir, onProblem);
  const taken = new Set([...open, ...cut.length ? beingResumed(dir) : []].map(keyOf));
  const interrupted = cut.filter((e) => !taken.has(keyOf(e))).map((
    episode,
  ) => withName(dir, episode, onProblem));
  return [...open.filter(({ state }) => state === "lost"), ...interrupted]
    .filter(({ agent, prompted, providerSession }) =>
      prompted && providerSession && adapterOf(agent)
    )
    // A closed episode keeps its name, and only without that is the hand-over looked up.
    .filter((episode) => !withName(dir, { ...episode, name: null }, () => {}).handedTo)
    .sort((a, b) => Date.parse(b.lastSeenAt) - Date.parse(a.lastSeenAt));
}

/** How to launch an episode's conversation again. */
function resumePlan(
  dir: string,
  { id, agent, providerSession: token, launchDir }: EpisodeRecord,
): LaunchPlan {
  if (!token) throw new Failure("cannot_resume", `Episode ${id} has no conversation to resume`);
  const adapter = requireAdapter(agent);
  const [named] = namesOf(dir, agent, token);
  if (!named) return { adapter, token, key: null, cwd: launchDir ?? currentDirectory(), extra: [] };
  const { project, name, args } = named;
  return { adapter, token, key: { project, name }, cwd: directoryOf(dir, named), extra: args };
}

export function resumeEpisode(
  dir: string,
  episode: EpisodeRecord,
  note: Note,
): Promise<Deno.CommandStatus> {
  const plan = resumePlan(dir, episode);
  const start = () => launch(dir, plan, note);
  return plan.key ? holdName(dir, plan.key, start) : start();
}

/** A line for the system's shell that resumes the episode through `cleat`, so that it stays tracked. */
export function resumeCommand(
  dir: string,
  episode: EpisodeRecord,
  { words: cleat, flags }: Program,
): string {
  // What cannot be resumed fails now, and not in a window that closes at once.
  resumePlan(dir, episode);
  return commandLine(shellOf(Deno.build.os), [...cleat, "resume", episode.id, ...flags]);
}

const START_MS = 10_000;
/** The window stays over an error, but not after a signal. */
const KEEP_ERROR =
  '"$@"; s=$?; [ $s = 0 ] || [ $s -gt 128 ] || { echo "Status $s. Enter closes this"; read -r s; }';

/** Resumes the episode in a new tmux window, and resolves to the window's name. */
export async function resumeInWindow(
  dir: string,
  episode: EpisodeRecord,
  { words, flags }: Program,
  isFocused = false,
): Promise<string> {
  const plan = resumePlan(dir, episode);
  // The window would close over an error before anyone could read it.
  const needs = checkLaunchable(plan);
  if (isLive(episode)) {
    throw new Failure("busy", `The conversation ${shortId(episode.id)} is running`, {
      fix: `See \`cleat go ${shortId(episode.id)}\``,
      retryable: true,
    });
  }
  const name = episode.name ?? `${jobOf(episode) ?? ""} ${episode.agent}`.trim();
  await openWindow({
    name,
    cwd: plan.cwd,
    command: ["/bin/sh", "-c", KEEP_ERROR, "sh", ...words, "resume", episode.id, ...flags],
    needs,
    isFocused,
  });
  const isBack = (each: EpisodeRecord) => keyOf(each) === keyOf(episode) && isLive(each);
  for (const until = performance.now() + START_MS; performance.now() < until; await sleep(100)) {
    if (openEpisodes(dir, () => {}).some(isBack)) return name;
  }
  throw new Failure("launch_failed", `${plan.adapter.label} has not started`, {
    fix: `See the tmux window ${name}`,
  });
}

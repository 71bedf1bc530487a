import { requireAdapter } from "../agents/all.ts";
import { readConversations } from "../conversations/conversations.ts";
import { type EpisodeRecord, isLive } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { keyOf } from "../conversations/episodes/records.ts";
import { jobOf } from "../conversations/job_name.ts";
import { holdName } from "./hold.ts";
import { directoryOf } from "../conversations/lookup.ts";
import { namesOf } from "../conversations/names/records.ts";
import { skipProblem } from "../state/record.ts";
import { Failure } from "../system/error.ts";
import { currentDirectory } from "../system/path.ts";
import { commandLine, type Invocation, shellOf } from "../system/shell.ts";
import { sleep } from "../system/time.ts";
import { openWindow } from "../terminals/tmux.ts";
import { checkLaunchable, launch, type LaunchPlan, type Note } from "./launch.ts";

/** How to launch an episode's conversation again. */
function resumePlan(
  stateDir: string,
  { id, agent, providerSession: token, launchDir }: EpisodeRecord,
): LaunchPlan {
  if (!token) throw new Failure("cannot_resume", `Episode ${id} has no conversation to resume`);
  const adapter = requireAdapter(agent);
  const [named] = namesOf(stateDir, agent, token);
  if (!named) return { adapter, token, key: null, cwd: launchDir ?? currentDirectory(), extra: [] };
  const { project, name, args } = named;
  return { adapter, token, key: { project, name }, cwd: directoryOf(stateDir, named), extra: args };
}

export function resumeEpisode(
  stateDir: string,
  episode: EpisodeRecord,
  note: Note,
): Promise<Deno.CommandStatus> {
  const plan = resumePlan(stateDir, episode);
  const start = () => launch(stateDir, plan, note);
  return plan.key ? holdName(stateDir, plan.key, start) : start();
}

/** A line for the system's shell that resumes the episode through `cleat`, so that it stays tracked. */
export function resumeCommand(
  stateDir: string,
  episode: EpisodeRecord,
  { words: cleat, flags }: Invocation,
): string {
  // What cannot be resumed fails now, and not in a window that closes at once.
  resumePlan(stateDir, episode);
  return commandLine(shellOf(), [...cleat, "resume", episode.id, ...flags]);
}

const START_MS = 10_000;
/** The window stays over an error, but not after a signal. */
const KEEP_ERROR =
  '"$@"; s=$?; [ $s = 0 ] || [ $s -gt 128 ] || { echo "Status $s. Enter closes this"; read -r s; }';

/** Resumes the episode in a new tmux window, and resolves to the window's name. */
export async function resumeInWindow(
  stateDir: string,
  episode: EpisodeRecord,
  { words, flags }: Invocation,
  isFocused = false,
): Promise<string> {
  const plan = resumePlan(stateDir, episode);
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
    if (readConversations(stateDir, skipProblem).open.some(isBack)) return name;
  }
  throw new Failure("launch_failed", `${plan.adapter.label} has not started`, {
    fix: `See the tmux window ${name}`,
  });
}

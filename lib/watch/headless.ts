// A headless run of `open` begins before its first event, and has its exit status only after its last.
import { projectOf } from "../git/checkout.ts";
import { Failure } from "../system/error.ts";
import { livenessOf, lookAtSystem } from "../system/liveness.ts";
import { directoryIfAny } from "../system/path.ts";
import { sleep } from "../system/time.ts";
import type { Episode } from "../conversations/episodes/episode.ts";
import { type LaunchRecord, listLaunches } from "../conversations/launches/launch_record.ts";
import { findEpisode } from "../conversations/lookup.ts";
import { shown } from "../conversations/list.ts";

const CHECK_MS = 100;

function hasLauncher({ launcherPid: pid, createdAt: lastSeenAt, stamp }: LaunchRecord): boolean {
  return livenessOf({ pid, lastSeenAt, stamp }, "cleat", lookAtSystem()) === "alive";
}

/** Resolves to whether it had to wait. */
async function whileRunning(
  stateDir: string,
  what: string,
  isMeant: (ticket: LaunchRecord) => boolean,
  signal?: AbortSignal,
): Promise<boolean> {
  const runs = () =>
    listLaunches(stateDir).some((t) => t.isHeadless && isMeant(t) && hasLauncher(t));
  let hasWaited = false;
  for (; runs(); hasWaited = true) {
    if (signal?.aborted) {
      throw new Failure("timeout", `Gave up waiting for ${what}`, { retryable: true });
    }
    await sleep(CHECK_MS);
  }
  return hasWaited;
}

/** Until then the name stands for no episode, or for that of the run before. */
export async function runStarted(
  stateDir: string,
  name: string,
  signal?: AbortSignal,
): Promise<void> {
  const cwd = directoryIfAny();
  const isMeant = ({ key, redeemedBy }: LaunchRecord) =>
    redeemedBy === null && key?.name === name && !!cwd && key.project === projectOf(cwd);
  await whileRunning(stateDir, `${name} to start`, isMeant, signal);
}

/** An episode whose turn is over, once its process is too. */
export async function afterExit(
  stateDir: string,
  episode: Episode,
  signal?: AbortSignal,
): Promise<Episode> {
  const { id, agent, providerSession, state, name } = episode;
  if (state === "working" || state === "waiting") return episode;
  const isMeant = (ticket: LaunchRecord) =>
    ticket.agent === agent && (ticket.current ?? ticket.redeemedBy) === providerSession;
  const hasWaited = await whileRunning(stateDir, `${name ?? agent} to exit`, isMeant, signal);
  const now = shown(findEpisode(stateDir, id, () => {}));
  return hasWaited || now.exitCode !== null ? now : episode;
}

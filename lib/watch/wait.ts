// `cleat wait`. A headless run of `open` begins before its first event, and has its exit status only
// after its last, so this also waits for the launch at both ends.
import { adapterOf } from "../agents/all.ts";
import { readConversations } from "../conversations/conversations.ts";
import type { Episode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { keyOf } from "../conversations/episodes/records.ts";
import { type LaunchRecord, listLaunches } from "../conversations/launches/launch_record.ts";
import { shown } from "../conversations/list.ts";
import { checkRecorded } from "../conversations/lookup.ts";
import { projectOf } from "../git/checkout.ts";
import { skipProblem } from "../state/record.ts";
import { Failure, type OnProblem } from "../system/error.ts";
import { livenessOf, lookAtSystem } from "../system/liveness.ts";
import { directoryIfAny } from "../system/path.ts";
import { LONGEST_TIMER_MS, sleep } from "../system/time.ts";
import { isIn } from "./listing.ts";
import { Watcher } from "./watcher.ts";

export interface WaitOptions {
  /** By default every state but `working` and `lost`. */
  until?: string[];
  /** One episode is enough. */
  any?: boolean;
  timeoutMs?: number;
}

const CHECK_MS = 100;
const AT_REST = ["waiting", "idle", "closed"];

function label({ agent, name, id }: Pick<Episode, "agent" | "name" | "id">): string {
  return `${agent} (${name ? `${name}, ` : ""}id ${shortId(id)})`;
}

/** Whether the episode is as wanted. Throws if it never will be. */
function hasArrived(episode: Episode, until: string[] | undefined): boolean {
  const { state, endReason, id } = episode;
  // Another process has taken the conversation up, and its episode is next.
  if (endReason === "superseded") return false;
  const hasDied = state === "lost" || endReason === "interrupted" || endReason === "lost";
  if (
    until
      ? isIn(episode, until) || (hasDied && until.includes("lost"))
      : !hasDied && isIn(episode, AT_REST)
  ) return true;
  if (hasDied) {
    throw new Failure(
      "lost",
      `${label(episode)} has died${
        episode.exitCode === null ? "" : `, with status ${episode.exitCode}`
      }`,
      {
        fix: adapterOf(episode.agent) && `Bring it back with \`cleat resume ${shortId(id)}\``,
      },
    );
  }
  if (state !== "closed") return false;
  throw new Failure("closed", `${label(episode)} has ended without being ${until!.join(" or ")}`);
}

/** Resolves to the episodes as each was when it arrived, however briefly, in the order of `which`. */
export async function waitFor(
  stateDir: string,
  which: string[],
  { until, any, timeoutMs = Infinity }: WaitOptions,
  onProblem: OnProblem,
): Promise<Episode[]> {
  const signal = timeoutMs <= LONGEST_TIMER_MS
    ? AbortSignal.timeout(Math.ceil(timeoutMs))
    : undefined;
  for (const name of which) await runStarted(stateDir, name, signal);
  const watcher = new Watcher(stateDir, onProblem);
  // After the watcher has begun, so that no change falls between the two.
  const conversations = readConversations(stateDir, onProblem);
  const found = await Array.fromAsync(
    which,
    async (text) => conversations.latest(checkRecorded(await conversations.find(text))),
  );
  const targets = new Map(found.map((episode) => [episode.id, episode]));
  const pending = new Map(targets);
  const arrived = new Map<string, Episode>();
  const see = async (seen: Episode) => {
    let episode = seen;
    for (const [id, target] of pending) {
      if (episode.id !== id && keyOf(episode) !== keyOf(target)) continue;
      // A launch's row has no record, so nothing has noted its end.
      if (seen.state === "closed" && seen.endedAt === null) {
        throw new Failure("launch_failed", `${label(seen)} has ended before it sent any event`);
      }
      if (!until || seen.state === "closed" || seen.state === "lost") {
        episode = await afterExit(stateDir, seen, signal);
      }
      if (!hasArrived(episode, until)) continue;
      arrived.set(id, episode);
      pending.delete(id);
    }
  };
  const isDone = () => any ? arrived.size > 0 : !pending.size;
  for (const episode of targets.values()) await see(shown(episode));
  if (!isDone()) {
    for await (const { episode } of watcher.changes(signal)) {
      await see(episode);
      if (isDone()) break;
    }
  }
  if (isDone()) return [...targets.keys()].flatMap((id) => arrived.get(id) ?? []);
  const late = [...pending.values()].map(label).join(" and ");
  throw new Failure("timeout", `Gave up waiting for ${late}`, { retryable: true });
}

function hasLauncher({ launcherPid: pid, createdAt: lastSeenAt, stamp }: LaunchRecord): boolean {
  return livenessOf({ pid, lastSeenAt, stamp }, "cleat", lookAtSystem()) === "alive";
}

/** Resolves to whether it had to wait. */
async function whileRunning(
  stateDir: string,
  what: string,
  isMeant: (launch: LaunchRecord) => boolean,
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
async function runStarted(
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
async function afterExit(
  stateDir: string,
  episode: Episode,
  signal?: AbortSignal,
): Promise<Episode> {
  const { id, agent, providerSession, state, name } = episode;
  if (state === "working" || state === "waiting") return episode;
  const isMeant = (launch: LaunchRecord) =>
    launch.agent === agent && (launch.current ?? launch.redeemedBy) === providerSession;
  const hasWaited = await whileRunning(stateDir, `${name ?? agent} to exit`, isMeant, signal);
  const now = shown(await readConversations(stateDir, skipProblem).find(id));
  return hasWaited || now.exitCode !== null ? now : episode;
}

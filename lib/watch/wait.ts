import { adapterOf } from "../agents/all.ts";
import { Failure, type OnProblem } from "../system/error.ts";
import { LONGEST_TIMER_MS } from "../system/time.ts";
import type { Episode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { keyOf } from "../conversations/episodes/records.ts";
import { findLatest } from "../conversations/lookup.ts";
import { shown } from "../conversations/list.ts";
import { afterExit, runStarted } from "./headless.ts";
import { isIn } from "./listing.ts";
import { Watcher } from "./watcher.ts";

export interface WaitOptions {
  /** By default every state but `working` and `lost`. */
  until?: string[];
  /** One episode is enough. */
  any?: boolean;
  timeoutMs?: number;
}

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
  const found = which.map((each) => findLatest(stateDir, each, onProblem));
  const targets = new Map(found.map((episode) => [episode.id, episode]));
  const pending = new Map(targets);
  const arrived = new Map<string, Episode>();
  const see = async (seen: Episode) => {
    let episode = seen;
    for (const [id, target] of pending) {
      if (episode.id !== id && keyOf(episode) !== keyOf(target)) continue;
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

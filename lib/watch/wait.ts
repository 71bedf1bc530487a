// `cleat wait`. It finds each episode, and then follows it: from a starting row to the episode that
// replaces it, and into another process that resumes it. A headless run of `open` begins before its
// first event and has its exit status only after its last, so this also waits for its launch.
import { adapterOf } from "../agents/all.ts";
import { readConversations } from "../conversations/conversations.ts";
import { type Episode, isLive } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { keyOf } from "../conversations/episodes/records.ts";
import { type LaunchRecord, listLaunches } from "../conversations/launches/launch_record.ts";
import { shown } from "../conversations/list.ts";
import { checkRecorded, latestOf } from "../conversations/lookup.ts";
import { projectOf } from "../git/checkout.ts";
import { skipProblem } from "../state/record.ts";
import { Failure, type OnProblem, quoted, usage } from "../system/error.ts";
import { directoryIfAny } from "../system/path.ts";
import { LONGEST_TIMER_MS, sleep } from "../system/time.ts";
import { CUT_OFF, failureOf } from "./ending.ts";
import { isIn, STATUSES } from "./listing.ts";
import { isRunning, launchOf } from "./runs.ts";
import { type EpisodeChange, POLL_MS, Watcher } from "./watcher.ts";

/** What to wait for, and how long. */
export interface WaitOptions {
  /** By default every state but `starting`, `working` and `lost`. */
  until?: string[];
  /** One episode is enough. */
  any?: boolean;
  /** After this long it fails with `timeout`. */
  timeoutMs?: number;
}

export const AWAITABLE: string[] = [...STATUSES, "closed"];

const AT_REST = ["waiting", "idle", "closed"];

function label({ agent, name, id, host }: Episode): string {
  return `${agent} (${name ? `${name}, ` : ""}id ${shortId(id)})${host ? ` on ${host}` : ""}`;
}

function hasDied({ state, endReason }: Episode): boolean {
  return state === "lost" || endReason === "interrupted" || endReason === "lost";
}

/** Why an episode that has arrived is no success, unless `until` has asked for just that. */
export function complaintAbout(episode: Episode, until: string[] = []): string | undefined {
  if (until.includes(hasDied(episode) ? "lost" : "failed")) return undefined;
  const failure = failureOf(episode);
  if (failure) return `${label(episode)} has failed: ${failure}`;
  return episode.cutOff && episode.state === "closed"
    ? `${label(episode)} was ${CUT_OFF}`
    : undefined;
}

/** Whether the episode is as wanted. Throws if it never will be. */
function hasArrived(episode: Episode, until: string[] | undefined): boolean {
  const { state, endReason, id } = episode;
  // Another process has taken the conversation up, and its episode is next.
  if (endReason === "superseded") return false;
  const isDead = hasDied(episode);
  if (until?.includes("failed") && failureOf(episode)) return true;
  if (
    until
      ? isIn(episode, until) || (isDead && until.includes("lost"))
      : !isDead && isIn(episode, AT_REST)
  ) return true;
  if (isDead) {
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

/** One of the episodes that are waited for. */
class Target {
  episode: Episode;
  isThere = false;
  readonly #stateDir: string;
  readonly #until: string[] | undefined;
  /** It is a headless run that has yet to exit, so its state does not count. */
  #isHeld = false;
  /** Meanwhile it has passed through a state of `until`. */
  #hasPassed = false;
  #hasNeverStarted = false;

  constructor(stateDir: string, episode: Episode, until: string[] | undefined) {
    this.#stateDir = stateDir;
    this.#until = until;
    this.episode = episode;
    this.#see(episode);
  }

  follow({ from, episode, replaces }: EpisodeChange): void {
    const { id, providerSession } = this.episode;
    const isSame = episode.id === id || replaces === id ||
      (providerSession !== null && keyOf(episode) === keyOf(this.episode));
    if (this.isThere || !isSame) return;
    this.#hasNeverStarted = from === "starting" && episode.state === "closed" &&
      episode.exitCode === null;
    this.#see(episode);
  }

  /** The end of a launch may come with no change of state. */
  lookAgain(): void {
    if (this.#isHeld && !this.#isHeadlessRun()) this.#see(this.#latest());
  }

  #isHeadlessRun(): boolean {
    return launchOf(this.#stateDir, this.episode)?.isHeadless ?? false;
  }

  #latest(): Episode {
    if (this.episode.providerSession === null) return this.episode;
    const conversations = readConversations(this.#stateDir, skipProblem);
    const latest = latestOf(conversations, this.episode);
    return latest ? shown(conversations.latest(latest)) : this.episode;
  }

  #see(episode: Episode): void {
    const until = this.#until;
    const { state, endReason, exitCode } = this.episode = episode;
    const isBusy = state === "starting" || state === "working" || (state === "waiting" && !!until);
    this.#isHeld = !isBusy && this.#isHeadlessRun();
    if (this.#isHeld) {
      this.#hasPassed ||= state === "idle" && isIn(episode, until ?? []);
      return;
    }
    if (this.#hasNeverStarted) {
      this.episode = { ...episode, problem: episode.problem ?? "it ended before it had started" };
    } else if (!isLive(episode) && exitCode === null && endReason !== "superseded") {
      // The launch may have recorded the status and gone since the episode was read.
      const latest = this.#latest();
      if (latest.id === episode.id && !isLive(latest)) this.episode = latest;
    }
    this.isThere = hasArrived(this.episode, this.#hasPassed && !isBusy ? undefined : until);
  }
}

/** Resolves to the episodes as each was when it arrived, however briefly, in the order of `which`. */
export async function waitFor(
  stateDir: string,
  which: string[],
  { until, any, timeoutMs = Infinity }: WaitOptions,
  onProblem: OnProblem,
  cwd: string | undefined = directoryIfAny(),
): Promise<Episode[]> {
  if (!which.length) throw usage("Give a name or an id to wait for");
  const unknown = until?.find((state) => !AWAITABLE.includes(state));
  if (unknown !== undefined) throw usage(`${quoted(unknown)} is none of ${AWAITABLE.join(", ")}`);
  const signal = timeoutMs <= LONGEST_TIMER_MS
    ? AbortSignal.timeout(Math.ceil(timeoutMs))
    : undefined;
  for (const name of which) await runStarted(stateDir, name, cwd, signal);
  const { watcher, episodes } = await watchFrom(stateDir, which, onProblem, cwd);
  const targets = episodes.map((episode) => new Target(stateDir, episode, until));
  const there = () => targets.filter(({ isThere }) => isThere);
  const isDone = () => there().length >= (any ? 1 : targets.length);
  while (!isDone()) {
    if (signal?.aborted) {
      const late = targets.filter(({ isThere }) => !isThere).map(({ episode }) =>
        `${label(episode)}, which is ${episode.state}`
      );
      throw gaveUp(late.join(" and "));
    }
    await sleep(POLL_MS);
    for (const change of await watcher.round()) {
      if (!isDone()) targets.forEach((target) => target.follow(change));
    }
    if (!isDone()) targets.forEach((target) => target.lookAgain());
  }
  return there().map(({ episode }) => episode);
}

/** The episodes that `which` means, each once, and a watcher that tells all their later changes. */
async function watchFrom(
  stateDir: string,
  which: string[],
  onProblem: OnProblem,
  cwd: string | undefined,
): Promise<{ watcher: Watcher; episodes: Episode[] }> {
  const watcher = new Watcher(stateDir, onProblem);
  // After the watcher has begun, so that no change falls between the two.
  const conversations = readConversations(stateDir, onProblem, cwd);
  const found = await Array.fromAsync(which, async (text) => {
    const episode = await conversations.find(text);
    return episode.state === "starting" ? episode : conversations.latest(checkRecorded(episode));
  });
  // The watcher tells what replaces a starting row only if it has seen that row.
  const isMissed = found.some(({ id, state }) =>
    state === "starting" && !watcher.episodes.some((known) => known.id === id)
  );
  if (isMissed) return await watchFrom(stateDir, which, onProblem, cwd);
  return { watcher, episodes: [...new Map(found.map((e) => [e.id, e])).values()].map(shown) };
}

function gaveUp(what: string): Failure {
  return new Failure("timeout", `Gave up waiting for ${what}`, { retryable: true });
}

/** Until a headless run's first prompt, its name stands for no episode, or for that of the run before. */
async function runStarted(
  stateDir: string,
  name: string,
  cwd: string | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const isMeant = ({ key, redeemedBy, isHeadless }: LaunchRecord) =>
    isHeadless && redeemedBy === null && key?.name === name && !!cwd &&
    key.project === projectOf(cwd);
  while (listLaunches(stateDir).some((launch) => isMeant(launch) && isRunning(launch))) {
    if (signal?.aborted) throw gaveUp(`${name} to start`);
    await sleep(POLL_MS);
  }
}

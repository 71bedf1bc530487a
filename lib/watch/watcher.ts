// This folder follows the conversations over time. `Watcher` is the one reader of changes, behind the
// board, `watch` and `wait`. In each round it looks at the whole list if that is due, which finds
// what has no hook, and then reads the journal, which tells what hooks report, at once and in full.
// `listing.ts` orders the rows, `notices.ts` picks the changes to call the user for, and `wait.ts`
// waits for a state.
import { readConversations } from "../conversations/conversations.ts";
import { whileDeciding } from "../conversations/deciding.ts";
import {
  type Episode,
  type EpisodeState,
  isLive,
  type ListedEpisode,
  publicEpisode,
} from "../conversations/episodes/episode.ts";
import { type JournalEntry, JournalReader } from "../conversations/episodes/journal.ts";
import { readClosed } from "../conversations/episodes/query.ts";
import { keyOf, lastRecordOf } from "../conversations/episodes/records.ts";
import { withSeen } from "../conversations/episodes/seen.ts";
import { summarised, withClientStatus, withName } from "../conversations/list.ts";
import { orReport } from "../state/record.ts";
import { Failure, onceEach, type OnProblem } from "../system/error.ts";
import { lookAtSystem } from "../system/liveness.ts";
import { sleep } from "../system/time.ts";
import { statusOf } from "./listing.ts";
import { launchOf } from "./runs.ts";

/** One change of an episode's state. */
export interface EpisodeChange {
  /** When it happened. */
  at: string;
  /** The state before, or `null` for an episode that has just opened. A second dialog goes from `waiting` to `waiting`. */
  from: EpisodeState | null;
  /** The episode in its new state. */
  episode: Episode;
  /** The id of the `starting` row whose place the episode takes, if that differs. That row gets no further change. */
  replaces?: string;
}

export const POLL_MS = 100;
/** Looks come as often as a small share of one core allows, within these bounds. */
const LOOK = { minMs: 1000, maxMs: 3000, pauseFactor: 100 };

/**
 * Whether a look may have fallen between a client's status and its hook. It then shows an answered
 * dialog again, or a new one without its question.
 */
function isDoubtful(now: ListedEpisode, before: ListedEpisode | undefined): boolean {
  if (now.state !== "waiting" || !before || before.state === "waiting") return false;
  return now.asks === null || (now.since ?? "") < (before.since ?? "");
}

function missedSince(time: Date): Failure {
  return new Failure(
    "missed_changes",
    `Missed changes after ${time.toISOString()}, which the journal no longer holds`,
    { fix: "`cleat ls` and `cleat log` show how things stand" },
  );
}

export class Watcher {
  readonly #stateDir: string;
  readonly #onProblem: OnProblem;
  readonly #journal: JournalReader;
  #known: Map<string, ListedEpisode>;
  /** The board shows them, but they are no change of any episode's state. */
  #standIns: ListedEpisode[] = [];
  #nextLook = 0;
  /** The episodes for which the last look waits for the next one's word. */
  #doubted = new Set<string>();
  /** The starting rows that have been replaced since the last look was compared. */
  readonly #replaced = new Set<string>();
  /** The headless runs that have closed, and are told once they have their exit status. */
  readonly #exiting = new Map<string, ListedEpisode>();

  /** A change from this moment on is told, or else reported as `missed_changes`. */
  constructor(stateDir: string, onProblem: OnProblem) {
    this.#stateDir = stateDir;
    this.#onProblem = onceEach(onProblem);
    // Before the look, which takes a while. A change that fell between the two would also hide the
    // next one, if that led back to the state that the look saw.
    this.#journal = new JournalReader(stateDir);
    this.#known = this.#look();
  }

  /** The open episodes, as of the last change that was told. */
  get episodes(): ListedEpisode[] {
    const known = [...this.#known.values()];
    const standIns = this.#standIns.filter((e) =>
      !known.some((other) => isLive(other) && keyOf(other) === keyOf(e))
    );
    return [...known.filter(({ id }) => !standIns.some((e) => e.id === id)), ...standIns];
  }

  /** Every change, until `signal` aborts. */
  async *changes(signal?: AbortSignal): AsyncGenerator<EpisodeChange> {
    for (; !signal?.aborted; await sleep(POLL_MS)) {
      for (const change of await this.round()) {
        if (signal?.aborted) return;
        yield change;
      }
    }
  }

  /** The changes since the last round. */
  async round(): Promise<EpisodeChange[]> {
    const seen = performance.now() >= this.#nextLook ? this.#look() : undefined;
    // After the look, so that no entry is older than what the look would tell.
    const entries = await this.#journal.next((since) => this.#onProblem(missedSince(since)));
    const exiting = [...this.#exiting.values()];
    return [
      ...exiting.flatMap((episode) => this.#tell(episode) ?? []),
      ...entries.flatMap((entry) => this.#apply(entry) ?? []),
      ...seen ? this.#compare(seen, new Set([...exiting, ...entries].map(({ id }) => id))) : [],
    ];
  }

  #look(): Map<string, ListedEpisode> {
    const began = performance.now();
    const episodes = readConversations(this.#stateDir, this.#onProblem).open.map(summarised);
    const now = performance.now();
    this.#nextLook = now +
      Math.min(LOOK.maxMs, Math.max(LOOK.minMs, (now - began) * LOOK.pauseFactor));
    this.#standIns = episodes.filter(({ isStandIn, state }) => isStandIn && state !== "starting");
    return new Map(
      episodes.filter((episode) => !this.#standIns.includes(episode)).map((
        episode,
      ) => [episode.id, episode]),
    );
  }

  #stored(
    { id, agent, providerSession }: Pick<Episode, "id" | "agent" | "providerSession">,
  ): ListedEpisode | undefined {
    const [stateDir, onProblem] = [this.#stateDir, this.#onProblem];
    const last = orReport(
      onProblem,
      () => lastRecordOf(stateDir, { agent, providerSession }),
    );
    const record = last?.id === id ? last : orReport(onProblem, () => readClosed(stateDir, id));
    return record && summarised(withSeen(stateDir, withName(stateDir, record, onProblem)));
  }

  #apply(entry: JournalEntry): EpisodeChange | undefined {
    const { id, at, from, to: state } = entry;
    const stored = this.#stored(entry) ?? this.#known.get(id);
    if (!stored) return undefined;
    // The record may be ahead of the entry, and then its details are a later state's.
    const isLatest = stored.state === state && (stored.since ?? at) <= at;
    const system = lookAtSystem();
    // A hook of the user's has sent the agent back, or still may. If it does not, a look will tell.
    const goesOn = () =>
      isLatest ? whileDeciding(stored, system) !== stored : stored.goesOnFor.length > 0;
    if (state === "idle" && goesOn()) return undefined;
    const past = {
      since: at,
      asks: null,
      endedAt: null,
      endReason: null,
      exitCode: null,
      isCutOff: false,
      problem: state === "idle" ? stored.problem : null,
      ...from === null && { turnAt: null, isTurnOver: false },
    };
    const episode = isLatest ? stored : { ...stored, ...past, state };
    const told = this.#known.get(id);
    // A run that failed with no event opens and closes in one entry.
    if (!told && state === "closed" && from !== null) return undefined;
    // Some clients stop a failed turn as they do any other, and write the cause to a file.
    const settled = isLatest && state === "idle" ? withClientStatus(episode, system) : episode;
    const isNewDialog = from === "waiting" && state === "waiting" && told?.since !== episode.since;
    return this.#tell({ ...episode, problem: settled.problem ?? episode.problem }, isNewDialog);
  }

  /** The changes that a look has found, apart from those that the journal has just told. */
  #compare(seen: Map<string, ListedEpisode>, told: Set<string>): EpisodeChange[] {
    const missing = [...this.#known.values()].filter(({ id }) => !seen.has(id) && !told.has(id));
    const gone = missing.filter(({ state }) => state !== "starting")
      .flatMap((episode) => this.#stored(episode) ?? { ...episode, state: "closed" as const })
      .filter(({ state }) => state === "closed");
    // The journal may have told of the episode that took a starting row's place after this look.
    const looked = [...seen.values()].filter(({ id }) => !told.has(id) && !this.#replaced.has(id));
    this.#replaced.clear();
    // The journal may be about to tell what has become of a starting row. Otherwise its agent has gone.
    const left = missing.filter(({ state }) => state === "starting");
    this.#doubted = new Set(
      [...left, ...looked.filter((now) => isDoubtful(now, this.#known.get(now.id)))]
        .map(({ id }) => id).filter((id) => !this.#doubted.has(id)),
    );
    const isSure = ({ id }: ListedEpisode) => !this.#doubted.has(id);
    const changes = [...gone, ...looked].filter(isSure).flatMap((episode) =>
      this.#tell(episode) ?? []
    );
    const ended = {
      state: "closed",
      endReason: "exit",
      endedAt: new Date().toISOString(),
    } as const;
    const unstarted = left.filter((row) => isSure(row) && this.#known.has(row.id));
    return [...changes, ...unstarted.flatMap((row) => this.#tell({ ...row, ...ended }) ?? [])];
  }

  /** Drops the starting row whose place an episode with another id takes, and returns it. */
  #replace(episode: ListedEpisode): ListedEpisode | undefined {
    const { agent, pid, providerSession } = episode;
    const row = this.#known.values().find((known) =>
      known.state === "starting" && known.agent === agent &&
      ((pid !== null && known.pid === pid) ||
        (providerSession !== null && known.providerSession === providerSession))
    );
    if (row) {
      this.#known.delete(row.id);
      this.#replaced.add(row.id);
    }
    return row;
  }

  /** A closed episode with its exit status, or `undefined` while its headless run has yet to exit. */
  #afterExit(episode: ListedEpisode): ListedEpisode | undefined {
    this.#exiting.delete(episode.id);
    if (episode.exitCode !== null || episode.providerSession === null) return episode;
    const launch = launchOf(this.#stateDir, episode);
    // A later launch is the conversation's next run.
    if (!launch?.isHeadless || launch.createdAt > episode.startedAt) {
      const stored = this.#stored(episode);
      return stored?.endedAt === episode.endedAt ? stored : episode;
    }
    this.#exiting.set(episode.id, episode);
  }

  #tell(found: ListedEpisode, isNews = false): EpisodeChange | undefined {
    const now = found.state === "closed" ? this.#afterExit(found) : found;
    // `stop` is about to close a lost one.
    if (!now || (now.state === "lost" && now.isStopping)) return undefined;
    const before = this.#known.get(now.id) ?? this.#replace(now);
    if (now.state === "closed") this.#known.delete(now.id);
    else this.#known.set(now.id, now);
    const hasFailed = before && statusOf(now) === "failed" && statusOf(before) !== "failed";
    const replaces = before && before.id !== now.id && { replaces: before.id };
    if (before?.state === now.state && !hasFailed && !isNews && !replaces) return undefined;
    const episode = publicEpisode(now);
    // Nothing tells when a process died.
    const at = now.state !== "lost" && episode.since || new Date().toISOString();
    return { at, from: before?.state ?? null, episode, ...replaces };
  }
}

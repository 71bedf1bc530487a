// This folder follows the conversations over time. `Watcher` is the one reader of changes, behind the
// board, `watch` and `wait`. In each round it looks at the whole list if that is due, which finds
// what has no hook, and then reads the journal, which tells what hooks report, at once and in full.
// `listing.ts` orders the rows, `notices.ts` picks the changes to call the user for, and `wait.ts`
// waits for a state.
import { readConversations } from "../conversations/conversations.ts";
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
import { summarised, withClientStatus, withName } from "../conversations/list.ts";
import { orReport } from "../state/record.ts";
import { Failure, onceEach, type OnProblem } from "../system/error.ts";
import { lookAtSystem } from "../system/liveness.ts";
import { sleep } from "../system/time.ts";
import { statusOf } from "./listing.ts";

/** One change of an episode's state. */
export interface EpisodeChange {
  /** When it happened. */
  at: string;
  /** The state before, or `null` for an episode that has just opened. A second dialog goes from `waiting` to `waiting`. */
  from: EpisodeState | null;
  /** The episode in its new state. */
  episode: Episode;
}

const POLL_MS = 100;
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

  /** A change from this moment on is told, or else reported as `missed_changes`. */
  constructor(stateDir: string, onProblem: OnProblem) {
    this.#stateDir = stateDir;
    this.#onProblem = onceEach(onProblem);
    this.#known = this.#look();
    this.#journal = new JournalReader(stateDir);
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
      const seen = performance.now() >= this.#nextLook ? this.#look() : undefined;
      // After the look, so that no entry is older than what the look would tell.
      const entries = await this.#journal.next((since) => this.#onProblem(missedSince(since)));
      const changes = entries.flatMap((entry) => this.#apply(entry) ?? []);
      if (seen) changes.push(...this.#compare(seen, new Set(entries.map(({ id }) => id))));
      for (const change of changes) {
        if (signal?.aborted) return;
        yield change;
      }
    }
  }

  #look(): Map<string, ListedEpisode> {
    const began = performance.now();
    const episodes = readConversations(this.#stateDir, this.#onProblem).open.map(summarised);
    const now = performance.now();
    this.#nextLook = now +
      Math.min(LOOK.maxMs, Math.max(LOOK.minMs, (now - began) * LOOK.pauseFactor));
    this.#standIns = episodes.filter(({ isStandIn }) => isStandIn);
    return new Map(
      episodes.filter(({ isStandIn }) => !isStandIn).map((episode) => [episode.id, episode]),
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
    return record && summarised(withName(stateDir, record, onProblem));
  }

  #apply(entry: JournalEntry): EpisodeChange | undefined {
    const { id, at, from, to: state } = entry;
    const stored = this.#stored(entry) ?? this.#known.get(id);
    if (!stored) return undefined;
    // The record may be ahead of the entry, and then its details are a later state's.
    const isLatest = stored.state === state && (stored.since ?? at) <= at;
    const past = {
      since: at,
      asks: null,
      endedAt: null,
      endReason: null,
      problem: state === "idle" ? stored.problem : null,
    };
    const episode = isLatest ? stored : { ...stored, ...past, state };
    const told = this.#known.get(id);
    if (!told && state === "closed") return undefined;
    // Some clients stop a failed turn as they do any other, and write the cause to a file.
    const settled = isLatest && state === "idle"
      ? withClientStatus(episode, lookAtSystem())
      : episode;
    const isNewDialog = from === "waiting" && state === "waiting" && told?.since !== episode.since;
    return this.#tell({ ...episode, problem: settled.problem ?? episode.problem }, isNewDialog);
  }

  /** The changes that a look has found, apart from those that the journal has just told. */
  #compare(seen: Map<string, ListedEpisode>, told: Set<string>): EpisodeChange[] {
    const gone = [...this.#known.values()].filter(({ id }) => !seen.has(id) && !told.has(id))
      .flatMap((episode) => this.#stored(episode) ?? { ...episode, state: "closed" as const })
      .filter(({ state }) => state === "closed");
    const looked = [...seen.values()].filter(({ id }) => !told.has(id));
    this.#doubted = new Set(
      looked.filter((now) => !this.#doubted.has(now.id) && isDoubtful(now, this.#known.get(now.id)))
        .map(({ id }) => id),
    );
    return [...gone, ...looked.filter(({ id }) => !this.#doubted.has(id))]
      .flatMap((episode) => this.#tell(episode) ?? []);
  }

  #tell(now: ListedEpisode, isNews = false): EpisodeChange | undefined {
    // `stop` is about to close it.
    if (now.state === "lost" && now.isStopping) return undefined;
    const before = this.#known.get(now.id);
    if (now.state === "closed") this.#known.delete(now.id);
    else this.#known.set(now.id, now);
    const hasFailed = before && statusOf(now) === "failed" && statusOf(before) !== "failed";
    if (before?.state === now.state && !hasFailed && !isNews) return undefined;
    const episode = publicEpisode(now);
    // Nothing tells when a process died.
    const at = now.state !== "lost" && episode.since || new Date().toISOString();
    return { at, from: before?.state ?? null, episode };
  }
}

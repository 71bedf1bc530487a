import { hasCode, type OnProblem } from "../base/error.ts";
import { isReservedOnWindows } from "../base/file_name.ts";
import { remove, writeAtomic } from "../base/files.ts";
import { digest } from "../base/hash.ts";
import { pooledLock, withLock } from "../base/lock.ts";
import { type Codec, orSetAside, writeRecord } from "../state/record.ts";
import { type EpisodeRecord, fromOpening, type Opening, openingOf } from "./episode.ts";
import {
  activityPath,
  closedPath,
  type Conversation,
  hasClosed,
  idOf,
  interruptedPath,
  keyOf,
  readEpisode,
  readOpening,
} from "./records.ts";

const MAX_PLAIN_KEY = 120;

/** YAML is slow to load, and most events do not need it. Call this before taking a lock. */
export async function loadYaml(): Promise<Codec> {
  return (await import("../state/yaml.ts")).yaml;
}

/** The names in `sessions-open` that may hold a conversation, in the order of lookup. */
export function openFileNames(conversation: Conversation): string[] {
  const { isHand, storeKey, value } = idOf(conversation);
  if (isHand) return ["hand.yaml"];
  const isReserved = isReservedOnWindows(storeKey);
  // Windows reserves whatever comes before the first dot.
  const stem = (isReserved ? storeKey.replace(".", "_") : storeKey).slice(0, 80);
  const suffixed = `${stem}~${digest(conversation.agent, value).slice(0, 16)}.yaml`;
  const mustSuffix = isReserved || storeKey.length > MAX_PLAIN_KEY || /^hand$/i.test(storeKey);
  return mustSuffix ? [suffixed] : [suffixed, `${storeKey}.yaml`];
}

/**
 * One conversation's files, used under its lock. The writes are ordered so that a kill between any
 * two leaves a state that the constructor can finish.
 */
export class ConversationFiles {
  /** The conversation's latest episode, open or closed. */
  readonly last: EpisodeRecord | undefined;
  readonly #dir: string;
  readonly #key: string;
  readonly #yaml: Codec;
  #openPath = "";
  #opening: Opening | undefined;

  constructor(dir: string, conversation: Conversation, yaml: Codec, onProblem?: OnProblem) {
    this.#yaml = yaml;
    this.#dir = dir;
    this.#key = keyOf(conversation);
    const path = activityPath(dir, this.#key);
    const activity = orSetAside(path, () => readEpisode(path), onProblem);
    this.#findOpening(conversation, onProblem);
    const opening = this.#opening;
    const isUnrecorded = opening && opening.id !== activity?.id;
    let last = isUnrecorded ? fromOpening(opening) : activity;
    if (last && last.state !== "closed" && hasClosed(dir, last.id)) {
      const { providerSession } = last;
      last = { ...last, ...this.#readClosed(last.id, onProblem), providerSession, state: "closed" };
    }
    if (last?.state === "closed" && (opening || last !== activity)) this.vacate(last);
    this.last = last;
  }

  #findOpening(conversation: Conversation, onProblem?: OnProblem): void {
    for (const name of openFileNames(conversation)) {
      const path = `${this.#dir}/sessions-open/${name}`;
      const found = orSetAside(path, () => readOpening(path, this.#yaml), onProblem);
      if (found && keyOf(found) !== this.#key) continue;
      this.#openPath = path;
      this.#opening = found;
      if (found) return;
    }
  }

  #readClosed(id: string, onProblem?: OnProblem): EpisodeRecord | undefined {
    try {
      return readEpisode(closedPath(this.#dir, id), this.#yaml);
    } catch (error) {
      if (!hasCode(error, "corrupt_record")) throw error;
      onProblem?.(error);
    }
  }

  /** Records `episode` as the open one. */
  keep(episode: EpisodeRecord): void {
    if (this.#opening?.id !== episode.id) {
      this.#opening = openingOf(episode);
      writeRecord(this.#openPath, this.#opening, { codec: this.#yaml });
      remove(interruptedPath(this.#dir, this.#key));
    }
    writeRecord(activityPath(this.#dir, this.#key), episode);
  }

  async close(episode: EpisodeRecord): Promise<void> {
    if (episode.endReason === "interrupted") writeAtomic(interruptedPath(this.#dir, this.#key), "");
    // After a killed relink two conversations, with two locks, can hold one episode.
    await withLock(pooledLock(`${this.#dir}/locks/closing`, episode.id), () => {
      if (hasClosed(this.#dir, episode.id)) return;
      writeRecord(closedPath(this.#dir, episode.id), episode, { codec: this.#yaml, durable: true });
    });
    this.vacate(episode);
  }

  /** Leaves only the activity record, which tells the next episode what it continues. */
  vacate(episode: EpisodeRecord): void {
    writeRecord(activityPath(this.#dir, this.#key), episode);
    if (this.#opening) remove(this.#openPath);
    this.#opening = undefined;
  }
}

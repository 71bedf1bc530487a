// The one writer of episodes. Hooks, commands, the library and `gc` all change them here, under the
// conversation's lock, and each change of state goes into the journal.
//
// The writes are ordered so that the next writer can finish whatever a kill leaves:
// - to open: the open file, then the activity record;
// - to close: the closed file, which commits, then the activity record, and the open file goes;
// - the journal follows the activity record.
import { asFailure, hasCode, type OnProblem } from "../base/error.ts";
import { remove, writeAtomic } from "../base/files.ts";
import { pooledLock, withLock, withLocks } from "../base/lock.ts";
import { type Codec, orSetAside, writeRecord } from "../state/record.ts";
import { type EpisodeRecord, fromOpening, isLive, type Opening, openingOf } from "./episode.ts";
import { appendChange } from "./journal.ts";
import {
  activityPath,
  closedPath,
  type Conversation,
  EPISODE,
  hasClosed,
  interruptedPath,
  keyOf,
  lockOf,
  OPENING,
  openPaths,
  readEpisode,
  readOpening,
  sharedPath,
} from "./records.ts";

/** Writes the activity record. `before` is the same episode's earlier one, if it had one. */
async function record(
  dir: string,
  before: EpisodeRecord | undefined,
  episode: EpisodeRecord,
  { isRelink = false, onProblem }: { isRelink?: boolean; onProblem?: OnProblem },
): Promise<void> {
  writeRecord(activityPath(dir, keyOf(episode)), EPISODE, episode);
  const from = before?.state ?? null;
  // A witness may have seen the last turn or dialog end, so a new one is a change to a reader.
  if (from === episode.state && before?.since === episode.since && !isRelink) return;
  // The change has been made, so trouble with the journal must not report it as failed.
  await appendChange(dir, from, episode).catch((error) => onProblem?.(asFailure(error)));
}

function readActivity(dir: string, key: string, onProblem?: OnProblem): EpisodeRecord | undefined {
  const path = activityPath(dir, key);
  return orSetAside(path, () => readEpisode(path), onProblem);
}

/**
 * Changes an episode that is open and stays so, which is nearly every event and needs no YAML.
 * Resolves to `undefined`, with nothing written, if the conversation has no such episode.
 */
export function updateOpen<T extends { open?: EpisodeRecord }>(
  dir: string,
  conversation: Conversation,
  decide: (before: EpisodeRecord) => T,
  onProblem?: OnProblem,
): Promise<T | undefined> {
  return withLock(lockOf(dir, conversation), async () => {
    const before = readActivity(dir, keyOf(conversation), onProblem);
    if (!before || before.state === "closed" || hasClosed(dir, before.id)) return undefined;
    const decided = decide(before);
    await record(dir, before, decided.open!, { onProblem });
    return decided;
  });
}

/** Runs `work` on the files of some conversations, under all their locks. */
export async function writeEpisodes<T>(
  dir: string,
  conversations: Conversation[],
  work: (...files: ConversationFiles[]) => T | Promise<T>,
  onProblem?: OnProblem,
): Promise<T> {
  // YAML is slow to load, and no import may run under a lock.
  const { yaml } = await import("../state/yaml.ts");
  return withLocks(conversations.map((each) => lockOf(dir, each)), async () => {
    const opened: ConversationFiles[] = [];
    for (const each of conversations) {
      opened.push(await ConversationFiles.open(dir, each, yaml, onProblem));
    }
    return await work(...opened);
  });
}

/** One conversation's files, while its lock is held. */
export class ConversationFiles {
  /** The conversation's latest episode, open or closed, as it was found. */
  last: EpisodeRecord | undefined;
  readonly #dir: string;
  readonly #key: string;
  readonly #yaml: Codec;
  readonly #onProblem: OnProblem | undefined;
  #activity: EpisodeRecord | undefined;
  #openPath = "";
  #opening: Opening | undefined;

  private constructor(dir: string, conversation: Conversation, yaml: Codec, onProblem?: OnProblem) {
    this.#dir = dir;
    this.#key = keyOf(conversation);
    this.#yaml = yaml;
    this.#onProblem = onProblem;
    this.#activity = readActivity(dir, this.#key, onProblem);
    for (const path of openPaths(dir, conversation)) {
      const found = orSetAside(path, () => readOpening(path, yaml), onProblem);
      if (found && keyOf(found) !== this.#key) continue;
      this.#openPath = path;
      this.#opening = found;
      if (found) break;
    }
  }

  /** Reads the files, and finishes a close that was killed. */
  static async open(
    dir: string,
    conversation: Conversation,
    yaml: Codec,
    onProblem?: OnProblem,
  ): Promise<ConversationFiles> {
    const files = new ConversationFiles(dir, conversation, yaml, onProblem);
    const [opening, activity] = [files.#opening, files.#activity];
    let last = opening && opening.id !== activity?.id ? fromOpening(opening) : activity;
    if (last && last.state !== "closed" && hasClosed(dir, last.id)) {
      const { providerSession } = last;
      last = { ...last, ...files.#readClosed(last.id), providerSession, state: "closed" };
    }
    if (last?.state === "closed" && (opening || last !== activity)) await files.#vacate(last);
    files.last = last;
    return files;
  }

  /** Records `episode` as the open one. */
  async keep(episode: EpisodeRecord): Promise<void> {
    this.#writeOpening(episode);
    await this.#record(episode);
  }

  async close(episode: EpisodeRecord): Promise<void> {
    if (episode.endReason === "interrupted") writeAtomic(interruptedPath(this.#dir, this.#key), "");
    if (episode.others.some(isLive) && episode.endReason !== "superseded") {
      writeAtomic(sharedPath(this.#dir, this.#key), "");
    }
    // After a killed relink two conversations, with two locks, can hold one episode.
    await withLock(pooledLock(`${this.#dir}/locks/closing`, episode.id), () => {
      if (hasClosed(this.#dir, episode.id)) return;
      const options = { codec: this.#yaml, durable: true };
      // The open file is about to go, with any field of a newer release.
      const whole = { ...this.#opening?.id === episode.id && this.#opening, ...episode };
      writeRecord(closedPath(this.#dir, episode.id), EPISODE, whole, options);
    });
    await this.#vacate(episode);
  }

  /** Adds to the last episode, which has closed. */
  amendClosed(change: Partial<EpisodeRecord>): void {
    const closed = this.#readClosed(this.last!.id);
    if (!closed) return;
    const options = { codec: this.#yaml, durable: true };
    writeRecord(closedPath(this.#dir, closed.id), EPISODE, { ...closed, ...change }, options);
    writeRecord(activityPath(this.#dir, this.#key), EPISODE, { ...this.last!, ...change });
  }

  /** Takes over the open episode of `source`, as `moved`. */
  async adopt(moved: EpisodeRecord, source: ConversationFiles): Promise<void> {
    this.#writeOpening(moved, source.#opening);
    await record(this.#dir, moved, moved, { isRelink: true, onProblem: this.#onProblem });
    this.#activity = moved;
  }

  /** Lets go of an episode that another conversation has adopted. It is `closed` only here. */
  release(stub: EpisodeRecord): void {
    writeRecord(activityPath(this.#dir, this.#key), EPISODE, stub);
    this.#activity = stub;
    this.#removeOpening();
  }

  /** Takes an interrupted conversation off the list of those to resume. */
  dismiss(): void {
    remove(interruptedPath(this.#dir, this.#key));
  }

  /** Deletes what the conversation remembers of its last episode, which must be closed. */
  forget(): void {
    remove(sharedPath(this.#dir, this.#key));
    remove(interruptedPath(this.#dir, this.#key));
    remove(activityPath(this.#dir, this.#key));
  }

  /** Deletes one of the conversation's closed episodes from the history. */
  drop(id: string): void {
    remove(closedPath(this.#dir, id));
  }

  #readClosed(id: string): EpisodeRecord | undefined {
    try {
      return readEpisode(closedPath(this.#dir, id), this.#yaml);
    } catch (error) {
      if (!hasCode(error, "corrupt_record")) throw error;
      this.#onProblem?.(error);
    }
  }

  #writeOpening(episode: EpisodeRecord, earlier?: Opening): void {
    if (this.#opening?.id === episode.id) return;
    this.#opening = { ...earlier, ...openingOf(episode) };
    writeRecord(this.#openPath, OPENING, this.#opening, { codec: this.#yaml });
    remove(interruptedPath(this.#dir, this.#key));
  }

  #removeOpening(): void {
    if (this.#opening) remove(this.#openPath);
    this.#opening = undefined;
  }

  async #record(episode: EpisodeRecord): Promise<void> {
    const before = this.#activity?.id === episode.id ? this.#activity : undefined;
    await record(this.#dir, before, episode, { onProblem: this.#onProblem });
    this.#activity = episode;
  }

  /** Leaves only the activity record, which tells the next episode what it continues. */
  async #vacate(episode: EpisodeRecord): Promise<void> {
    await this.#record(episode);
    this.#removeOpening();
  }
}

// The one writer of episodes. Hooks, commands, the library and `gc` all change them here, under the
// conversation's lock, and each change of state goes into the journal.
//
// The writes are ordered so that the next writer can finish whatever a kill leaves:
// - to open: the open file, then the activity record;
// - to close: the closed file, which commits, then the activity record, and the open file goes;
// - the journal follows the activity record.
import { asFailure, type OnProblem } from "../../system/error.ts";
import { exists, remove, syncDir, writeAtomic } from "../../system/files.ts";
import { pooledLock, withLock, withLocks } from "../../system/lock.ts";
import { type Codec, orSetAside, unlessCorrupt, writeRecord } from "../../state/record.ts";
import { type EpisodeRecord, fromOpening, isLive, type Opening, openingOf } from "./episode.ts";
import { appendChanges, type Change } from "./journal.ts";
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
  REOPENED,
  sharedPath,
} from "./records.ts";

/** Writes the activity record, and returns its change, if any. `before` is the same episode's earlier one. */
function record(
  stateDir: string,
  before: EpisodeRecord | undefined,
  episode: EpisodeRecord,
): Change[] {
  writeRecord(activityPath(stateDir, keyOf(episode)), EPISODE, episode);
  const from = before?.state ?? null;
  // The client's own files may have shown the last turn or dialog end, so a new one is a change to a reader.
  return from === episode.state && before?.since === episode.since ? [] : [[from, episode]];
}

async function announce(stateDir: string, changes: Change[], onProblem?: OnProblem): Promise<void> {
  if (!changes.length) return;
  // The changes have been made, so trouble with the journal must not report them as failed.
  await appendChanges(stateDir, changes).catch((error) => onProblem?.(asFailure(error)));
}

function readActivity(
  stateDir: string,
  key: string,
  onProblem?: OnProblem,
): EpisodeRecord | undefined {
  const path = activityPath(stateDir, key);
  return orSetAside(path, () => readEpisode(path), onProblem);
}

/**
 * Changes an episode that is open and stays so, which is nearly every event and needs no YAML.
 * Resolves to `undefined`, with nothing written, if the conversation has no such episode.
 */
export function updateOpen<T extends { open?: EpisodeRecord }>(
  stateDir: string,
  conversation: Conversation,
  decide: (before: EpisodeRecord) => T,
  onProblem?: OnProblem,
): Promise<T | undefined> {
  return withLock(lockOf(stateDir, conversation), async () => {
    const before = readActivity(stateDir, keyOf(conversation), onProblem);
    if (!before || before.state === "closed" || hasClosed(stateDir, before.id)) return undefined;
    const decided = decide(before);
    await announce(stateDir, record(stateDir, before, decided.open!), onProblem);
    return decided;
  });
}

/** Runs `work` on the files of some conversations, under all their locks. */
export async function writeEpisodes<T>(
  stateDir: string,
  conversations: Conversation[],
  work: (...files: ConversationFiles[]) => T | Promise<T>,
  onProblem?: OnProblem,
): Promise<T> {
  // YAML is slow to load, and no import may run under a lock.
  const { yaml } = await import("../../state/yaml.ts");
  return withLocks(conversations.map((each) => lockOf(stateDir, each)), async () => {
    const opened: ConversationFiles[] = [];
    for (const each of conversations) {
      opened.push(await ConversationFiles.open(stateDir, each, yaml, onProblem));
    }
    return await work(...opened);
  });
}

export type Closing = [files: ConversationFiles, closed: EpisodeRecord];

/** One conversation's files, while its lock is held. */
export class ConversationFiles {
  /** The conversation's latest episode, open or closed, as it was found. */
  last: EpisodeRecord | undefined;
  readonly #stateDir: string;
  readonly #key: string;
  readonly #yaml: Codec;
  readonly #onProblem: OnProblem | undefined;
  #activity: EpisodeRecord | undefined;
  #openPath = "";
  #opening: Opening | undefined;

  private constructor(
    stateDir: string,
    conversation: Conversation,
    yaml: Codec,
    onProblem?: OnProblem,
  ) {
    this.#stateDir = stateDir;
    this.#key = keyOf(conversation);
    this.#yaml = yaml;
    this.#onProblem = onProblem;
    this.#activity = readActivity(stateDir, this.#key, onProblem);
    for (const path of openPaths(stateDir, conversation)) {
      const found = orSetAside(path, () => readOpening(path, yaml), onProblem);
      if (found && keyOf(found) !== this.#key) continue;
      this.#openPath = path;
      this.#opening = found;
      if (found) break;
    }
  }

  /** Reads the files, and finishes a close that was killed. */
  static async open(
    stateDir: string,
    conversation: Conversation,
    yaml: Codec,
    onProblem?: OnProblem,
  ): Promise<ConversationFiles> {
    const files = new ConversationFiles(stateDir, conversation, yaml, onProblem);
    const [opening, activity] = [files.#opening, files.#activity];
    let last = opening && opening.id !== activity?.id ? fromOpening(opening) : activity;
    if (last && last.state !== "closed" && hasClosed(stateDir, last.id)) {
      const { providerSession } = last;
      last = { ...last, ...files.#readClosed(last.id), providerSession, state: "closed" };
    }
    if (last?.state === "closed" && (opening || last !== activity)) {
      await ConversationFiles.#vacate([[files, last]]);
    }
    // Its open file was set aside, and without one no list would show it.
    if (last && last.state !== "closed" && !opening) files.#writeOpening(last);
    files.last = last;
    return files;
  }

  /** Records `episode` as the open one. */
  async keep(episode: EpisodeRecord): Promise<void> {
    this.#writeOpening(episode);
    await this.#announce(this.#record(episode));
  }

  close(episode: EpisodeRecord): Promise<void> {
    return ConversationFiles.closeAll([[this, episode]]);
  }

  /** Takes each step for all before the next, so that many share one flush of their folder. */
  static async closeAll(closing: Closing[]): Promise<void> {
    const folders = new Set<string>();
    try {
      for (const [files, episode] of closing) await files.#commit(episode, folders);
    } finally {
      folders.forEach((folder) => syncDir(folder));
    }
    await ConversationFiles.#vacate(closing);
  }

  /** Leaves only the activity records, which tell the next episodes what they continue. */
  static async #vacate(closing: Closing[]): Promise<void> {
    const changes = closing.flatMap(([files, episode]) => files.#record(episode));
    if (closing.length) await closing[0][0].#announce(changes);
    for (const [files] of closing) files.#removeOpening();
  }

  async #commit(episode: EpisodeRecord, folders: Set<string>): Promise<void> {
    if (episode.endReason === "interrupted") {
      writeAtomic(interruptedPath(this.#stateDir, this.#key), "");
    }
    if (episode.others.some(isLive) && episode.endReason !== "superseded") {
      writeAtomic(sharedPath(this.#stateDir, this.#key), "");
    }
    // After a killed relink two conversations, with two locks, can hold one episode.
    await withLock(pooledLock(`${this.#stateDir}/locks/closing`, episode.id), () => {
      if (hasClosed(this.#stateDir, episode.id)) return;
      const options = { codec: this.#yaml, durable: true, folders };
      // The open file is about to go, with any field of a newer release.
      const whole = { ...this.#opening?.id === episode.id && this.#opening, ...episode };
      writeRecord(closedPath(this.#stateDir, episode.id), EPISODE, whole, options);
    });
  }

  /** Adds to the last episode, which has closed. */
  amendClosed(change: Partial<EpisodeRecord>): void {
    const path = closedPath(this.#stateDir, this.last!.id);
    if (!exists(path)) return;
    const closed = orSetAside(path, () => readEpisode(path, this.#yaml), this.#onProblem) ??
      this.last!;
    const options = { codec: this.#yaml, durable: true };
    writeRecord(path, EPISODE, { ...closed, ...change }, options);
    writeRecord(activityPath(this.#stateDir, this.#key), EPISODE, { ...this.last!, ...change });
  }

  /** Takes over the open episode of `source`, as `moved`. */
  async adopt(moved: EpisodeRecord, source: ConversationFiles): Promise<void> {
    this.#writeOpening(moved, source.#opening);
    this.#record(moved);
    await this.#announce([[moved.state, moved]]);
  }

  /** Lets go of an episode that another conversation has adopted. It is `closed` only here. */
  release(stub: EpisodeRecord): void {
    writeRecord(activityPath(this.#stateDir, this.#key), EPISODE, stub);
    this.#activity = stub;
    this.#removeOpening();
  }

  /** Puts a closed conversation on the list of those to resume. Returns whether it was not on it. */
  reopen(): boolean {
    const path = interruptedPath(this.#stateDir, this.#key);
    if (this.last?.state !== "closed" || exists(path)) return false;
    writeAtomic(path, REOPENED);
    return true;
  }

  /** Takes an interrupted conversation off the list of those to resume. */
  dismiss(): void {
    remove(interruptedPath(this.#stateDir, this.#key));
  }

  /** Deletes what the conversation remembers of its last episode, which must be closed. */
  forget(): void {
    remove(sharedPath(this.#stateDir, this.#key));
    remove(interruptedPath(this.#stateDir, this.#key));
    remove(activityPath(this.#stateDir, this.#key));
  }

  /** Deletes one of the conversation's closed episodes from the history. */
  drop(id: string): void {
    remove(closedPath(this.#stateDir, id));
  }

  #readClosed(id: string): EpisodeRecord | undefined {
    return unlessCorrupt(
      () => readEpisode(closedPath(this.#stateDir, id), this.#yaml),
      this.#onProblem,
    );
  }

  #writeOpening(episode: EpisodeRecord, earlier?: Opening): void {
    if (this.#opening?.id === episode.id) return;
    this.#opening = { ...earlier, ...openingOf(episode) };
    writeRecord(this.#openPath, OPENING, this.#opening, { codec: this.#yaml });
    remove(interruptedPath(this.#stateDir, this.#key));
  }

  #removeOpening(): void {
    if (this.#opening) remove(this.#openPath);
    this.#opening = undefined;
  }

  #record(episode: EpisodeRecord): Change[] {
    const before = this.#activity?.id === episode.id ? this.#activity : undefined;
    const changes = record(this.#stateDir, before, episode);
    this.#activity = episode;
    return changes;
  }

  #announce(changes: Change[]): Promise<void> {
    return announce(this.#stateDir, changes, this.#onProblem);
  }
}

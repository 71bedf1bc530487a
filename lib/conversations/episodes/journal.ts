// Every change of an episode's state, in order, for readers that must not miss a short one.
// The records are the truth: a kill can lose an entry, and a release without a journal writes none.
import * as z from "zod/mini";
import { fileIn, type Folder } from "../../state/folder.ts";
import {
  formatRecord,
  ifIntact,
  parseRecord,
  recordKind,
  type RecordOf,
} from "../../state/record.ts";
import { appendText, fileInfo, isOlder, readText, rename } from "../../system/files.ts";
import { withLock } from "../../system/lock.ts";
import { openEnum } from "../../system/schema.ts";
import type { EpisodeRecord, EpisodeState } from "./episode.ts";

/** One change. It holds nothing that the user or the agent wrote. */
const ENTRY = recordKind(1, ({ text }) => ({
  at: text,
  id: text,
  agent: text,
  providerSession: z.nullable(text),
  /** `null` for an episode that has just opened. A relink, a new turn and a new dialog may have the same state on both sides. */
  from: z.nullable(openEnum<EpisodeState>()),
  to: openEnum<EpisodeState>(),
}));

export type JournalEntry = RecordOf<typeof ENTRY>;

const MAX_BYTES = 512 * 1024;
/** All conversations share this lock, so a hook gives up on it early. */
const LOCK_TIMEOUT_MS = 2000;
const AWAKE_MS = 5000;

/** The first line of a file that follows a full one. In `previous` it shows that a file has gone. */
const CONTINUED = '{"continued":true}';

export const JOURNAL: Folder = {
  name: "journal",
  suffix: ".jsonl",
  expiry: { canDelete: (path, { retentionMs }) => isOlder(path, retentionMs), lock: journalLock },
};

function journalLock(stateDir: string): string {
  return `${stateDir}/locks/journal`;
}

/** An episode as it is now, and its state before. */
export type Change = [from: EpisodeState | null, episode: EpisodeRecord];

/** A full `current` file replaces the `previous` one. */
export function appendChanges(stateDir: string, changes: Change[]): Promise<void> {
  const path = fileIn(stateDir, JOURNAL, "current");
  return withLock(journalLock(stateDir), () => {
    const isFull = (fileInfo(path)?.size ?? 0) > MAX_BYTES;
    if (isFull) rename(path, fileIn(stateDir, JOURNAL, "previous"));
    const at = new Date().toISOString();
    const lines = changes.map(([from, { id, agent, providerSession, state: to }]) =>
      formatRecord(ENTRY, { at, id, agent, providerSession, from, to })
    );
    // The first line break ends whatever a full disk has cut short.
    appendText(path, `${isFull ? CONTINUED : ""}\n${lines.join("")}`);
  }, { timeoutMs: LOCK_TIMEOUT_MS });
}

/** A line that is being written has no end yet. */
function wholeLines(text: string): string[] {
  return text.split("\n").slice(0, -1).filter((line) => line && line !== CONTINUED);
}

/** Follows the journal from the moment that it is made, or with `isFromStart` from its oldest entry. */
export class JournalReader {
  readonly #stateDir: string;
  /** The last line that was read. Each holds a time and an id, so it marks a place even after a rename. */
  #last: string | undefined;
  #version = "";
  #readAt = Date.now();

  constructor(stateDir: string, isFromStart = false) {
    this.#stateDir = stateDir;
    if (isFromStart) return;
    this.#last = wholeLines(this.#read("current").slice(-65_536)).at(-1) ??
      wholeLines(this.#read("previous")).at(-1);
  }

  #read(name: string): string {
    return readText(fileIn(this.#stateDir, JOURNAL, name)) ?? "";
  }

  /** The entries since the last call, oldest first. It calls `onGap` if some are gone, or cannot be read. */
  async next(onGap?: (since: Date) => void): Promise<JournalEntry[]> {
    const since = this.#readAt;
    this.#readAt = Date.now();
    const info = fileInfo(fileIn(this.#stateDir, JOURNAL, "current"));
    const version = info ? `${info.size} ${info.mtime?.getTime()}` : "";
    if (version === this.#version) return [];
    const mark = `\n${this.#last}\n`;
    let text = this.#read("current");
    if (!text.includes(mark)) {
      // Between the two reads a writer could otherwise rename one file to the other.
      text = await withLock(
        journalLock(this.#stateDir),
        () => `${this.#read("previous")}\n${this.#read("current")}`,
      );
    }
    const at = text.lastIndexOf(mark);
    const lines = wholeLines(at < 0 ? text : text.slice(at + mark.length));
    // `gc` drops a journal only after a long quiet, of which a reader that was awake has missed nothing.
    const hasExpired = !lines.length && Date.now() - since < AWAKE_MS;
    const hasLostPlace = this.#last === undefined
      ? text.startsWith(CONTINUED)
      : at < 0 && !hasExpired;
    [this.#last, this.#version] = [lines.at(-1) ?? (at < 0 ? undefined : this.#last), version];
    const entries = lines.flatMap((line) =>
      ifIntact(() => parseRecord(JOURNAL.name, line, ENTRY)) ?? []
    );
    if (hasLostPlace || entries.length < lines.length) onGap?.(new Date(since));
    return entries;
  }
}

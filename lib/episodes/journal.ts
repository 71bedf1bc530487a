// Every change of an episode's state, in order, for readers that must not miss a short one.
// The records are the truth: a kill can lose an entry, and a release without a journal writes none.
import * as z from "zod/mini";
import { tolerate } from "../base/error.ts";
import { appendText, fileInfo, isOlder, readText, rename } from "../base/files.ts";
import { withLock } from "../base/lock.ts";
import { lazy, openEnum } from "../base/schema.ts";
import { fileIn, type Folder } from "../state/folder.ts";
import { formatRecord, parseRecord, type RecordKind } from "../state/record.ts";
import type { EpisodeRecord, EpisodeState } from "./episode.ts";

/** One change. It holds nothing that the user or the agent wrote. */
export interface JournalEntry {
  at: string;
  id: string;
  agent: string;
  providerSession: string | null;
  /** `null` for an episode that has just opened. A relink has the same state on both sides. */
  from: EpisodeState | null;
  to: EpisodeState;
}

const MAX_BYTES = 512 * 1024;
/** All conversations share this lock, so a hook gives up on it early. */
const LOCK_TIMEOUT_MS = 2000;

const ENTRY: RecordKind<JournalEntry> = {
  format: 1,
  schema: lazy(() => {
    const [text, state] = [z.string(), openEnum<EpisodeState>()];
    return z.looseObject({
      at: text,
      id: text,
      agent: text,
      providerSession: z.nullable(text),
      from: z.nullable(state),
      to: state,
    });
  }),
};

export const JOURNAL: Folder = {
  name: "journal",
  suffix: ".jsonl",
  expiry: { isSpare: (path, { retentionMs }) => isOlder(path, retentionMs), lock: journalLock },
};

export function journalLock(dir: string): string {
  return `${dir}/locks/journal`;
}

/** Appends a change. A full `current` file replaces the `previous` one. */
export function appendChange(
  dir: string,
  from: EpisodeState | null,
  { id, agent, providerSession, state: to }: EpisodeRecord,
): Promise<void> {
  const path = fileIn(dir, JOURNAL, "current");
  return withLock(journalLock(dir), () => {
    if ((fileInfo(path)?.size ?? 0) > MAX_BYTES) rename(path, fileIn(dir, JOURNAL, "previous"));
    const entry = { at: new Date().toISOString(), id, agent, providerSession, from, to };
    // The first line break ends whatever a full disk has cut short.
    appendText(path, `\n${formatRecord(ENTRY, entry)}`);
  }, { timeoutMs: LOCK_TIMEOUT_MS });
}

/** The changes that are still on record, oldest first. A line that cannot be read is skipped. */
export async function readJournal(dir: string): Promise<JournalEntry[]> {
  const read = (name: string) => readText(fileIn(dir, JOURNAL, name)) ?? "";
  // Between the two reads a writer could otherwise rename one file to the other.
  const text = await withLock(journalLock(dir), () => `${read("previous")}\n${read("current")}`);
  return text.split("\n").filter(Boolean).flatMap((line) =>
    tolerate(() => {}, () => parseRecord(JOURNAL.name, line, ENTRY)) ?? []
  );
}

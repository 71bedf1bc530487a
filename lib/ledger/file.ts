import * as v from "valibot";
import { Failure, type OnProblem } from "../base/error.ts";
import { fileInfo, writeAtomic } from "../base/files.ts";
import { pooledLock, tryLock, withLock } from "../base/lock.ts";
import { basename, dirname } from "../base/path.ts";
import { anyText, lazy, openEnum, type Schema } from "../base/schema.ts";
import { byteLength, compareText } from "../base/text.ts";
import { formatRecord, orSetAside, readRecord, type RecordKind } from "../state/record.ts";
import type { LedgerEntry, LedgerSource } from "./entry.ts";

const MAX_BYTES = 4 * 1024 * 1024;

/** The public fields of a `Ledger`. */
interface Fields {
  loaded: Map<string, LedgerEntry>;
  lastPrompt: string;
  recentPrompts: string[];
  updated: number;
}

export interface Held {
  text: string;
  key?: string;
  per?: "window" | "conversation";
  file?: string;
}

/** What a window's hooks tell each other. */
export interface Notes {
  /** Touched files with a rule that has found no room yet. */
  waiting?: { path: string; access: string }[];
  /** The rules sent in this turn that a subagent may have got in place of its parent. */
  unsure?: string[];
  /** Stands for each problem with a rule that has been logged. */
  reported?: string[];
  /** What a hook said on an event that delivers nothing. One with a `key` is said once. */
  held?: Held[];
  /** This and `sent` last for one event. */
  reset?: { kind: string; at: number };
  /** The text sent so far, where only the last hook's text arrives. */
  sent?: { occurrence: string; text: string };
}

interface LedgerRecord extends Notes {
  /** A list, since an object could not hold the id `__proto__`. */
  loaded: ({ id: string } & LedgerEntry)[];
  lastPrompt?: string;
  recentPrompts?: string[];
  updated: number;
}

const schema: Schema<LedgerRecord> = lazy(() => {
  const [text, number] = [anyText(), v.number()];
  const [maybe, texts] = [v.optional(text), v.optional(v.array(text))];
  return v.looseObject({
    loaded: v.array(v.looseObject({
      id: text,
      source: openEnum<LedgerSource>(),
      confidence: number,
      digest: maybe,
      kind: v.optional(openEnum<"key" | "skill">()),
      lostOnResume: v.optional(v.boolean()),
      missedAt: maybe,
    })),
    lastPrompt: maybe,
    recentPrompts: texts,
    updated: number,
    waiting: v.optional(v.array(v.looseObject({ path: text, access: text }))),
    reported: texts,
    held: v.optional(v.array(v.looseObject({ text, key: maybe }))),
    unsure: texts,
    reset: v.optional(v.looseObject({ kind: text, at: number })),
    sent: v.optional(v.looseObject({ occurrence: text, text })),
  });
});

const LEDGER: RecordKind<LedgerRecord> = { format: 1, defaults: { updated: 0 }, schema };

function tooLarge(path: string): Failure {
  return new Failure("too_large", `The ledger ${path} cannot be over 4 MiB`, { fix: "Delete it" });
}

export function readLedgerRecord(path: string): LedgerRecord | undefined {
  const info = fileInfo(path);
  if (info && info.size > MAX_BYTES) throw tooLarge(path);
  return info && readRecord(path, LEDGER);
}

/** Puts a record into an empty ledger, and returns the rest of it, with any newer release's fields. */
export function fill(ledger: Fields, record: LedgerRecord | undefined): Notes {
  const { loaded = [], lastPrompt = "", recentPrompts = [], updated = 0, ...notes } = record ?? {};
  for (const { id, ...entry } of loaded) ledger.loaded.set(id, entry);
  Object.assign(ledger, { lastPrompt, recentPrompts, updated });
  return notes;
}

export function serialise(
  { loaded, lastPrompt, recentPrompts, updated }: Fields,
  { reset, sent, ...unknown }: Notes,
): string {
  return formatRecord(LEDGER, {
    loaded: [...loaded].sort(([a], [b]) => compareText(a, b)).map(([id, entry]) => ({
      id,
      ...entry,
    })),
    lastPrompt: lastPrompt || undefined,
    recentPrompts: recentPrompts.length ? recentPrompts : undefined,
    updated,
    reset,
    sent,
    ...unknown,
  });
}

/** The pool lies beside the file, since a library caller may keep a ledger anywhere. */
export function lockOfLedger(path: string): string {
  return pooledLock(`${dirname(path)}/.locks`, basename(path).toLowerCase());
}

/** Reads `path` into the empty `ledger`. `commit` writes it if it has changed since. Hold the lock. */
function begin(
  path: string,
  ledger: Fields,
  onProblem?: OnProblem,
): { notes: Notes; commit(): void } {
  const notes = fill(ledger, orSetAside(path, () => readLedgerRecord(path), onProblem));
  const before = serialise(ledger, notes);
  const commit = () => {
    if (serialise(ledger, notes) === before) return;
    ledger.updated = Math.floor(Date.now() / 1000);
    const text = serialise(ledger, notes);
    if (byteLength(text) > MAX_BYTES) throw tooLarge(path);
    writeAtomic(path, text);
  };
  return { notes, commit };
}

/** Under the lock: reads `path` into the empty `ledger`, changes it, and writes it if it changed. */
export function changeLedger<L extends Fields, T>(
  path: string,
  ledger: L,
  change: (ledger: L, notes: Notes) => T | Promise<T>,
  onProblem?: OnProblem,
): Promise<T> {
  return withLock(lockOfLedger(path), async () => {
    const { notes, commit } = begin(path, ledger, onProblem);
    const result = await change(ledger, notes);
    commit();
    return result;
  });
}

/** For a caller that cannot wait. It does nothing if the lock is taken. */
export function changeNotesNow<T>(
  path: string,
  empty: Fields,
  change: (notes: Notes) => T,
): T | undefined {
  const lock = tryLock(lockOfLedger(path));
  if (!lock) return undefined;
  try {
    const { notes, commit } = begin(path, empty);
    const result = change(notes);
    commit();
    return result;
  } finally {
    lock.close();
  }
}

import * as z from "zod/mini";
import { Failure, type OnProblem } from "../system/error.ts";
import { fileInfo, writeAtomic } from "../system/files.ts";
import { pooledLock, withLock } from "../system/lock.ts";
import { basename, dirname } from "../system/path.ts";
import { openEnum, openObject } from "../system/schema.ts";
import { byteLength, compareText } from "../system/text.ts";
import {
  formatRecord,
  orSetAside,
  readRecord,
  recordKind,
  type RecordOf,
} from "../state/record.ts";
import { type LedgerEntry, type LedgerSource, RULE_PREFIX } from "./entry.ts";

const MAX_BYTES = 4 * 1024 * 1024;

/** The public fields of a `Ledger`. */
interface Fields {
  loaded: Map<string, LedgerEntry>;
  lastPrompt: string;
  recentPrompts: string[];
  updated: number;
}

const LEDGER = recordKind(1, ({ text, texts, number, optionalText, numberOrZero }) => {
  const optionalTexts = z.optional(texts);
  return {
    /** A list, since an object could not hold the id `__proto__`. `LedgerEntry` explains the rest. */
    loaded: z.array(openObject({
      id: text,
      source: openEnum<LedgerSource>(),
      confidence: number,
      digest: optionalText,
      kind: z.optional(openEnum<"key" | "skill">()),
      lostOnResume: z.optional(z.boolean()),
      missedAt: optionalText,
    })),
    lastPrompt: optionalText,
    recentPrompts: optionalTexts,
    updated: numberOrZero,
    /** Touched files with a rule that has found no room yet. */
    waiting: z.optional(z.array(openObject({ path: text, access: text }))),
    /** Stands for each problem with a rule that has been logged. */
    reported: optionalTexts,
    /** What a hook said on an event that delivers nothing. One with a `key` is said once. */
    held: z.optional(z.array(openObject({
      text,
      key: optionalText,
      per: z.optional(openEnum<"window" | "conversation">()),
      file: optionalText,
    }))),
    /** The rules sent in this turn that a subagent may have got in place of its parent. */
    unsure: optionalTexts,
    /** The latest denial of a tool call, with the texts that went beside its reason. */
    denied: z.optional(openObject({ call: text, hook: text, text })),
    /** This and `sent` last for one event. */
    reset: z.optional(openObject({ kind: text, at: number })),
    /** The text sent so far, where only the last hook's text arrives. */
    sent: z.optional(openObject({ occurrence: text, text })),
  };
});

type LedgerRecord = RecordOf<typeof LEDGER>;

/** What a window's hooks tell each other. */
export type Notes = Omit<LedgerRecord, keyof Fields>;
export type Held = NonNullable<Notes["held"]>[number];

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
  for (const { id, ...entry } of loaded) {
    // Release 0.1.0 stored no kinds. Of its entries, only a key's has a digest.
    if (entry.source === "hook" && entry.digest && !id.startsWith(RULE_PREFIX)) {
      entry.kind ??= "key";
    }
    ledger.loaded.set(id, entry);
  }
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
export function openLedger(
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
    const { notes, commit } = openLedger(path, ledger, onProblem);
    const result = await change(ledger, notes);
    commit();
    return result;
  });
}

/** Holds the locks of several ledgers. Two may share one, and one order for all rules out a deadlock. */
export function withLedgerLocks<T>(paths: string[], work: () => T): Promise<T> {
  const take = ([lock, ...rest]: string[]): T | Promise<T> =>
    lock === undefined ? work() : withLock(lock, () => take(rest));
  return Promise.try(take, [...new Set(paths.map(lockOfLedger))].sort());
}

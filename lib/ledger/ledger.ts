// A ledger tells what one context window holds, so that no hook says it again. It is one JSON file
// (`file.ts`, `paths.ts`). On each event a hook first applies what happened (`observe.ts`): a
// compaction empties the ledger, and a loaded skill is marked. It then marks the keys and skills
// that it sends (`keys.ts`). Readers take no lock, and every change is made under the file's lock.
import { Failure, isIoError } from "../system/error.ts";
import { resolve } from "../system/path.ts";
import {
  checkConfidence,
  type LedgerEntry,
  type LedgerSource,
  remarked,
  stronger,
} from "./entry.ts";
import { changeLedger, fill, readLedgerRecord } from "./file.ts";

/**
 * What one context window already holds, so that a hook need not say it again.
 *
 * The methods that take a path need read and write access to its folder, where they keep locks in
 * `.locks`. A writer sets a corrupt file aside, and refuses one from a newer release.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Ledger } from "@cleat/cleat";
 *
 * const path = `${await Deno.makeTempDir()}/ledger.json`;
 * await Ledger.update(path, (ledger) => ledger.markRecommended("pdf", 0.5));
 *
 * const ledger = await Ledger.load(path);
 * assert.equal(ledger.shouldRecommend("pdf", 0.6, 0.8), false);
 * assert.equal(ledger.shouldRecommend("pdf", 0.9, 0.8), true);
 * ```
 */
export class Ledger {
  /** Every skill or text in the window, by id. Any string is an id. */
  loaded: Map<string, LedgerEntry> = new Map();
  /** The latest prompt, or `""` where it is not kept. */
  lastPrompt: string = "";
  /** The latest prompts, oldest first. */
  recentPrompts: string[] = [];
  /** When the file was last written, in Unix seconds. */
  updated: number = 0;

  /** The ledger at `path`. One that is missing or cannot be read is empty: this never rejects. */
  static load(path: string): Promise<Ledger> {
    const ledger = new Ledger();
    try {
      fill(ledger, readLedgerRecord(resolve(path)));
    } catch (error) {
      // A `Failure` is a file that is corrupt, too large or of a newer release.
      if (!(error instanceof Failure) && !isIoError(error)) throw error;
    }
    return Promise.resolve(ledger);
  }

  /**
   * Loads, changes and saves under the lock, so that no concurrent update is lost. Resolves to what
   * `change` returns. Keep `change` short, since hooks wait for it.
   */
  static update<T>(path: string, change: (ledger: Ledger) => T | Promise<T>): Promise<T> {
    return changeLedger(resolve(path), new Ledger(), (ledger) => change(ledger));
  }

  /** Replaces the file in one step, and with it any mark made since this ledger was loaded. */
  save(path: string): Promise<void> {
    return this.#write(path, (stored) => stored.loaded.clear());
  }

  /**
   * Saves, and keeps the marks that others made meanwhile: a use beats a showing, and of two
   * showings the more confident counts. The prompts are this ledger's. After `clear`, use `save`.
   */
  saveMerged(path: string): Promise<void> {
    return this.#write(path, () => {});
  }

  async #write(path: string, prepare: (stored: Ledger) => void): Promise<void> {
    const written = await Ledger.update(path, (stored) => {
      prepare(stored);
      for (const [id, entry] of this.loaded) {
        stored.loaded.set(id, stronger(entry, stored.get(id) ?? entry));
      }
      stored.lastPrompt = this.lastPrompt;
      stored.recentPrompts = this.recentPrompts;
      // Counts as a change, so the file is written and stamped.
      stored.updated = -1;
      return stored;
    });
    this.updated = written.updated;
  }

  /** Whether `id` was shown or used. */
  isLoaded(id: string): boolean {
    return this.loaded.has(id);
  }

  /** The entry for `id`. */
  get(id: string): LedgerEntry | undefined {
    return this.loaded.get(id);
  }

  /** True for something new, and once more for something unused whose confidence first reaches `high`. */
  shouldRecommend(id: string, confidence: number, high: number): boolean {
    const entry = this.get(id);
    return !entry || (entry.source === "hook" && entry.confidence < high && confidence >= high);
  }

  /** Notes a showing at `confidence`. What was used stays used. */
  markRecommended(id: string, confidence: number): void {
    checkConfidence(confidence);
    const entry = this.get(id);
    if (entry?.source !== "model") this.loaded.set(id, remarked(entry, "hook", confidence));
  }

  /** Notes that the model loaded `id`. The confidence of an earlier showing is kept. */
  markUsed(id: string): void {
    const entry = this.get(id);
    if (entry?.source !== "model") {
      this.loaded.set(id, remarked(entry, "model", entry?.confidence ?? 0));
    }
  }

  /** `"model"` is `markUsed`. `"hook"` is a showing at confidence 0, unless there is an entry. */
  mark(id: string, source: LedgerSource): void {
    if (source === "model") this.markUsed(id);
    else if (!this.isLoaded(id)) this.markRecommended(id, 0);
  }

  /** Adds to `recentPrompts` and keeps the last `max`. A blank, a repeat, or a `max` of 0 changes nothing. */
  pushPrompt(prompt: string, max: number): void {
    if (!(max >= 1) || !prompt.trim() || prompt === this.recentPrompts.at(-1)) return;
    this.recentPrompts = [...this.recentPrompts, prompt].slice(-max);
  }

  /** A copy that shares nothing with this ledger. */
  clone(): Ledger {
    return Object.assign(new Ledger(), structuredClone({ ...this }));
  }

  /** What `JSON.stringify` gives: the fields, with the marks as an object by id. */
  toJSON(): {
    loaded: Record<string, LedgerEntry>;
    lastPrompt: string;
    recentPrompts: string[];
    updated: number;
  } {
    const { loaded, lastPrompt, recentPrompts, updated } = this.clone();
    return { loaded: Object.fromEntries(loaded), lastPrompt, recentPrompts, updated };
  }

  /** Forgets every entry and every prompt. */
  clear(): void {
    this.loaded.clear();
    this.lastPrompt = "";
    this.recentPrompts = [];
  }
}

import { clip } from "../system/text.ts";
import type { Notes } from "./file.ts";
import { markSkillUsed } from "./keys.ts";
import type { Ledger } from "./ledger.ts";

const SAME_RESET_MS = 5000;
const MAX_PROMPT_LENGTH = 8000;

/** What an event means for a context window. */
export interface Observation {
  /** `compact`: the window lost everything. `resume`: it lost what a resume drops. */
  reset?: "compact" | "resume";
  occurrence?: string;
  /** The hooks of a start may run between those of the first prompt. */
  isStart?: boolean;
  prompt?: string;
  keepLastPrompt: boolean;
  /** How many prompts to keep. */
  depth: number;
  skills: string[];
  /** The model chose those skills itself. */
  byModel: boolean;
}

/** Applies an event. Every hook on the event does this, so a second time changes nothing. */
export function observe(ledger: Ledger, notes: Notes, seen: Observation, now: number): void {
  const { reset, prompt } = seen;
  const last = notes.reset;
  const isSame = last && last.kind === reset && Math.abs(now - last.at) < SAME_RESET_MS;
  if (reset === "compact" && !isSame) ledger.clear();
  if (reset === "resume" && !isSame) {
    for (const [id, entry] of ledger.loaded) if (entry.lostOnResume) ledger.loaded.delete(id);
  }
  if (!isSame) {
    notes.reset = reset === "compact" && ledger.updated ? { kind: reset, at: now } : undefined;
  }
  if (!seen.isStart && notes.sent?.occurrence !== seen.occurrence) notes.sent = undefined;

  if (prompt?.trim()) {
    const kept = clip(prompt, MAX_PROMPT_LENGTH);
    // Hooks on one event may differ in their settings, so one that keeps nothing erases nothing.
    if (seen.keepLastPrompt) ledger.lastPrompt = kept;
    ledger.pushPrompt(kept, seen.depth);
  }
  for (const id of seen.skills) {
    const wasKnown = markSkillUsed(ledger, id);
    const isMiss = seen.byModel && ledger.lastPrompt && !wasKnown;
    if (isMiss) ledger.get(id)!.missedAt = ledger.lastPrompt;
  }
}

/** Keeps another hook on the same reset from wiping what this one has just marked. */
export function noteReset(notes: Notes, { reset }: Observation, now: number): void {
  if (reset) notes.reset = { kind: reset, at: now };
}

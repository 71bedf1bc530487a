import { Failure } from "../system/error.ts";

/** Who put something into a context window: a hook showed it, or the model loaded it. */
export type LedgerSource = "hook" | "model";

/** How one skill or text got into a context window. */
export interface LedgerEntry {
  /** `"model"` also covers a skill that the user invoked. */
  source: LedgerSource;
  /** The confidence at which a hook last showed it, or 0 if none did. */
  confidence: number;
  /** Stands for the text that was shown, so that a changed text is shown again. */
  digest?: string;
  /** Whether the id stands for a key of `once` or for a skill, where that is known. */
  kind?: "key" | "skill";
  /** The agent drops the text when the conversation is resumed. */
  lostOnResume?: boolean;
  /** The prompt at which the model loaded a skill that nobody had offered. */
  missedAt?: string;
}

/** Starts the id of a rule's entry, and the rule's path follows. */
export const RULE_PREFIX = "rule:";

export function checkConfidence(confidence: number): void {
  if (!Number.isFinite(confidence)) {
    throw new Failure("usage", `A confidence must be a finite number, not ${confidence}`);
  }
}

/** Of two entries for one id, the one that suppresses more. A tie goes to `own`. */
export function stronger(own: LedgerEntry | undefined, other: LedgerEntry): LedgerEntry {
  if (!own) return other;
  if (own.source !== other.source) return own.source === "model" ? own : other;
  return own.confidence >= other.confidence ? own : other;
}

/** An entry that replaces `old`. Of that it keeps only the fields of a newer release. */
export function remarked(
  old: LedgerEntry | undefined,
  source: LedgerSource,
  confidence: number,
): LedgerEntry {
  const { digest: _digest, kind: _kind, lostOnResume: _lost, missedAt: _missed, ...rest } = old ??
    {};
  return { ...rest, source, confidence };
}

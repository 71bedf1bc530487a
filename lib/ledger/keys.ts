// Keys of `once` and skills share one map, and must not silence each other. A key has its own name
// as its id, which is how `cleat ledger` and the library know it. Once a skill of that name turns
// up, the key has a prefixed id. An entry of no kind, as `ledger claim` makes, counts as both.
import type { LedgerEntry } from "./entry.ts";
import type { Ledger } from "./ledger.ts";

/** The confidence that earns a skill a second showing. */
export const DEFAULT_HIGH = 0.8;

const PREFIX = "once:";

function idOfKey(ledger: Ledger, key: string): string {
  const entry = ledger.get(key);
  const isSkill = entry?.source === "model" || entry?.kind === "skill";
  return isSkill || ledger.isLoaded(PREFIX + key) ? PREFIX + key : key;
}

/** Whether a key was never shown, or was shown with another text. */
export function isKeyDue(ledger: Ledger, key: string, digest?: string): boolean {
  const id = idOfKey(ledger, key);
  const shown = ledger.get(id)?.digest;
  const hasChanged = digest !== undefined && shown !== undefined && shown !== digest;
  return hasChanged || ledger.shouldRecommend(id, 1, DEFAULT_HIGH);
}

/** Marks a key if it is due, and returns whether it was. */
export function markKey(
  ledger: Ledger,
  key: string,
  { digest, lostOnResume }: Pick<LedgerEntry, "digest" | "lostOnResume"> = {},
): boolean {
  if (!isKeyDue(ledger, key, digest)) return false;
  const id = idOfKey(ledger, key);
  ledger.markRecommended(id, 1);
  Object.assign(ledger.get(id)!, { digest, kind: "key", lostOnResume });
  return true;
}

/** Gives a key that has the skill's name its prefixed id. */
function moveKeyAside(ledger: Ledger, id: string): void {
  const entry = ledger.get(id);
  if (entry?.kind !== "key") return;
  ledger.loaded.set(PREFIX + id, entry);
  ledger.loaded.delete(id);
}

export function isSkillDue(ledger: Ledger, id: string, confidence: number, high: number): boolean {
  return ledger.get(id)?.kind === "key" || ledger.shouldRecommend(id, confidence, high);
}

/** Marks a skill as offered if it is due, and returns whether it was. */
export function markSkillOffered(
  ledger: Ledger,
  id: string,
  confidence: number,
  high: number,
  lostOnResume?: boolean,
): boolean {
  if (!isSkillDue(ledger, id, confidence, high)) return false;
  moveKeyAside(ledger, id);
  ledger.markRecommended(id, confidence);
  Object.assign(ledger.get(id)!, { kind: "skill", lostOnResume });
  return true;
}

/**
 * Marks a skill as loaded, and returns whether the ledger knew it before. A plugin's skill is loaded
 * as `plugin:name`, and offered by its folder.
 */
export function markSkillUsed(ledger: Ledger, name: string): boolean {
  let wasKnown = false;
  for (const id of new Set([name, name.split(":").at(-1) || name])) {
    moveKeyAside(ledger, id);
    wasKnown ||= ledger.isLoaded(id);
    ledger.markUsed(id);
  }
  return wasKnown;
}

// Keys of `once` and skills share one map. A key has its own name as its id until a skill of that
// name turns up, and from then on a prefixed one. An entry of an earlier release may count as both.
import type { LedgerEntry } from "./entry.ts";
import type { Ledger } from "./ledger.ts";

const PREFIX = "once:";

function kindOf(entry: LedgerEntry | undefined): LedgerEntry["kind"] {
  if (entry?.source === "model") return "skill";
  return entry?.kind ?? (entry?.digest === undefined ? undefined : "key");
}

export function idOfKey(ledger: Ledger, key: string): string {
  return ledger.isLoaded(PREFIX + key) || kindOf(ledger.get(key)) === "skill" ? PREFIX + key : key;
}

/** Call it before a skill is looked up or marked. */
export function yieldToSkill(ledger: Ledger, id: string): void {
  const entry = ledger.get(id);
  if (kindOf(entry) !== "key") return;
  ledger.loaded.set(PREFIX + id, entry!);
  ledger.loaded.delete(id);
}

/** A plugin's skill is loaded as `plugin:name`, and offered by its folder. */
export function markSkillUsed(ledger: Ledger, name: string): void {
  for (const id of new Set([name, name.split(":").at(-1) || name])) {
    yieldToSkill(ledger, id);
    ledger.markUsed(id);
  }
}

// The entries that an event should have: one, or two where reads are spared their hook.
import type { HooksWiring } from "../agents/wiring.ts";
import type { Handler } from "./hooks_file.ts";
import type { JsonDocument } from "../system/json_document.ts";

export interface Entry {
  event: string;
  matcher: string | undefined;
  /** The fields of the second entry. */
  fields?: Record<string, string>;
}

/** `isSparing`: the file is the user's own, and sends no rules. Other agents also run a shared one. */
export function entriesOn(wiring: HooksWiring, event: string, isSparing: boolean): Entry[] {
  const { sparesReads, matchers } = wiring;
  if (!isSparing || event !== sparesReads?.event) return [{ event, matcher: matchers?.[event] }];
  return [{ event, matcher: sparesReads.others }, { event, ...sparesReads.skills }];
}

export function leavesOutReads(
  document: JsonDocument,
  { sparesReads }: HooksWiring,
  { event, owner }: Handler,
): boolean {
  return event === sparesReads?.event && document.get([...owner, "matcher"]) === sparesReads.others;
}

export function isSecondEntry(
  document: JsonDocument,
  { sparesReads }: HooksWiring,
  { event, path }: Handler,
): boolean {
  return event === sparesReads?.event &&
    Object.entries(sparesReads.skills.fields).every(([field, value]) =>
      document.get([...path, field]) === value
    );
}

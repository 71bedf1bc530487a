// The entries that a file holds, against those that it should hold. `install` and `uninstall` apply
// the differences, and `doctor` reports them.
import type { Adapter } from "../agents/adapter.ts";
import type { Entry, EntryChange, FoundEntry, HookOptions, WantedEntry } from "../agents/wiring.ts";
import { someOf } from "../system/text.ts";
import { chosenOptions, isInstalled, type WiredFile } from "./wired.ts";

export interface Difference extends EntryChange {
  event: string;
  kind: "missing" | "outdated" | "double" | "needless";
  /** What is wrong, for people. */
  details: string[];
}

function isSameSlot(a: Entry, b: Entry): boolean {
  return a.event === b.event && a.purpose === b.purpose;
}

/**
 * A line of the user's is never a difference, and no entry is added beside it. `keep` picks the
 * options that an entry which is there holds on to.
 */
export function compare(
  { wiring }: Adapter,
  { entries, isShared }: WiredFile,
  options: HookOptions,
  keep: (own: HookOptions) => Partial<HookOptions>,
): Difference[] {
  const installed = entries.filter(isInstalled);
  const byUser = entries.filter((entry) => !isInstalled(entry));
  const missing = wiring.wantedEntries(options, isShared)
    .filter((wanted) => !installed.some((found) => isSameSlot(found, wanted)))
    .filter((wanted) => !byUser.some(({ event }) => event === wanted.event))
    .map((wanted): Difference => {
      const details = [wanted.purpose ? `no entry for ${wanted.purpose}` : "no entry"];
      return { event: wanted.event, kind: "missing", wanted, details };
    });
  const wrong = installed.flatMap((found): Difference[] => {
    const { event } = found;
    const wanted = wiring.wantedEntries({ ...options, ...keep(found.options) }, isShared)
      .find((each) => isSameSlot(each, found));
    if (!wanted) {
      // The matcher of the user's line may leave out just what this entry is for.
      if (found.purpose && byUser.some((each) => each.event === event && each.matcher)) return [];
      return [{ event, kind: "needless", found, details: ["an entry that cleat does not need"] }];
    }
    if (installed.find((other) => isSameSlot(other, found)) !== found) {
      return [{ event, kind: "double", found, details: ["a second entry"] }];
    }
    const details = wiring.differences(found, wanted);
    return details.length ? [{ event, kind: "outdated", found, wanted, details }] : [];
  });
  return [...missing, ...wrong];
}

/**
 * What `install` would repair, but for the cleat that an entry starts, which may well be another.
 * Missing and double entries are left out too, since only both of an agent's files can show those.
 */
export function outdatedEntries(adapter: Adapter, file: WiredFile, self: string[]): Difference[] {
  const options = chosenOptions(adapter, file, self);
  const isWired = (event: string) => file.entries.some((entry) => entry.event === event);
  // Only the user's file can have the entries that messages need.
  const isExtra = (event: string) => options.messages && !adapter.wiring.events?.includes(event);
  return compare(adapter, file, options, ({ program, stateDir }) => ({ program, stateDir }))
    .filter(({ kind, event }) => kind !== "double" && (isWired(event) || isExtra(event)));
}

/** One line for each detail, with the events that it holds for. */
export function describeDifferences(
  differences: Difference[],
  list: (events: string[]) => string = (events) => events.join(", "),
): string[] {
  const all = differences.flatMap(({ event, details }) =>
    details.map((detail) => ({ event, detail }))
  );
  return [...Map.groupBy(all, ({ detail }) => detail)].map(([detail, same]) =>
    `${list([...new Set(same.map(({ event }) => event))].sort())}: ${detail}`
  );
}

/** A line of the user's, and the entry that `install` would write in its place. */
export interface EditedEntry {
  wanted: WantedEntry;
  /** No line on the event has the flags and the matcher that every rule needs. */
  blocksRules: boolean;
}

export function editedEntries(
  { wiring }: Adapter,
  { entries, isShared }: WiredFile,
  options: HookOptions,
): EditedEntry[] {
  return wiring.wantedEntries(options, isShared).flatMap((wanted) => {
    const found = entries.filter((entry) => isSameSlot(entry, wanted));
    if (found.every(isInstalled)) return [];
    const sendsRules = ({ options, matcher }: FoundEntry) =>
      options.rules && options.loads === wanted.options.loads &&
      (matcher === wanted.matcher || matcher === ".*");
    return { wanted, blocksRules: wanted.options.rules && !found.some(sendsRules) };
  });
}

/** One sentence for each entry that `install` would write. */
export function describeEdited(edited: EditedEntry[]): string[] {
  return [...Map.groupBy(edited, ({ wanted }) => wanted.text)].map(([text, same]) =>
    `In place of your own line on ${
      someOf(same.map(({ wanted }) => wanted.event))
    }, cleat would write ${text}`
  );
}

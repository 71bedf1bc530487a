// Removals other than the one that a restore brings back, whose work nobody has taken up.
import type { Repository } from "../git/repository.ts";
import { refs, type Slot, slotOf } from "../layout.ts";
import { keptFolders } from "../save/kept.ts";
import {
  type Entry,
  isUnrestored,
  isWhole,
  leftBehindAt,
  readEntries,
  trashedTree,
} from "./entry.ts";

const MOST_MENTIONED = 3;

/** Where a removal's work can be had: in its tree, or else in its ref and its kept files. */
export function placesOfWork(repository: Repository, entry: Entry): string[] {
  const tree = isWhole(repository, entry)
    ? trashedTree(repository, entry).path
    : leftBehindAt(repository, entry);
  if (tree) return [tree];
  const ref = entry.snapshot && refs.saved(slotOf(entry.identity), entry.snapshot);
  return [...ref ? [ref] : [], ...keptFolders(repository, entry.id)];
}

export function mentionUnrestored(repository: Repository, slot: Slot, latest?: Entry): void {
  const lines = readEntries(repository, slot).reverse().flatMap((entry) => {
    // The restore that displaced a tree has named it.
    if (entry.id === latest?.id || entry.cause === "displaced" || !isUnrestored(entry)) return [];
    const places = placesOfWork(repository, entry).join(" and ");
    const day = entry.removedAt.slice(0, 10);
    return places ? `Another removal, of ${day}, was never restored. Its work is in ${places}` : [];
  });
  for (const line of lines.slice(0, MOST_MENTIONED)) repository.note(line);
  const rest = lines.length - MOST_MENTIONED;
  if (rest > 0) {
    repository.note(`So it is with ${rest} more: see \`git for-each-ref ${refs.saved(slot, "")}\``);
  }
}

/** Whether a restore will have something to say about an entry once it has expired. */
export function isWorthRecord(repository: Repository, entry: Entry): boolean {
  const { isLatest, hasWork, missing, wasSparse, submodules, snapshot, id } = entry;
  if (isLatest) return hasWork || missing !== "" || wasSparse || submodules.length > 0;
  return isUnrestored(entry) && (snapshot !== null || keptFolders(repository, id).length > 0);
}

// Which removal a restore brings back, and how the others are named.
import { Failure, quoted } from "../../system/error.ts";
import { basename } from "../../system/path.ts";
import type { Repository } from "../clone/repository.ts";
import { keyOfWorkspace, refs, restoreCommand, type WorkspaceKey } from "../clone/layout.ts";
import { keptFolders } from "../tree/kept.ts";
import {
  homeOf,
  isUnrestored,
  isWhole,
  leftBehindAt,
  readEntries,
  type RemovalRecord,
  shortIdOf,
  trashedTree,
} from "./record.ts";

const MOST_MENTIONED = 10;

/** Whether a removal has work: files of its own, or commits since the state before it. */
export function hasNewWork(entry: RemovalRecord, before?: { head: string | null }): boolean {
  return isUnrestored(entry) || (entry.head !== entry.base && entry.head !== before?.head);
}

/**
 * The latest removal that has work, or else the latest. `entries` are one workspace's, oldest first.
 * A removal with work takes the checkpoint's place, so a checkpoint that is left is later still.
 */
export function chooseRemoval(
  entries: RemovalRecord[],
  checkpoint?: string,
): RemovalRecord | undefined {
  const removals = entries.filter(({ cause }) => cause !== "displaced");
  if (checkpoint) return removals.findLast(({ snapshot }) => snapshot === checkpoint);
  return removals.findLast((entry, i) => hasNewWork(entry, removals[i - 1])) ?? removals.at(-1);
}

/** The removal that a restore brings back: the one with the id `from`, or else the usual one. */
export async function findRemoval(
  repository: Repository,
  key: WorkspaceKey,
  from?: string,
): Promise<RemovalRecord | undefined> {
  const entries = readEntries(repository, key);
  if (from === undefined) {
    if (!entries.length) return undefined;
    return chooseRemoval(entries, await repository.git.commitOf(refs.checkpoint(key)));
  }
  const found = entries.findLast((entry) => [entry.id, shortIdOf(entry)].includes(basename(from)));
  if (found) return found;
  throw new Failure("not_found", `This workspace has no removal with the id ${quoted(from)}`, {
    fix: entries.length
      ? `Its removals are ${entries.map(shortIdOf).join(", ")}`
      : "See `cleat workspace trash`",
  });
}

/** Where a removal's work can be had: in its tree, or else in its ref and its kept files. */
export function placesOfWork(repository: Repository, entry: RemovalRecord): string[] {
  const tree = isWhole(repository, entry)
    ? trashedTree(repository, entry).path
    : leftBehindAt(repository, entry);
  if (tree) return [tree];
  const ref = entry.snapshot && refs.saved(keyOfWorkspace(entry.identity), entry.snapshot);
  return [...ref ? [ref] : [], ...keptFolders(repository, entry.id)];
}

export function restoreCommandFor(repository: Repository, entry: RemovalRecord): string {
  return `${restoreCommand(homeOf(repository, entry))} --from ${shortIdOf(entry)}`;
}

/** Names the removals other than `chosen` whose work nobody has taken up. */
export function mentionUnrestored(
  repository: Repository,
  key: WorkspaceKey,
  chosen?: RemovalRecord,
): void {
  const others = readEntries(repository, key).reverse().filter((entry) =>
    // The restore that displaced a tree has named it.
    entry.id !== chosen?.id && entry.cause !== "displaced" && isUnrestored(entry) &&
    placesOfWork(repository, entry).length
  );
  for (const entry of others.slice(0, MOST_MENTIONED)) {
    repository.note(
      `Another removal, of ${entry.removedAt.slice(0, 10)}, was never restored. Its work is in ${
        placesOfWork(repository, entry).join(" and ")
      }. To get it back: ${restoreCommandFor(repository, entry)}`,
    );
  }
  const rest = others.slice(MOST_MENTIONED).map(shortIdOf);
  if (rest.length) repository.note(`The ids of the older ones are ${rest.join(", ")}`);
}

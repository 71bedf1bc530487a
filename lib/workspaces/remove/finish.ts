// Finishes what a killed command left of a removal, a restore or an expiry.
import { asFailure, hasCode, type OnProblem } from "../../system/error.ts";
import { exists } from "../../system/files.ts";
import type { Tree } from "../../git/admin.ts";
import { repairRepository, withWorkspaceLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { type Slot, slotOf } from "../clone/layout.ts";
import { findStrays, followMove } from "../place/follow.ts";
import { saveHistory } from "./history.ts";
import {
  type Entry,
  homeOf,
  readEntries,
  setAsideDamaged,
  trashedTree,
  writeEntry,
} from "./record.ts";
import { deleteEntry } from "./expire.ts";
import { moveBack } from "./move.ts";
import { completeRemoval, saveTrashed } from "./save.ts";

function isUnfinished({ stage }: Entry): boolean {
  return ["moving", "saved", "restoring", "expiring"].includes(stage);
}

/** Moves a tree back that cannot stay in the trash. If its place is taken, it stays there for good. */
export async function undoRemoval(repository: Repository, entry: Entry): Promise<void> {
  try {
    await moveBack(repository, entry);
  } catch (error) {
    if (!hasCode(error, "path_taken")) throw error;
    const isSaved = entry.stage === "restoring";
    if (!isSaved) {
      await saveHistory(repository, slotOf(entry.identity), trashedTree(repository, entry));
    }
    writeEntry(repository, entry, {
      stage: "whole",
      heldBecause: isSaved ? entry.heldBecause : "its work is in no ref",
    });
    repository.note(`${error.problem}, so that stays in ${trashedTree(repository, entry).path}`);
  }
}

async function finish(repository: Repository, entry: Entry): Promise<void> {
  const { note } = repository;
  const path = homeOf(repository, entry);
  if (entry.stage === "expiring") {
    return await deleteEntry(repository, entry).catch((error) => note(asFailure(error).message));
  }
  if (entry.stage === "restoring" || !exists(trashedTree(repository, entry).path)) {
    return await undoRemoval(repository, entry);
  }
  note(`Finishing the removal of ${path}, which was cut short`);
  const saved = entry.stage === "saved"
    ? entry
    : await saveTrashed(repository, entry).catch((error) => {
      note(`${asFailure(error).problem}. Moving it back`);
      return undoRemoval(repository, entry);
    });
  if (saved) await completeRemoval(repository, saved);
}

/** Call it first under a workspace's lock. */
export async function finishSlot(repository: Repository, slot: Slot): Promise<void> {
  setAsideDamaged(repository, slot);
  for (const entry of readEntries(repository, slot).filter(isUnfinished)) {
    await finish(repository, entry);
  }
}

/** Does `work` to a slot unless another command is busy there. A failure is only noted, by default. */
export async function ifSlotIsFree(
  repository: Repository,
  slot: Slot,
  work: (locked: Repository) => Promise<unknown>,
  onFailure: OnProblem = ({ message }) => repository.note(message),
): Promise<void> {
  try {
    await withWorkspaceLock(repository, slot, work, 0);
  } catch (error) {
    if (!hasCode(error, "lock_timeout")) onFailure(asFailure(error));
  }
}

/** Follows a move, and finishes every workspace's jobs. Call it with no lock held. */
export async function finishAll(repository: Repository): Promise<void> {
  await followMove(repository);
  await repairRepository(repository);
  setAsideDamaged(repository);
  const entries = readEntries(repository, undefined, () => {}).filter(isUnfinished);
  for (const slot of new Set(entries.map(({ identity }) => slotOf(identity)))) {
    await ifSlotIsFree(repository, slot, (locked) => finishSlot(locked, slot));
  }
}

/** For a command that only reads: names what `finishAll` would do, and returns the trees that have moved. */
export function mentionUnfinished(repository: Repository): Tree[] {
  const strays = findStrays(repository);
  for (const { path } of strays.filter(({ path }) => exists(path))) {
    repository.note(`A move has cut ${path} off from this clone. To link it again: cleat gc`);
  }
  for (const entry of readEntries(repository, undefined, () => {}).filter(isUnfinished)) {
    const what = { restoring: "restore", expiring: "expiry" }[entry.stage as string] ?? "removal";
    repository.note(
      `The ${what} of ${entry.identity.workspaceName} is under way, or was cut short. To finish it: cleat gc`,
    );
  }
  return strays;
}

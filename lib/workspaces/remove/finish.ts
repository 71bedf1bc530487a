// Finishes what a killed command left of a removal, a restore or an expiry.
import { asFailure, hasCode, type OnProblem } from "../../system/error.ts";
import { exists } from "../../system/files.ts";
import { keyOfWorkspace, type WorkspaceKey } from "../clone/layout.ts";
import { withWorkspaceLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { deleteEntry } from "./expire.ts";
import { saveHistory } from "./history.ts";
import { moveBack } from "./move.ts";
import {
  homeOf,
  readEntries,
  type RemovalRecord,
  setAsideDamaged,
  trashedTree,
  writeEntry,
} from "./record.ts";
import { completeRemoval, saveTrashed } from "./save.ts";

export function isUnfinished({ stage }: RemovalRecord): boolean {
  return ["moving", "saved", "restoring", "expiring"].includes(stage);
}

/** Moves a tree back that cannot stay in the trash. If its place is taken, it stays there for good. */
export async function undoRemoval(repository: Repository, entry: RemovalRecord): Promise<void> {
  try {
    await moveBack(repository, entry);
  } catch (error) {
    if (!hasCode(error, "path_taken")) throw error;
    const isSaved = entry.stage === "restoring";
    if (!isSaved) {
      await saveHistory(repository, keyOfWorkspace(entry.identity), trashedTree(repository, entry));
    }
    writeEntry(repository, entry, {
      stage: "whole",
      heldBecause: isSaved ? entry.heldBecause : "its work is in no ref",
    });
    repository.note(`${error.problem}, so that stays in ${trashedTree(repository, entry).path}`);
  }
}

async function finish(repository: Repository, entry: RemovalRecord): Promise<void> {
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
export async function finishWorkspace(repository: Repository, key: WorkspaceKey): Promise<void> {
  setAsideDamaged(repository, key);
  for (const entry of readEntries(repository, key).filter(isUnfinished)) {
    await finish(repository, entry);
  }
}

/** Does `work` to a workspace unless another command is busy there. A failure is only noted, by default. */
export async function ifWorkspaceIsFree(
  repository: Repository,
  key: WorkspaceKey,
  work: (locked: Repository) => Promise<unknown>,
  onFailure: OnProblem = ({ message }) => repository.note(message),
): Promise<void> {
  try {
    await withWorkspaceLock(repository, key, work, 0);
  } catch (error) {
    if (!hasCode(error, "lock_timeout")) onFailure(asFailure(error));
  }
}

// What a move or a kill has left undone in a clone. A command that writes does that first.
import { skipProblem } from "../state/record.ts";
import type { Tree } from "../git/admin.ts";
import { exists } from "../system/files.ts";
import { keyOfWorkspace } from "./clone/layout.ts";
import { repairRepository } from "./clone/locks.ts";
import type { Repository } from "./clone/repository.ts";
import { findStrays, followMove } from "./place/follow.ts";
import { finishWorkspace, ifWorkspaceIsFree, isUnfinished } from "./remove/finish.ts";
import { readEntries, setAsideDamaged } from "./remove/record.ts";

/** Follows a move, and finishes every workspace's jobs. Call it with no lock held. */
export async function finishAll(repository: Repository): Promise<void> {
  await followMove(repository);
  await repairRepository(repository);
  setAsideDamaged(repository);
  const entries = readEntries(repository, undefined, skipProblem).filter(isUnfinished);
  for (const key of new Set(entries.map(({ identity }) => keyOfWorkspace(identity)))) {
    await ifWorkspaceIsFree(repository, key, (locked) => finishWorkspace(locked, key));
  }
}

/** For a command that only reads: names what `finishAll` would do, and returns the trees that have moved. */
export function mentionUnfinished(repository: Repository): Tree[] {
  const strays = findStrays(repository);
  for (const { path } of strays.filter(({ path }) => exists(path))) {
    repository.note(`A move has cut ${path} off from this clone. To link it again: cleat gc`);
  }
  for (const entry of readEntries(repository, undefined, skipProblem).filter(isUnfinished)) {
    const what = { restoring: "restore", expiring: "expiry" }[entry.stage as string] ?? "removal";
    repository.note(
      `The ${what} of ${entry.identity.workspaceName} is under way, or was cut short. To finish it: cleat gc`,
    );
  }
  return strays;
}

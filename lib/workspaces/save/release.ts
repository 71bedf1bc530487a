// What becomes of a workspace's branch and claim once its tree has gone.
import { tolerate } from "../../base/error.ts";
import { amendBinding, bindingFor, dropBinding } from "../binding.ts";
import type { Claim } from "../claim.ts";
import type { Tree } from "../git/admin.ts";
import type { Git } from "../git/git.ts";
import { isMerged } from "../git/merged.ts";
import { branchNow } from "../git/reflog.ts";
import type { Repository } from "../git/repository.ts";
import { refs } from "../layout.ts";
import { listWorktrees } from "../list.ts";
import { saveHistory } from "./history.ts";
import { saveCommit } from "./saved_refs.ts";
import { isClean, readSnapshot, type Snapshot } from "./snapshot.ts";

export interface Released {
  /** The ref with the commits that nothing else holds. */
  history: string | null;
  /** The branch with its work, if one stays. */
  keptBranch: string | null;
}

/** A full state dir must not fail a removal whose tree has already gone. */
function tryState({ note }: Repository, write: () => unknown): void {
  tolerate((problem) => note(problem.message), write);
}

/** Whether the checkpoint has work of git's, and not just a stray ignored file. */
export async function holdsWork(git: Git, snapshot: Snapshot | undefined): Promise<boolean> {
  return !!snapshot && (!snapshot.branch || !await isClean(git, snapshot));
}

/**
 * Drops the branch and the claim if nothing is left to come back to. `trashed` is the tree that has
 * gone, and `checkedOut` the ref that it was on.
 */
export async function release(
  repository: Repository,
  claim: Claim,
  trashed?: Tree,
  checkedOut?: string | null,
): Promise<Released> {
  const { git } = repository;
  const { slot, base } = claim;
  const [{ name, tip }, checkpoint] = await Promise.all([
    branchNow(git, claim),
    readSnapshot(git, refs.checkpoint(slot)),
  ]);
  const ref = `refs/heads/${name}`;
  const isFinished = (!tip || tip === base || await isMerged(git, tip, [ref])) &&
    !await holdsWork(git, checkpoint) &&
    !(await listWorktrees(repository)).some((worktree) => worktree.branch === name);
  // Whoever renames a branch has made it their own.
  const doomed = isFinished && tip && name === claim.branch ? { name, tip } : undefined;
  const history = await saveHistory(repository, slot, trashed, doomed);
  const other = checkedOut && checkedOut !== ref ? checkedOut.replace("refs/heads/", "") : null;
  const keptBranch = tip && !doomed && !(other && tip === base) ? name : other;

  if (!isFinished) {
    // In a fleet the job was created once, whatever happens to this machine's tree.
    tryState(
      repository,
      () => amendBinding(repository, claim, { isNew: !bindingFor(repository, claim).remote }),
    );
    return { history, keptBranch };
  }
  if (checkpoint) await saveCommit(repository, claim, checkpoint.id);
  if (doomed) await git.updateRefs(`delete ${ref} ${tip}`);
  await git.updateRefs(
    ...[refs.checkpoint, refs.published, refs.claim].map((of) => `delete ${of(slot)}`),
  );
  tryState(repository, () => dropBinding(repository, slot));
  return { history, keptBranch };
}

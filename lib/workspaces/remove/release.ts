// What becomes of a workspace's branch and claim once its tree has gone.
import { tolerate } from "../../system/error.ts";
import { amendLocalState, dropLocalState, localStateOf } from "../clone/local_state.ts";
import type { Claim } from "../clone/claim.ts";
import type { Tree } from "../../git/admin.ts";
import type { Git } from "../../git/git.ts";
import { isMerged } from "../../git/merged.ts";
import { branchNow } from "../clone/reflog.ts";
import type { Repository } from "../clone/repository.ts";
import { namedTargets } from "../clone/target.ts";
import { refs } from "../clone/layout.ts";
import { listWorktrees } from "../clone/worktrees.ts";
import { saveHistory } from "./history.ts";
import { saveCommit } from "../tree/saved_refs.ts";
import { isClean, readSnapshot, type Snapshot } from "../tree/snapshot.ts";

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

/** A tree that has just gone to the trash. */
interface Gone {
  tree: Tree;
  /** The ref that it was on. */
  branch: string | null;
  /** The commit that a merge has just landed. What else the tree held is saved, and keeps nothing alive. */
  landed: string | null;
}

/** Whether a workspace with no tree has nothing left to come back to. */
export async function judgeBranch(
  repository: Repository,
  claim: Claim,
  landed?: string | null,
): Promise<{ name: string; tip?: string; isFinished: boolean }> {
  const { git } = repository;
  const { name, tip } = await branchNow(git, claim);
  const hasLanded = !!tip && tip === landed;
  const isDone = hasLanded || !tip || (tip === claim.base && !claim.givenBranch) ||
    await isMerged(git, tip, [`refs/heads/${name}`], namedTargets(repository, claim));
  const isFinished = isDone &&
    (hasLanded || !await holdsWork(git, await readSnapshot(git, refs.checkpoint(claim.key)))) &&
    (!!claim.givenBranch ||
      !(await listWorktrees(repository)).some((worktree) => worktree.branch === name));
  return { name, tip, isFinished };
}

/** Gives up a claim. Its checkpoint stays as saved work. */
export async function dropClaim(repository: Repository, claim: Claim): Promise<void> {
  const { key } = claim;
  const checkpoint = await repository.git.commitOf(refs.checkpoint(key));
  if (checkpoint) await saveCommit(repository, claim, checkpoint);
  await repository.git.updateRefs(
    ...[refs.checkpoint, refs.published, refs.claim].map((of) => `delete ${of(key)}`),
  );
  tryState(repository, () => dropLocalState(repository, key));
}

/** Drops the branch and the claim if nothing is left to come back to. */
export async function release(
  repository: Repository,
  claim: Claim,
  gone?: Gone,
): Promise<Released> {
  const { git } = repository;
  const { key, base } = claim;
  const { tree: trashed, branch: checkedOut, landed } = gone ?? {};
  const { name, tip, isFinished } = await judgeBranch(repository, claim, landed);
  const ref = `refs/heads/${name}`;
  // Whoever renames a branch has made it their own.
  const isOurs = name === claim.branch && !claim.givenBranch;
  const doomed = isFinished && tip && isOurs ? { name, tip } : undefined;
  const history = await saveHistory(repository, key, trashed, doomed);
  const other = checkedOut && checkedOut !== ref ? checkedOut.replace("refs/heads/", "") : null;
  const keptBranch = tip && !doomed && !(other && tip === base) ? name : other;

  if (!isFinished) {
    // In a fleet the job was created once, whatever happens to this machine's tree.
    tryState(
      repository,
      () => amendLocalState(repository, claim, { isNew: !localStateOf(repository, claim).remote }),
    );
    return { history, keptBranch };
  }
  if (doomed) await git.updateRefs(`delete ${ref} ${tip}`);
  // A later job of this name must not pull that request.
  if (doomed && claim.pr) await git.attempt(["config", "--remove-section", `branch.${name}`]);
  await dropClaim(repository, claim);
  return { history, keptBranch };
}

import { tolerate } from "../../base/error.ts";
import { exists, remove } from "../../base/files.ts";
import { dirname } from "../../base/path.ts";
import { amendBinding, bindingFor, bindingPath } from "../binding.ts";
import { type Claim, readClaim } from "../claim.ts";
import { discardUnfinished, scratchFor, type Tree } from "../git/admin.ts";
import { withRepositoryLock, withWorkspaceLock } from "../git/locks.ts";
import { mergeStatus } from "../git/merged.ts";
import type { Repository } from "../git/repository.ts";
import { refs, type Slot } from "../layout.ts";
import { listWorktrees } from "../list.ts";
import { endStraySetup } from "../setup.ts";
import { finishedTree, refillTree } from "../tree.ts";
import { setCheckpoint } from "./checkpoint.ts";
import { keepFiles, keptFolder, privateWork } from "./private_files.ts";
import { saveCommit } from "./saved_refs.ts";
import { isClean, knownSnapshot, readContents, writeSnapshot } from "./snapshot.ts";
import { checkSavable } from "./unsavable.ts";

/** What a removal did, and where the work is now. */
export interface Removal {
  /** False if there was no such worktree. */
  removed: boolean;
  /** The worktree's folder, if the workspace is known. */
  path: string | null;
  /** The ref with its uncommitted work and detached commits. */
  savedRef: string | null;
  /** The folder with its ignored files, such as an edited `.env`. */
  savedFiles: string | null;
  /** Its branch, if that was kept. */
  keptBranch: string | null;
}

export const NOTHING_REMOVED: Removal = {
  removed: false,
  path: null,
  savedRef: null,
  savedFiles: null,
  keptBranch: null,
};

/** Whether the workspace may go. It can also throw its reason. It runs under the workspace's lock. */
export type Guard = (claim: Claim) => boolean | Promise<boolean>;

async function saveWork(
  repository: Repository,
  claim: Claim,
  tree: Tree,
  wasGone: boolean,
): Promise<Partial<Removal>> {
  const { git } = repository;
  const files = await privateWork(repository, tree);
  const contents = await readContents(git, tree);
  if (!files.length && contents.branch && await isClean(git, contents)) {
    // The tree has moved on from its checkpoint, so a restore must not go back to it.
    const old = await git.commitOf(refs.checkpoint(claim.slot));
    if (old && old === knownSnapshot(tree) && !wasGone) {
      await saveCommit(repository, claim, old);
      await git.updateRefs(`delete ${refs.checkpoint(claim.slot)}`);
    }
    return {};
  }
  const kept = files.length ? keepFiles(repository, tree, files) : null;
  const snapshot = await writeSnapshot(git, contents, kept);
  const savedRef = await saveCommit(repository, claim, snapshot.id);
  // A checkpoint has more than the index of a deleted folder.
  if (!wasGone || !await git.commitOf(refs.checkpoint(claim.slot))) {
    await setCheckpoint(repository, claim, tree, snapshot);
  }
  return { savedRef, savedFiles: kept && keptFolder(repository, kept) };
}

/** Drops the branch and the claim if nothing is left to come back to. Resolves to the branch if it stays. */
async function release(repository: Repository, claim: Claim): Promise<string | null> {
  const { git } = repository;
  const { slot, branch, base } = claim;
  const ref = `refs/heads/${branch}`;
  const tip = await git.commitOf(ref);
  const status = tip ? await mergeStatus(git, tip, base) : "contained";
  const isNeeded = !status || await git.commitOf(refs.checkpoint(slot)) ||
    (await listWorktrees(repository)).some((worktree) => worktree.branch === branch);
  if (isNeeded) {
    // In a fleet the job was created once, whatever happens to this machine's tree.
    amendBinding(repository, claim, { isNew: !bindingFor(repository, claim).remote });
    return tip ? branch : null;
  }
  // Git compares changes loosely, so the commits themselves stay within reach.
  if (status === "rewritten") await saveCommit(repository, claim, tip!);
  if (tip) await git.updateRefs(`delete ${ref} ${tip}`);
  await git.updateRefs(`delete ${refs.claim(slot)}`, `delete ${refs.published(slot)}`);
  remove(bindingPath(repository, slot));
  return null;
}

/** Deletes the renamed tree, and the folders above it once they are empty. */
async function sweep(repository: Repository, path: string): Promise<void> {
  tolerate(
    () => repository.note(`Could not delete all of ${scratchFor(path)}: delete it by hand`),
    () => remove(scratchFor(path), { recursive: true }),
  );
  await withRepositoryLock(repository, () => {
    for (const folder of [dirname(path), dirname(dirname(path))]) {
      tolerate(() => {}, () => remove(folder));
    }
  });
}

/** Saves everything that a worktree holds, and then removes it. */
export function removeWorkspace(unlocked: Repository, slot: Slot, guard: Guard): Promise<Removal> {
  return withWorkspaceLock(unlocked, slot, async (repository) => {
    const claim = await readClaim(repository, slot);
    if (!claim) return NOTHING_REMOVED;
    const { path } = claim;
    // A binding that cannot be read stops the removal here, not half way.
    bindingFor(repository, claim);
    const tree = finishedTree(repository, claim);
    let saved = {};
    if (tree) {
      if (!await guard(claim)) return NOTHING_REMOVED;
      await endStraySetup(tree);
      const wasGone = !exists(path);
      if (wasGone) await refillTree(repository, tree);
      await checkSavable(repository.git, tree);
      saved = await saveWork(repository, claim, tree, wasGone);
      remove(scratchFor(path), { recursive: true });
    }
    await withRepositoryLock(repository, () => {
      if (!tree) return discardUnfinished(repository.commonDir, path);
      // Each goes in one step, so that a kill leaves no half of either in place.
      Deno.renameSync(path, scratchFor(path));
      remove(`${tree.admin}/gitdir`);
      remove(tree.admin, { recursive: true });
    });
    const keptBranch = await release(repository, claim);
    await sweep(repository, path);
    return { ...NOTHING_REMOVED, ...saved, removed: !!tree, path, keptBranch };
  });
}

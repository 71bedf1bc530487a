// Removal and restore. A removal deletes no file, and goes in this order:
// 1. Refuse an occupied tree, and one that holds what no ref can (unsavable.ts). Run the teardown.
// 2. Write the trash entry's record (record.ts), and hold the tree's git objects in a ref.
// 3. Rename the tree and its admin folder (`.git/worktrees/<name>`) into the trash (move.ts). From
//    here on no write to the tree's path can succeed, so none is missed.
// 4. Save the tree, as it lies there, to a ref (save.ts). If that fails, move it back.
// 5. Save the commits that no branch has (history.ts), and drop a finished branch (release.ts).
//
// The entry then lies in the trash (trash.ts) until a limit or the user ends it. Expiry deletes the
// tree, and keeps the ref and the small ignored files (expire.ts).
//
// A restore is part of `ensure`, and goes in this order:
// 1. Choose the removal (choose.ts).
// 2. If its tree is still in the trash, rename that back (bring_back.ts).
// 3. If not, make a new tree, and fill it from the ref and the kept files (restore.ts).
//
// The record names the stage, so after a kill the next command knows where to go on (finish.ts).
import { Failure, hasCode, tolerate } from "../../system/error.ts";
import { exists, fileInfo, readText } from "../../system/files.ts";
import { basename, dirname } from "../../system/path.ts";
import { newRecord } from "../../state/record.ts";
import { localStateOf } from "../clone/local_state.ts";
import { type Claim, readClaim } from "../clone/claim.ts";
import { unlockLate } from "../tree/check_out.ts";
import { discardUnfinished, type Tree } from "../../git/admin.ts";
import { withRepositoryLock, withWorkspaceLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { configured, endCommand } from "../tree/user_command.ts";
import { keyOfWorkspace, refs, type WorkspaceKey } from "../clone/layout.ts";
import { lastSetup, tearDown } from "../tree/setup.ts";
import {
  homeOf,
  mintEntryId,
  REMOVAL,
  type RemovalRecord,
  trashedTree,
  writeEntry,
} from "./record.ts";
import { expire } from "./expire.ts";
import { finishWorkspace, undoRemoval } from "./finish.ts";
import { readLimits } from "./limits.ts";
import { moveToTrash, tidy } from "./move.ts";
import { registerTrash } from "./registry.ts";
import { completeRemoval, saveTrashed } from "./save.ts";
import { describeExpiry } from "./trash.ts";
import { finishedTree, refillTree } from "../tree/tree.ts";
import { SPARSE_PATTERNS } from "../tree/admin_files.ts";
import { holdObjects } from "./history.ts";
import { keptFolders } from "../tree/kept.ts";
import { release } from "./release.ts";
import { checkSavable } from "./unsavable.ts";

/** What a removal did, and where the work is now. */
export interface Removal {
  /** False if there was no such worktree. */
  removed: boolean;
  /** The worktree's folder, if the workspace is known. */
  path: string | null;
  /** The ref with its uncommitted work and detached commits. */
  savedRef: string | null;
  /** The folder with its small ignored files, such as an edited `.env`, or else with other kept files. */
  savedFiles: string | null;
  /** Its branch, if that was kept. */
  keptBranch: string | null;
  /** The ref whose parents are the commits that only a reflog or the deleted branch held. */
  savedHistory: string | null;
  /** Where the whole tree lies in the trash. */
  trash: string | null;
  /** The folders that a tool rebuilds, if `purge` has deleted them. */
  deleted: string[];
  /** The processes that were inside and are no agents, such as `vite (pid 4242)`. They still run. */
  processes: string[];
}

export const NOTHING_REMOVED: Removal = {
  removed: false,
  path: null,
  savedRef: null,
  savedFiles: null,
  keptBranch: null,
  savedHistory: null,
  trash: null,
  deleted: [],
  processes: [],
};

export interface RemovalPlan {
  /** Throws while an agent is inside, and returns the other processes there. */
  checkVacant(path: string): string[];
  /** Whether the workspace may go. It runs under the workspace's lock. */
  mayGo?(claim: Claim): Promise<boolean>;
  /** Its trash entry expires at once. */
  purge?: boolean;
  skipTeardown?: boolean;
  landed?: Landed;
}

/** What a merge has just done: the job's commit, the branch that got the work, and its commit now. */
interface Landed {
  tip: string;
  target: string;
  to: string;
}

/** Moves a tree to the trash and saves it, under its workspace's lock. */
export async function trashTree(
  repository: Repository,
  claim: Claim,
  tree: Tree,
  cause: RemovalRecord["cause"],
  landed?: Landed,
): Promise<{ entry: RemovalRecord; keptBranch: string | null }> {
  await endCommand(tree);
  const setup = lastSetup(tree);
  const hasVanished = !exists(tree.path);
  if (hasVanished) await refillTree(repository, tree);
  const submodules = await checkSavable(repository.git, tree);
  tolerate(
    ({ message }) =>
      repository.note(
        `${message}. So \`cleat gc\` will find this trash only from inside the repository`,
      ),
    () => registerTrash(repository),
  );

  const now = new Date();
  const moving = newRecord(REMOVAL, {
    id: mintEntryId(claim.key, now),
    stage: "moving",
    identity: claim.identity,
    claim: claim.id,
    base: claim.base,
    givenBranch: claim.givenBranch,
    pr: claim.pr,
    target: claim.target,
    landed: landed?.tip,
    mergedInto: landed?.target,
    landing: landed?.to,
    removedAt: now.toISOString(),
    cause: hasVanished && cause === "removed" ? "vanished" : cause,
    adminName: basename(tree.admin),
    gitFile: readText(`${tree.path}/.git`)!,
    main: repository.main,
    folder: dirname(dirname(tree.path)),
    wasSparse: exists(`${tree.admin}/${SPARSE_PATTERNS}`),
    submodules,
    setup,
  });
  writeEntry(repository, moving);
  let saved: RemovalRecord;
  try {
    await holdObjects(repository, claim.key, tree);
    await moveToTrash(repository, moving, tree);
    saved = await saveTrashed(repository, moving);
  } catch (error) {
    await undoRemoval(repository, moving);
    // The move changes the folder's `..`, and the system's error names only where it was to go.
    const isReadOnly = !((fileInfo(tree.path)?.mode ?? 0o200) & 0o200);
    if (!isReadOnly || !hasCode(error, "unwritable")) throw error;
    throw new Failure("unwritable", `Cannot move ${tree.path}: the folder is read-only`, {
      fix: "Run `chmod u+w` on it",
      cause: error,
    });
  }
  return await completeRemoval(repository, saved);
}

/** Removes a workspace's tree. Call it under the workspace's lock, after `finishWorkspace`. */
export async function removeClaimed(
  repository: Repository,
  claim: Claim,
  { checkVacant, mayGo, purge, skipTeardown, landed }: RemovalPlan,
): Promise<Removal> {
  const { path, key } = claim;
  // A record or a setting that cannot be read stops the removal here, not half way.
  localStateOf(repository, claim);
  await readLimits(repository.git);
  const tree = finishedTree(repository, claim);
  if (!tree) {
    await withRepositoryLock(repository, () => discardUnfinished(repository.commonDir, path));
    const { history, keptBranch } = await release(repository, claim);
    await tidy(repository, path);
    return { ...NOTHING_REMOVED, path, keptBranch, savedHistory: history };
  }
  let processes = checkVacant(path);
  if (mayGo && !await mayGo(claim)) return NOTHING_REMOVED;
  await unlockLate(repository, tree);
  const teardown = skipTeardown ? [] : await configured(repository.git, "cleat.teardown") ?? [];
  if (teardown.length && !exists(path)) {
    repository.note(`Did not run cleat.teardown, since ${path} was deleted`);
  } else if (teardown.length) {
    await checkSavable(repository.git, tree);
    await tearDown(repository, key, tree, teardown);
    processes = checkVacant(path);
  }

  let { entry, keptBranch } = await trashTree(repository, claim, tree, "removed", landed);
  if (purge) {
    entry = await expire(repository, entry);
    repository.note(describeExpiry(repository, entry));
  }
  if (exists(path)) repository.note(`Some process has made ${path} again. It is no workspace`);
  return { ...removalOf(repository, entry, keptBranch), processes };
}

/** Where a removal has put the work. */
export function removalOf(
  repository: Repository,
  entry: RemovalRecord,
  keptBranch: string | null,
): Removal {
  const [savedFiles = null, ...moreKept] = keptFolders(repository, entry.id);
  for (const folder of moreKept) repository.note(`More files that no ref holds are in ${folder}`);
  const { path: trash } = trashedTree(repository, entry);
  return {
    removed: true,
    path: homeOf(repository, entry),
    savedRef: entry.snapshot && refs.saved(keyOfWorkspace(entry.identity), entry.snapshot),
    savedFiles,
    keptBranch,
    savedHistory: entry.history,
    trash: exists(trash) ? trash : null,
    deleted: entry.deleted,
    processes: [],
  };
}

export function removeWorkspace(
  repository: Repository,
  key: WorkspaceKey,
  plan: RemovalPlan,
): Promise<Removal> {
  return withWorkspaceLock(repository, key, async (locked) => {
    await finishWorkspace(locked, key);
    const claim = await readClaim(locked, key);
    return claim ? await removeClaimed(locked, claim, plan) : NOTHING_REMOVED;
  });
}

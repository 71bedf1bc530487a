import { Failure, hasCode } from "../../system/error.ts";
import { exists, remove, rename } from "../../system/files.ts";
import type { Claim } from "../clone/claim.ts";
import { checkOut, copyFilterKeys, makeSparse } from "./check_out.ts";
import { copyIncluded, linkFolders } from "./include.ts";
import {
  discardUnfinished,
  isAttached,
  lockReason,
  scratchFor,
  type Tree,
  treeAt,
  UNFINISHED,
} from "../../git/admin.ts";
import { gitFailure } from "../../git/git.ts";
import { withRepositoryLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { forgetSetup } from "./setup.ts";

export function pathTaken(path: string): Failure {
  return new Failure(
    "path_taken",
    `${path} exists, and is not this workspace`,
    { fix: "Move it away, or use another name" },
  );
}

export function branchTaken(branch: string, cause: string): Failure {
  return new Failure(
    "branch_taken",
    `Cannot use the branch ${branch}: ${cause}`,
    { fix: "Rename that one, or use another name or namespace" },
  );
}

/** The claim's worktree, if it was ever finished. Its folder may be gone. */
export function finishedTree({ commonDir }: Repository, { path }: Claim): Tree | undefined {
  const tree = treeAt(commonDir, path);
  if (!tree || lockReason(tree) === UNFINISHED) return undefined;
  if (exists(path) && !isAttached(tree)) throw pathTaken(path);
  return tree;
}

/** What a new tree holds, where that is not all that its commit has. */
export interface Shape {
  /** Only these folders are checked out, and the files at the top. */
  sparsePaths?: string[];
  /** These folders become links to the main checkout's, such as `node_modules`. */
  symlinkDirectories?: string[];
}

/**
 * Makes the worktree, and lets `prepare` complete it. Until then, the next cleat would discard it.
 * `seed` runs before any file is checked out, since a filter may need its key.
 */
export async function addTree(
  repository: Repository,
  { path, branch }: Claim,
  { sparsePaths = [], symlinkDirectories = [] }: Shape,
  prepare: (tree: Tree) => Promise<void>,
  seed?: (tree: Tree) => void,
): Promise<Tree> {
  const { commonDir } = repository;
  const discard = async (error: unknown): Promise<never> => {
    if (hasCode(error, "git_failed")) {
      await withRepositoryLock(repository, () => discardUnfinished(commonDir, path));
    }
    throw error;
  };
  const tree = await withRepositoryLock(repository, async ({ git }) => {
    discardUnfinished(commonDir, path);
    if (exists(path)) throw pathTaken(path);
    const args = ["worktree", "add", "-q", "--no-checkout", "--lock", "--reason", UNFINISHED];
    const output = await git.attempt([...args, "--", path, branch]);
    if (output.code !== 0) {
      const other = output.stderr.match(/is already (?:checked out|used by worktree) at (.*)/)?.[1];
      throw other ? branchTaken(branch, `it is checked out at ${other}`) : gitFailure(args, output);
    }
    const added = treeAt(commonDir, path)!;
    seed?.(added);
    await copyFilterKeys(repository, added);
    await makeSparse(git, added, sparsePaths);
    return added;
  }, path).catch(discard);
  await checkOut(repository, tree).catch(discard);
  await linkFolders(repository, tree, symlinkDirectories);
  await copyIncluded(repository, tree);
  await prepare(tree);
  remove(`${tree.admin}/locked`);
  return tree;
}

/** Brings back a folder that was deleted from outside. Git still has its HEAD and its staged files. */
export async function refillTree(repository: Repository, tree: Tree): Promise<void> {
  const { path, admin } = tree;
  const scratch = scratchFor(path);
  remove(scratch, { recursive: true });
  remove(`${admin}/index.lock`);
  Deno.mkdirSync(scratch, { recursive: true });
  Deno.writeTextFileSync(`${scratch}/.git`, `gitdir: ${admin}\n`);
  await repository.git.in(scratch).run(["checkout-index", "--all", "--index"]);
  await copyIncluded(repository, { path: scratch, admin });
  forgetSetup(tree);
  rename(scratch, path);
}

import { Failure } from "../base/error.ts";
import { exists, remove, rename } from "../base/files.ts";
import type { Claim } from "./claim.ts";
import {
  discardUnfinished,
  isAttached,
  lockReason,
  scratchFor,
  type Tree,
  treeAt,
  UNFINISHED,
} from "./git/admin.ts";
import { type Git, gitFailure } from "./git/git.ts";
import { withRepositoryLock } from "./git/locks.ts";
import type { Repository } from "./git/repository.ts";
import { copyIncluded } from "./save/private_files.ts";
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

/** What `git worktree add` leaves undone with `--no-checkout`. */
async function checkOut(git: Git): Promise<void> {
  await git.run(["reset", "-q", "--hard", "--no-recurse-submodules"]);
  const head = await git.run(["rev-parse", "HEAD"]);
  const none = "0".repeat(head.length);
  await git.run(["hook", "run", "--ignore-missing", "post-checkout", "--", none, head, "1"]);
}

/**
 * Makes the worktree, and lets `prepare` complete it. Until then, the next cleat would discard it.
 * `seed` runs before any file is checked out, since a filter may need its key.
 */
export async function addTree(
  repository: Repository,
  { path, branch }: Claim,
  prepare: (tree: Tree) => Promise<void>,
  seed?: (tree: Tree) => void,
): Promise<Tree> {
  const { commonDir } = repository;
  await withRepositoryLock(repository, async ({ git }) => {
    discardUnfinished(commonDir, path);
    if (exists(path)) throw pathTaken(path);
    const args = [
      "worktree",
      "add",
      "-q",
      ...seed ? ["--no-checkout"] : [],
      "--lock",
      "--reason",
      UNFINISHED,
      "--",
      path,
      branch,
    ];
    const output = await git.attempt(args);
    if (output.code === 0) return;
    discardUnfinished(commonDir, path);
    const other = output.stderr.match(/is already (?:checked out|used by worktree) at (.*)/)?.[1];
    throw other ? branchTaken(branch, `it is checked out at ${other}`) : gitFailure(args, output);
  }, path);
  const tree = treeAt(commonDir, path)!;
  if (seed) {
    seed(tree);
    await checkOut(repository.git.in(path));
  }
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

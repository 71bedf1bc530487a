// Moves the target, with the checkout that has it.
import { findCheckout } from "../../git/checkout.ts";
import { exists, readText } from "../../system/files.ts";
import { realPath } from "../../system/path.ts";
import { adminFolders, type Tree } from "../../git/admin.ts";
import { unmarked } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { type Branch, readBranches } from "../clone/target.ts";
import { operationIn } from "../remove/unsavable.ts";
import {
  checkFiles,
  linesOf,
  type Move,
  moveCheckout,
  moveFailure,
  settleCheckout,
  targetDirty,
} from "./move_checkout.ts";

/** Git names the git dir for a bare repository, and for the checkout of a separate git dir. */
async function checkoutOf(
  { git, main, commonDir }: Repository,
  { checkout }: Branch,
): Promise<Tree | undefined> {
  const path = checkout && realPath(checkout) === commonDir ? main : checkout;
  const admin = path && path !== commonDir && exists(`${path}/.git`) && findCheckout(path)?.gitDir;
  const isBare = admin === commonDir &&
    await git.run(["rev-parse", "--is-bare-repository"]) === "true";
  return admin && !isBare ? { path, admin } : undefined;
}

/** The target's checkout, if it has one. Throws if git is half way through something there. */
async function restingCheckout(repository: Repository, target: Branch): Promise<Tree | undefined> {
  const { git, commonDir } = repository;
  const isRebased = [commonDir, ...adminFolders(commonDir)].some((admin) =>
    ["rebase-merge", "rebase-apply"].some((folder) =>
      readText(`${admin}/${folder}/head-name`)?.trim() === `refs/heads/${target.name}`
    )
  );
  if (isRebased) throw targetDirty(`${target.name} is being rebased`, "Finish or abort that");
  const tree = await checkoutOf(repository, target);
  if (!tree) return undefined;
  await settleCheckout(repository, tree);
  const operation = await operationIn(git, tree);
  if (operation) {
    throw targetDirty(`A ${operation} is under way in ${tree.path}`, "Finish or abort it");
  }
  return tree;
}

/** An earlier merge may have been killed as it moved the target, or may still be at it. */
export async function settleTarget(repository: Repository, target: Branch): Promise<void> {
  const tree = await checkoutOf(repository, target);
  if (tree) await settleCheckout(repository, tree);
}

function moveOf({ name, commit }: Branch, to: string): Move {
  return { ref: `refs/heads/${name}`, from: commit, to };
}

/** Throws if the target cannot take `result` just now. */
export async function checkWay(
  repository: Repository,
  target: Branch,
  result: string,
): Promise<void> {
  const tree = await restingCheckout(repository, target);
  if (tree) await checkFiles(repository, tree, moveOf(target, result));
}

/** As after `git merge`, its failure undoes nothing. */
async function runPostMerge({ git, note }: Repository, { path }: Tree): Promise<void> {
  const output = await unmarked(git.in(path)).attempt(
    ["hook", "run", "--ignore-missing", "post-merge", "--", "0"],
    { isSilenceLimit: true },
  );
  linesOf(output).forEach(note);
  if (output.code) note(`The merge has landed, but the post-merge hook exited with ${output.code}`);
}

/** Moves the target to `result`. Resolves to false if the target has moved since it was read. */
export async function land(repository: Repository, old: Branch, result: string): Promise<boolean> {
  const { git, note } = repository;
  const target = (await readBranches(git)).local.get(old.name);
  if (target?.commit !== old.commit) return false;
  const tree = await restingCheckout(repository, target);
  const move = moveOf(target, result);
  if (tree) {
    if (!await moveCheckout(repository, tree, move)) return false;
    await runPostMerge(repository, tree);
    return true;
  }
  const args = ["update-ref", "-m", "cleat merge", move.ref, result, move.from];
  const output = await unmarked(git).attempt(args, { detached: true, isSilenceLimit: true });
  if (output.code === 0) linesOf(output).forEach(note);
  else if (await git.commitOf(move.ref) === move.from) throw moveFailure(move, output);
  return output.code === 0;
}

// Moves the target by a fast-forward, with the checkout that has it.
import { findCheckout } from "../../base/checkout.ts";
import { Failure, tolerate } from "../../base/error.ts";
import { exists, fileInfo, readText } from "../../base/files.ts";
import { realPath } from "../../base/path.ts";
import { someOf } from "../../base/text.ts";
import { adminFolders, type Tree } from "../git/admin.ts";
import { withParents } from "../git/file_names.ts";
import { type Git, gitFailure } from "../git/git.ts";
import { unmarked } from "../git/locks.ts";
import type { Repository } from "../git/repository.ts";
import { type Branch, readBranches } from "../job/target.ts";
import { operationIn } from "../save/unsavable.ts";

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

/** The files with local changes that going from `from` to `to` would overwrite, ignored ones too. */
async function filesInTheWay(git: Git, from: string, to: string): Promise<string[]> {
  const names = ["-z", "--no-renames", "--name-only"];
  const [changed, added, status, unlike] = await Promise.all([
    git.list(["diff-tree", "-r", ...names, from, to]),
    git.list(["diff-tree", "-r", ...names, "--diff-filter=A", from, to]),
    git.list(["status", "--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules=all"]),
    git.list(["diff-index", "--cached", ...names, to, "--"]),
  ]);
  const [touched, pending] = [new Set(changed), new Set(unlike)];
  // What is staged just as `to` has it is no obstacle, as after a fast-forward that was killed.
  const edited = status.filter((line) => line[1] !== " " || pending.has(line.slice(3)))
    .map((line) => line.slice(3)).filter((file) => touched.has(file));
  const isOccupied = (path: string) => {
    const info = tolerate(() => {}, () => fileInfo(`${git.dir}/${path}`));
    return !!info && !info.isDirectory && (!touched.has(path) || added.includes(path));
  };
  const covered = added.filter((file) => pending.has(file)).flatMap(withParents).filter(isOccupied);
  return [...new Set([...edited, ...covered])];
}

function refuse(problem: string, fix: string): Failure {
  return new Failure("target_dirty", `${problem}, so nothing was changed`, { fix });
}

function inTheWay({ path }: Tree, files: string[]): Failure {
  return refuse(
    `Local changes in ${path} are in the way: ${someOf(files)}`,
    "Commit, stash or move them",
  );
}

/** Throws if the target cannot take `result` just now. */
export async function checkWay(
  repository: Repository,
  target: Branch,
  result: string,
): Promise<void> {
  const { git, commonDir } = repository;
  const isRebased = [commonDir, ...adminFolders(commonDir)].some((admin) =>
    ["rebase-merge", "rebase-apply"].some((folder) =>
      readText(`${admin}/${folder}/head-name`)?.trim() === `refs/heads/${target.name}`
    )
  );
  if (isRebased) throw refuse(`${target.name} is being rebased`, "Finish or abort that");
  const tree = await checkoutOf(repository, target);
  if (!tree) return;
  const operation = await operationIn(git, tree);
  if (operation) throw refuse(`A ${operation} is under way in ${tree.path}`, "Finish or abort it");
  const files = await filesInTheWay(git.in(tree.path), target.commit, result);
  if (files.length) throw inTheWay(tree, files);
}

/** Resolves to false if the target has moved since it was read. */
export async function land(repository: Repository, old: Branch, result: string): Promise<boolean> {
  const look = async () => (await readBranches(repository.git)).local.get(old.name);
  const target = await look();
  if (target?.commit !== old.commit) return false;
  await checkWay(repository, target, result);
  const tree = await checkoutOf(repository, target);
  const ref = `refs/heads/${target.name}`;
  const flags = ["--no-overwrite-ignore", "--no-autostash", "--no-squash", "--commit"];
  const args = tree
    ? ["merge", "-q", "--ff-only", ...flags, result]
    : ["update-ref", "-m", "cleat merge", ref, result, target.commit];
  // It outlives a killed cleat, so that the user's checkout is never left half way.
  const output = await unmarked(tree ? repository.git.in(tree.path) : repository.git)
    .with("submodule.recurse=false")
    .attempt(args, {
      detached: true,
      env: { GIT_REFLOG_ACTION: "cleat merge" },
      isSilenceLimit: true,
    });
  const now = (await look())?.commit;
  if (now && await repository.git.isAncestor(result, now)) return true;
  if (now !== old.commit) return false;
  if (!/would be overwritten|would lose untracked/.test(output.stderr)) {
    throw gitFailure(args, output);
  }
  throw inTheWay(tree!, output.stderr.match(/(?<=^\t).*/gm) ?? []);
}

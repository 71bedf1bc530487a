// What a tree must not hold when it is removed, since no ref could bring it back.
import { lockReason, type Tree } from "../../git/admin.ts";
import { withParents } from "../../git/file_names.ts";
import type { Git } from "../../git/git.ts";
import { contentsOf, walk, type Walked } from "../../system/disk.ts";
import { Failure } from "../../system/error.ts";
import { exists, fileInfo, listDir } from "../../system/files.ts";
import { basename, isInside } from "../../system/path.ts";
import { isSamePath } from "../../system/platform.ts";
import { someOf } from "../../system/text.ts";
import { innerTree, moduleDirs } from "../tree/inner.ts";
import { cannotSave, checkTop, readIndexEntries, type Submodule } from "../tree/snapshot.ts";
import { listIgnored } from "./ignored.ts";

const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  sequencer: "cherry-pick or revert",
  BISECT_LOG: "bisect",
};

/** With reftable these are no files. */
const OPERATION_REFS = { CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };

/** The git command that has stopped half way in a tree, if any. */
export async function operationIn(main: Git, tree: Tree): Promise<string | undefined> {
  const input = Object.keys(OPERATION_REFS).join("\n");
  const types = await main.at(tree).lines(["cat-file", "--batch-check=%(objecttype)"], { input });
  return Object.values(OPERATION_REFS)[types.indexOf("commit")] ??
    Object.entries(OPERATIONS).find(([file]) => exists(`${tree.admin}/${file}`))?.[1];
}

/** Every folder of a tree, but for git's own. */
export function foldersIn({ path: top }: Tree): Generator<Walked> {
  return walk(top, (path) => path === ".git" || path.endsWith("/.git"));
}

/** The folders of a tree that hold a `.git`, and are none of its submodules. */
export function clonesIn(tree: Tree, submodules: Submodule[]): string[] {
  return foldersIn(tree)
    .filter(({ folder, entries }) => folder && entries?.some(({ name }) => name === ".git"))
    .map(({ folder }) => folder)
    .filter((folder) => !submodules.some(({ path }) => isSamePath(path, folder)))
    .toArray();
}

export function holdsRepository(tree: Pick<Tree, "path">, folder: string): Failure {
  return cannotSave(tree, `${folder} is a repository of its own`, "Move it away or delete it");
}

/** The submodules below `prefix` that are checked out. Refuses one with work that no remote has. */
async function checkSubmodules(git: Git, tree: Tree, prefix = ""): Promise<Submodule[]> {
  const found: Submodule[] = [];
  const entries = await readIndexEntries(git);
  if (entries.some(({ isConflict }) => isConflict)) {
    throw cannotSave(tree, "it has conflicts", "Resolve them");
  }
  for (const { file } of entries.filter(({ isSubmodule }) => isSubmodule)) {
    const [path, dir] = [prefix + file, `${git.dir}/${file}`];
    if (!file.isWellFormed()) {
      throw cannotSave(tree, `the name of the submodule ${dir} is not UTF-8`, "Rename it");
    }
    if (!fileInfo(dir)?.isDirectory || !contentsOf(dir).length) continue;
    if (!exists(`${dir}/.git`)) {
      throw cannotSave(
        tree,
        `${dir} holds ${someOf(contentsOf(dir))}, but is a submodule that was never set up`,
        "Move them away",
      );
    }
    const inner = git.in(dir);
    const [changes, unpushed, commit] = await Promise.all([
      inner.run(["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"]),
      inner.run(["rev-list", "-1", "HEAD", "--all", "--not", "--remotes", "--tags"]),
      inner.run(["rev-parse", "HEAD"]),
    ]);
    if (changes) throw cannotSave(tree, `the submodule ${dir} has changes`, "Commit and push them");
    if (unpushed && await inner.commitOf("refs/stash")) {
      throw cannotSave(tree, `the submodule ${dir} has a stash`, "Commit and push it, or drop it");
    }
    if (unpushed) {
      throw cannotSave(tree, `the submodule ${dir} has commits that no remote has`, "Push them");
    }
    found.push({ path, commit }, ...await checkSubmodules(inner, tree, `${path}/`));
  }
  return found;
}

/** Refuses a tree that holds something which no ref can. Resolves to its submodules. */
export async function checkSavable(
  main: Git,
  tree: Tree,
): Promise<Submodule[]> {
  const lock = lockReason(tree);
  if (lock !== undefined) {
    throw new Failure("locked", `${tree.path} is locked${lock && ` (${lock})`}`, {
      fix: "Run `git worktree unlock` first",
    });
  }
  await checkTop(main, tree);
  const operation = await operationIn(main, tree);
  if (operation) throw cannotSave(tree, `a ${operation} is under way`, "Finish or abort it");
  const host = moduleDirs(tree.admin).find((module) => listDir(`${module}/worktrees`).length);
  if (host) {
    throw cannotSave(tree, `the submodule ${basename(host)} has worktrees`, "Remove them first");
  }
  const submodules = await checkSubmodules(main.at(tree), tree);
  const clones = clonesIn(tree, submodules);
  const ignored = clones.length ? await listIgnored(main, tree, submodules) : [];
  // The trash holds an ignored clone whole, but a move cuts a linked worktree from its repository.
  const stranger = clones.find((folder) => {
    const { admin } = innerTree(tree, folder);
    return !withParents(folder).some((path) =>
      ignored.some((each) => isSamePath(each, `${path}/`))
    ) ||
      !isInside(admin, tree.path) || listDir(`${admin}/worktrees`).length > 0;
  });
  if (stranger) throw holdsRepository(tree, `${tree.path}/${stranger}`);
  return submodules;
}

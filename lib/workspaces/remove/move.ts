// The renames into the trash and out of it.
//
// The admin folder goes in first and comes out last. So git never sees a worktree whose folder is
// missing, which `git worktree prune` would delete, and `moveBack` can finish any half of a move.
import { Failure, ifReadable } from "../../system/error.ts";
import { discardUnfinished, type Tree, treeAt } from "../../git/admin.ts";
import { namesakeOf, treesFolder } from "../../git/tree_paths.ts";
import {
  exists,
  fileInfo,
  isInUse,
  readText,
  remove,
  rename,
  syncDir,
  writeAtomic,
} from "../../system/files.ts";
import { basename, dirname, resolve } from "../../system/path.ts";
import { keyOfWorkspace, refs, trashIn } from "../clone/layout.ts";
import { withRepositoryLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { relinkSubmodules } from "../tree/inner.ts";
import { pathTaken } from "../tree/tree.ts";
import { keptFolder } from "../tree/kept.ts";
import { dropEntry, homeOf, type RemovalRecord, trashedTree } from "./record.ts";

/** A shell that is left inside the trash must not commit to a later workspace of the same name. */
const DEAD_LINK = "gitdir: this worktree was removed by cleat\n";

/** In place, which leaves the times of the folder alone. After a kill it is written again. */
function writeGitFile(folder: string, text: string): void {
  Deno.writeTextFileSync(`${folder}/.git`, text);
}

export function cutLink({ path }: Tree): void {
  writeGitFile(path, DEAD_LINK);
}

function syncParents(...paths: string[]): void {
  for (const path of paths) syncDir(dirname(path));
}

export function moveToTrash(
  repository: Repository,
  entry: RemovalRecord,
  tree: Tree,
): Promise<void> {
  const trashed = trashedTree(repository, entry);
  return withRepositoryLock(repository, () => {
    Deno.mkdirSync(dirname(trashed.path), { recursive: true, mode: 0o700 });
    rename(tree.admin, trashed.admin);
    try {
      rename(tree.path, trashed.path);
    } catch (error) {
      if (!isInUse(error)) throw error;
      throw new Failure("unwritable", `Cannot move ${tree.path}: the folder is in use`, {
        fix: `Take each shell out of it, as with \`cd "${repository.main}"\`, ` +
          "and close the programs that have its files open",
        cause: error,
      });
    }
    syncParents(trashed.admin, trashed.path);
  });
}

/** The admin folder's old place, unless another worktree has taken that. */
function freeAdmin({ commonDir }: Repository, { adminName }: RemovalRecord): string {
  for (let n = 0;; n++) {
    const admin = `${commonDir}/worktrees/${adminName}${n || ""}`;
    if (!exists(admin)) return admin;
  }
}

/** Makes the `.git` files of the tree and its submodules lead to the admin folder. */
function relink(tree: Tree, entry: RemovalRecord): void {
  const folder = tree.path;
  const leadsThere =
    resolve(tree.path, entry.gitFile.replace(/^gitdir: /, "").trimEnd()) === tree.admin;
  writeGitFile(folder, leadsThere ? entry.gitFile : `gitdir: ${tree.admin}\n`);
  for (const { path } of entry.submodules) {
    const file = `${folder}/${path}/.git`;
    const text = fileInfo(file)?.isFile ? readText(file)! : "";
    const relinked = text.replace(
      /(?<=\/worktrees\/)[^/]+(?=\/modules\/)/,
      () => basename(tree.admin),
    );
    if (relinked !== text) writeAtomic(file, relinked, { mode: fileInfo(file)!.mode! & 0o777 });
  }
}

/** Refuses anything at `path` but an empty folder, which goes. */
export function clearPlace(path: string): void {
  ifReadable(() => fileInfo(path)?.isDirectory && remove(path));
  if (exists(path)) throw pathTaken(path);
}

/** Puts back whatever of an entry is in the trash, and drops the entry. */
export async function moveBack(repository: Repository, entry: RemovalRecord): Promise<void> {
  const trashed = trashedTree(repository, entry);
  const path = homeOf(repository, entry);
  await withRepositoryLock(repository, () => {
    if (!exists(trashed.admin)) return;
    const tree = { path, admin: freeAdmin(repository, entry) };
    if (exists(trashed.path)) {
      discardUnfinished(repository.commonDir, path);
      clearPlace(path);
      Deno.mkdirSync(dirname(path), { recursive: true });
      rename(trashed.path, path);
    }
    if (exists(path)) relink(tree, entry);
    const link = readText(`${trashed.admin}/gitdir`)?.trimEnd() ?? "";
    if (resolve(tree.admin, link) !== `${path}/.git`) {
      writeAtomic(`${trashed.admin}/gitdir`, `${path}/.git\n`, { mode: 0o644 });
    }
    Deno.mkdirSync(dirname(tree.admin), { recursive: true });
    rename(trashed.admin, tree.admin);
    syncParents(tree.admin, path);
  });
  const back = entry.submodules.length && treeAt(repository.commonDir, path);
  if (back) await relinkSubmodules(repository.git, back);
  await repository.git.updateRefs(`delete ${refs.moving(keyOfWorkspace(entry.identity))}`);
  dropEntry(repository, entry);
  // The tree has them again, and an edit there would change these too.
  remove(keptFolder(repository, entry.id), { recursive: true });
  await tidy(repository, path);
}

/** Deletes the folders around a workspace and its trash once they are empty. */
export function tidy(repository: Repository, path: string): Promise<void> {
  return withRepositoryLock(repository, () => {
    const top = dirname(dirname(path));
    // A link to another disk is the user's, and so is the folder that it leads to.
    const isLinked = !namesakeOf(top) ||
      ifReadable(() => fileInfo(treesFolder(repository.main)))?.isSymlink;
    for (const folder of [dirname(path), trashIn(top), ...isLinked ? [] : [top]]) {
      ifReadable(() => fileInfo(folder)?.isDirectory && remove(folder));
    }
  });
}

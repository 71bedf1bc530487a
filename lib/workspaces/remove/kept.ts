// Files that are kept for good outside git's objects, in a folder for each removal: small ignored
// ones, and beside them the exact copies of files that a ref would bring back otherwise, uncommitted
// LFS content, and the admin folder's own files. A checkpoint has such a folder for its LFS content.
import { isSameFile } from "../../system/disk.ts";
import { exists, remove, syncDir, syncFile, thenClose } from "../../system/files.ts";
import { dirname } from "../../system/path.ts";
import { fileTraits } from "../../system/platform.ts";
import { someOf } from "../../system/text.ts";
import type { Tree } from "../../git/admin.ts";
import type { Repository } from "../clone/repository.ts";
import { SETTINGS } from "../tree/admin_files.ts";
import { isWithin } from "./ignored.ts";
import { copyPlain, filesBelow, noteCopied } from "../tree/private_files.ts";
import { readIndexEntries } from "../tree/snapshot.ts";

export function keptRoot({ commonDir }: Repository): string {
  return `${commonDir}/cleat/kept`;
}

export function keptFolder(repository: Repository, id: string): string {
  return `${keptRoot(repository)}/${id}`;
}

export function exactFolder(repository: Repository, id: string): string {
  return `${keptFolder(repository, id)}.exact`;
}

export function lfsFolder(repository: Repository, id: string): string {
  return `${keptFolder(repository, id)}.lfs`;
}

export function keptAdminFolder(repository: Repository, id: string): string {
  return `${keptFolder(repository, id)}.admin`;
}

/** Those of a removal's folders that exist. */
export function keptFolders(repository: Repository, id: string): string[] {
  return [keptFolder, exactFolder, lfsFolder, keptAdminFolder].map((of) => of(repository, id))
    .filter((path) => exists(path));
}

/** The removal or the checkpoint that a folder in `keptRoot` belongs to. */
export function ownerOfKept(name: string): string {
  return name.replace(/\.(exact|lfs|admin)$/, "");
}

/** Gives files that nobody edits a second name, on the disk for good. */
export function keepFiles(tree: Pick<Tree, "path">, files: string[], folder: string): void {
  if (!files.length) return;
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const copies: string[] = [];
  for (const file of files) {
    const [source, target] = [`${tree.path}/${file}`, `${folder}/${file}`];
    Deno.mkdirSync(dirname(target), { recursive: true });
    remove(target);
    try {
      // A link needs no room, on a disk that may be full.
      Deno.linkSync(source, target);
    } catch {
      // The git dir is on another disk.
    }
    if (exists(target)) continue;
    Deno.copyFileSync(source, target);
    copies.push(target);
  }
  if (!fileTraits().syncsFolders) return;
  for (const path of copies) thenClose(Deno.openSync(path), syncFile);
  for (
    const dir of new Set([
      dirname(folder),
      ...files.map((file) => dirname(`${folder}/${file}`)),
    ])
  ) syncDir(dir);
}

/**
 * Puts kept ignored files back, and resolves to whether all are. Only a plain copy of the main
 * checkout's file is overwritten.
 */
export async function restoreKept(
  repository: Repository,
  tree: Tree,
  id: string,
): Promise<boolean> {
  const folder = keptFolder(repository, id);
  const all = filesBelow(folder);
  if (!all.length) return true;
  // Git refuses to clone a submodule into a folder that holds anything.
  const absent = (await readIndexEntries(repository.git.at(tree)))
    .filter(({ isSubmodule, file }) => isSubmodule && !exists(`${tree.path}/${file}/.git`))
    .map(({ file }) => file);
  const waiting = all.filter((file) => isWithin(file, absent));
  if (waiting.length) {
    repository.note(
      `Run \`git submodule update --init --recursive\`, then copy ${
        someOf(waiting)
      } from ${folder}`,
    );
  }
  const files = all.filter((file) => !isWithin(file, absent));
  noteCopied(tree, files);
  for (const file of files) {
    const target = `${tree.path}/${file}`;
    if (!exists(target) || isSameFile(target, `${repository.main}/${file}`)) {
      copyPlain(folder, tree.path, file);
    } else if (!isSameFile(target, `${folder}/${file}`)) {
      repository.note(`Left ${file} as it is. The kept one is in ${folder}`);
    }
  }
  return all.every((file) => isSameFile(`${tree.path}/${file}`, `${folder}/${file}`));
}

/** Lays the exact copies over a tree that git has just filled, or else says where they are and returns false. */
export function restoreExact(
  repository: Repository,
  tree: Tree,
  id: string,
  mayOverwrite: boolean,
): boolean {
  const folder = exactFolder(repository, id);
  const left = filesBelow(folder).filter((file) => {
    if (!mayOverwrite) return !isSameFile(`${tree.path}/${file}`, `${folder}/${file}`);
    remove(`${tree.path}/${file}`);
    return !copyPlain(folder, tree.path, file);
  });
  if (left.length) repository.note(`The exact bytes of ${someOf(left)} are in ${folder}`);
  return !left.length;
}

/** Puts back the admin folder's own files, and overwrites none. Returns those that are left out. */
export function restoreAdminFiles(repository: Repository, { admin }: Tree, id: string): string[] {
  const folder = keptAdminFolder(repository, id);
  return filesBelow(folder).filter((file) => {
    if (exists(`${admin}/${file}`)) return !isSameFile(`${admin}/${file}`, `${folder}/${file}`);
    if (SETTINGS.includes(file) || isWithin(file, ["modules"])) return true;
    return !copyPlain(folder, admin, file);
  });
}

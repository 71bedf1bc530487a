// Puts back the files that a removal has kept outside git's objects (`../tree/kept.ts`).
import { isSameFile } from "../../system/disk.ts";
import { exists, remove } from "../../system/files.ts";
import { someOf } from "../../system/text.ts";
import type { Tree } from "../../git/admin.ts";
import type { Repository } from "../clone/repository.ts";
import { SETTINGS } from "../tree/admin_files.ts";
import { isWithin } from "./ignored.ts";
import { exactFolder, keptAdminFolder, keptFolder } from "../tree/kept.ts";
import { copyPlain, filesBelow, noteCopied } from "../tree/private_files.ts";
import { readIndexEntries } from "../tree/snapshot.ts";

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

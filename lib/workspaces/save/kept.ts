// Files that are kept for good outside git's objects, in a folder for each removal: small ignored
// ones, and beside them the exact copies of files that a ref would bring back otherwise.
import { isSameFile, walk } from "../../base/disk.ts";
import { exists, remove, syncDir, thenClose } from "../../base/files.ts";
import { dirname } from "../../base/path.ts";
import { fileTraits } from "../../base/platform.ts";
import { someOf } from "../../base/text.ts";
import type { Tree } from "../git/admin.ts";
import type { Repository } from "../git/repository.ts";
import { copyPlain, noteCopied } from "./private_files.ts";

const EXACT_SUFFIX = ".exact";

export function keptRoot({ commonDir }: Repository): string {
  return `${commonDir}/cleat/kept`;
}

export function keptFolder(repository: Repository, id: string): string {
  return `${keptRoot(repository)}/${id}`;
}

export function exactFolder(repository: Repository, id: string): string {
  return keptFolder(repository, id) + EXACT_SUFFIX;
}

/** The removal that a folder in `keptRoot` belongs to. */
export function ownerOfKept(name: string): string {
  return name.endsWith(EXACT_SUFFIX) ? name.slice(0, -EXACT_SUFFIX.length) : name;
}

/** Copies files out of a tree, onto the disk. With `mayLink` the tree is about to be deleted. */
export function keepFiles(tree: Tree, files: string[], folder: string, mayLink = false): void {
  if (!files.length) return;
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const copies: string[] = [];
  for (const file of files) {
    const [source, target] = [`${tree.path}/${file}`, `${folder}/${file}`];
    Deno.mkdirSync(dirname(target), { recursive: true });
    remove(target);
    try {
      // A link needs no room, on a disk that may be full.
      if (mayLink) Deno.linkSync(source, target);
    } catch {
      // The git dir is on another disk.
    }
    if (exists(target)) continue;
    Deno.copyFileSync(source, target);
    copies.push(target);
  }
  if (!fileTraits(Deno.build.os).syncsFolders) return;
  for (const path of copies) thenClose(Deno.openSync(path), (file) => file.syncSync());
  for (
    const dir of new Set([
      dirname(folder),
      ...files.map((file) => dirname(`${folder}/${file}`)),
    ])
  ) syncDir(dir);
}

function filesBelow(top: string): string[] {
  return [...walk(top)].flatMap(({ folder, entries = [] }) =>
    entries.filter(({ isFile }) => isFile).map(({ name }) => folder ? `${folder}/${name}` : name)
  );
}

/** Puts kept ignored files back. Only a plain copy of the main checkout's file is overwritten. */
export function restoreKept(repository: Repository, tree: Tree, id: string): void {
  const folder = keptFolder(repository, id);
  const files = filesBelow(folder);
  noteCopied(tree, files);
  for (const file of files) {
    const target = `${tree.path}/${file}`;
    if (!exists(target) || isSameFile(target, `${repository.main}/${file}`)) {
      copyPlain(folder, tree.path, file);
    } else if (!isSameFile(target, `${folder}/${file}`)) {
      repository.note(`Left ${file} as it is. The kept one is in ${folder}`);
    }
  }
}

/** Lays the exact copies over a tree that git has just filled, or else says where they are. */
export function restoreExact(
  repository: Repository,
  tree: Tree,
  id: string,
  mayOverwrite: boolean,
): void {
  const folder = exactFolder(repository, id);
  const left = filesBelow(folder).filter((file) => {
    if (!mayOverwrite) return !isSameFile(`${tree.path}/${file}`, `${folder}/${file}`);
    remove(`${tree.path}/${file}`);
    return !copyPlain(folder, tree.path, file);
  });
  if (left.length) repository.note(`The exact bytes of ${someOf(left)} are in ${folder}`);
}

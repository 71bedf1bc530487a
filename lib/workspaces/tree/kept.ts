// Files that are kept for good outside git's objects, in a folder for each removal: small ignored
// ones, and beside them the exact copies of files that a ref would bring back otherwise, and the
// admin folder's own files. A snapshot has such a folder for its LFS content (`kept_lfs.ts`).
import { exists, remove, rename, syncDir, syncFile, thenClose } from "../../system/files.ts";
import { dirname } from "../../system/path.ts";
import { fileTraits } from "../../system/platform.ts";
import type { Tree } from "../../git/admin.ts";
import type { Repository } from "../clone/repository.ts";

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
  return [keptFolder, exactFolder, keptAdminFolder].map((of) => of(repository, id))
    .filter((path) => exists(path));
}

/** The id of the removal or the snapshot that a folder in `keptRoot` belongs to. */
export function ownerOfKept(name: string): string {
  return name.replace(/\.(exact|lfs|admin)$/, "");
}

/** Gives files that nobody edits a second name, on the disk for good. */
export function keepFiles(tree: Pick<Tree, "path">, files: string[], folder: string): void {
  if (!files.length) return;
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { syncsFolders } = fileTraits();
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
    // What has its final name is taken to be whole, also after a kill.
    const part = `${folder}.part`;
    remove(part);
    Deno.copyFileSync(source, part);
    if (syncsFolders) thenClose(Deno.openSync(part), syncFile);
    rename(part, target);
  }
  if (!syncsFolders) return;
  for (
    const dir of new Set([
      dirname(folder),
      ...files.map((file) => dirname(`${folder}/${file}`)),
    ])
  ) syncDir(dir);
}

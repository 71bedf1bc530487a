// A ref has only the pointer of an LFS file, and `git lfs prune` deletes what only the trash or
// cleat's refs point to. So the objects of uncommitted work get a second name outside LFS's store.
import { exists } from "../../system/files.ts";
import { resolve } from "../../system/path.ts";
import type { Repository } from "../clone/repository.ts";
import { filesBelow } from "../tree/private_files.ts";
import type { Contents } from "../tree/snapshot.ts";
import { keepFiles, lfsFolder } from "./kept.ts";

const MAX_POINTER_BYTES = 1024;

/** Files in LFS's store, which is at `path`. */
export interface LfsObjects {
  path: string;
  files: string[];
}

async function storeOf({ git, commonDir }: Repository): Promise<string> {
  return resolve(commonDir, await git.ask(["config", "lfs.storage"]) || "lfs", "objects");
}

export async function uncommittedLfs(
  repository: Repository,
  { head, indexTree, workTree }: Contents,
): Promise<LfsObjects> {
  const { git } = repository;
  const path = await storeOf(repository);
  if (!exists(path)) return { path, files: [] };
  const flags = ["--objects", "--no-object-names", `--filter=blob:limit=${MAX_POINTER_BYTES}`];
  const small = await git.lines(["rev-list", ...flags, indexTree, workTree, `^${head}^{tree}`]);
  const input = small.map((id) => `${id}\n`).join("");
  const texts = await git.run(["cat-file", "--batch"], { input });
  const files = texts.matchAll(/^oid sha256:((\w\w)(\w\w)\w{60})$/gm)
    .map(([, id, first, second]) => `${first}/${second}/${id}`)
    .filter((file) => exists(`${path}/${file}`));
  return { path, files: [...new Set(files)].sort() };
}

export function keepLfs(repository: Repository, objects: LfsObjects, id: string): void {
  keepFiles(objects, objects.files, lfsFolder(repository, id));
}

/** Gives LFS's store what it has lost of the kept objects. */
export async function restoreLfs(repository: Repository, id: string): Promise<void> {
  const path = lfsFolder(repository, id);
  if (!exists(path)) return;
  const store = await storeOf(repository);
  keepFiles({ path }, filesBelow(path).filter((file) => !exists(`${store}/${file}`)), store);
}

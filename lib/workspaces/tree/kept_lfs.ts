// A ref has only the pointer of an LFS file, and `git lfs prune` deletes what only the trash or
// cleat's refs point to. So the objects of a snapshot's uncommitted work get a second name outside
// LFS's store, in a folder that is named after the snapshot.
import { reasonIn } from "../../git/git.ts";
import { exists, listDir } from "../../system/files.ts";
import { resolve } from "../../system/path.ts";
import type { Repository } from "../clone/repository.ts";
import { keepFiles, keptRoot, lfsFolder } from "./kept.ts";
import { filesBelow } from "./private_files.ts";
import type { Snapshot } from "./snapshot.ts";

const MAX_POINTER_BYTES = 1024;

async function storeOf({ git, commonDir }: Repository): Promise<string> {
  return resolve(commonDir, await git.ask(["config", "lfs.storage"]) || "lfs", "objects");
}

export async function keepLfs(
  repository: Repository,
  { id, head, indexTree, workTree }: Omit<Snapshot, "kept">,
): Promise<void> {
  const { git } = repository;
  const [root, folder] = [keptRoot(repository), lfsFolder(repository, id)];
  // After a prune, only an earlier snapshot's folder has what was staged.
  const sources = [
    ...listDir(root, ".lfs").map((name) => `${root}/${name}`),
    await storeOf(repository),
  ].filter((path) => exists(path));
  if (!sources.length) return;
  const flags = ["--objects", "--no-object-names", `--filter=blob:limit=${MAX_POINTER_BYTES}`];
  const small = await git.lines(["rev-list", ...flags, indexTree, workTree, `^${head}^{tree}`]);
  const input = small.map((blob) => `${blob}\n`).join("");
  const texts = await git.run(["cat-file", "--batch"], { input });
  const wanted = texts.matchAll(/^oid sha256:((\w\w)(\w\w)\w{60})$/gm)
    .map(([, hash, first, second]) => `${first}/${second}/${hash}`)
    .filter((file) => !exists(`${folder}/${file}`));
  const sourceOf = (file: string) => sources.find((path) => exists(`${path}/${file}`));
  for (const [path, files] of Map.groupBy(new Set(wanted), sourceOf)) {
    if (path) keepFiles({ path }, files, folder);
  }
}

/** Gives LFS what it has lost of a snapshot's objects. Its store may lie where cleat cannot write. */
export async function restoreLfs(repository: Repository, snapshot: string): Promise<void> {
  const folder = lfsFolder(repository, snapshot);
  if (!exists(folder)) return;
  const store = await storeOf(repository);
  for (const file of filesBelow(folder).filter((file) => !exists(`${store}/${file}`))) {
    const { readable } = await Deno.open(`${folder}/${file}`);
    const { code, stderr } = await repository.git.attempt(["lfs", "clean"], { input: readable });
    if (code === 0) continue;
    return repository.note(`Its LFS content stays in ${folder}, as git says: ${reasonIn(stderr)}`);
  }
}

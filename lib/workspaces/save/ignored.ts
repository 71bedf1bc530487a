// What becomes of a removed tree's ignored files: deleted at once, kept for good, or left to expire.
import { isSameFile } from "../../base/disk.ts";
import { tolerate } from "../../base/error.ts";
import { innerTree } from "./inner.ts";
import { exists, fileInfo } from "../../base/files.ts";
import type { Tree } from "../git/admin.ts";
import { withParents } from "../git/file_names.ts";
import type { Git } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { copiedFiles, includedIn, isCheckout } from "./private_files.ts";
import type { Submodule } from "./unsavable.ts";

/** An ignored file over this size is taken for build output, and so is a folder's included part. */
const MAX_KEPT_BYTES = 1024 * 1024;

/** The ignored files. A folder that is ignored as a whole comes as one entry, with a `/` at its end. */
async function ignoredIn(main: Git, tree: Tree): Promise<string[]> {
  const status = await main.at(tree).list([
    // A submodule's own setting still names the folder where it was.
    `--work-tree=${tree.path}`,
    "status",
    "--porcelain",
    "-z",
    "--ignored=matching",
    "-uall",
    "--no-renames",
    "--ignore-submodules=all",
  ]);
  return status.filter((entry) => entry.startsWith("!! ")).map((entry) => entry.slice(3));
}

/** The same, with what the checked-out submodules ignore. */
export async function listIgnored(
  main: Git,
  tree: Tree,
  submodules: Submodule[],
): Promise<string[]> {
  const lists = [await ignoredIn(main, tree)];
  for (const { path } of submodules) {
    const inner = innerTree(tree, path);
    if (exists(inner.path)) {
      lists.push((await ignoredIn(main, inner)).map((file) => `${path}/${file}`));
    }
  }
  return lists.flat();
}

export function isWithin(file: string, folders: string[]): boolean {
  return folders.some((folder) => file.startsWith(`${folder}/`));
}

/** Of the folders that look like a tool's own, those in which git ignores everything. */
export async function rebuildable(
  main: Git,
  tree: Tree,
  caches: string[],
  submodules: Submodule[],
): Promise<string[]> {
  const own = caches.filter((folder) =>
    !isWithin(`${folder}/`, submodules.map(({ path }) => path))
  );
  if (!own.length) return [];
  const seen = await main.at(tree).list([
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  ]);
  const inUse = new Set(seen.flatMap(withParents));
  return own.filter((folder) => !inUse.has(folder)).sort();
}

/** The ignored files that are kept for good: the small ones that differ from the main checkout's. */
export async function smallIgnored(
  { git, main }: Repository,
  tree: Tree,
  ignored: string[],
  deleted: string[],
): Promise<string[]> {
  const sizeOf = (file: string) =>
    tolerate(() => {}, () => fileInfo(`${tree.path}/${file}`))?.size ?? 0;
  const isOwn = (file: string) =>
    !file.isWellFormed() ||
    (tolerate(() => {}, () => fileInfo(`${tree.path}/${file}`))?.isFile &&
      sizeOf(file) <= MAX_KEPT_BYTES &&
      !isSameFile(`${tree.path}/${file}`, `${main}/${file}`));
  const folders = new Set(
    ignored.filter((entry) => entry.endsWith("/")).map((entry) => entry.slice(0, -1)),
  );
  const named = [
    ...ignored.filter((entry) => !entry.endsWith("/")),
    ...copiedFiles(tree),
    ...folders.size ? await includedIn(git.at(tree), main, tree.path) : [],
  ];
  const own = [...new Set(named)].filter((file) => !isWithin(file, deleted) && isOwn(file));
  const groups = Map.groupBy(
    own,
    (file) => withParents(file).find((path) => folders.has(path)) ?? file,
  );
  // Each file takes a block of the disk, however short it is.
  const total = (files: string[]) =>
    files.reduce((sum, file) => sum + Math.max(4096, sizeOf(file)), 0);
  return [...groups.values()].filter((files) => total(files) <= MAX_KEPT_BYTES).flat();
}

/** Of the ignored files that are not kept, those that a new tree would not get from the main checkout. */
export async function lostIgnored(
  { git, main }: Repository,
  tree: Tree,
  ignored: string[],
  kept: string[],
): Promise<string[]> {
  const spared = new Set(kept);
  const rest = ignored.filter((file) => !spared.has(file));
  const copies = new Set(
    rest.filter((file) => isSameFile(`${tree.path}/${file}`, `${main}/${file}`)),
  );
  const included = new Set(copies.size && await isCheckout(git) ? await includedIn(git, main) : []);
  return rest.filter((file) => !(copies.has(file) && included.has(file)));
}

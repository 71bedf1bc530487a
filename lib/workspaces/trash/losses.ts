// What an entry's expiry would take, and what forbids it. Looking needs no lock and no room on the disk.
import { exists } from "../../base/files.ts";
import type { Repository } from "../git/repository.ts";
import { ownAdminFiles } from "../save/admin_files.ts";
import { listIgnored, lostIgnored, smallIgnored } from "../save/ignored.ts";
import { innerWork } from "../save/inner.ts";
import { surveyFolders } from "../save/unsavable.ts";
import { type Entry, leftBehindAt, trashedTree, whereabouts } from "./entry.ts";

/** The work in an entry that neither a ref nor a kept file can hold. */
export async function heldWork(repository: Repository, entry: Entry): Promise<string | undefined> {
  if (leftBehindAt(repository, entry)) return whereabouts(repository, entry);
  const tree = trashedTree(repository, entry);
  const { unkeepable } = ownAdminFiles(repository, tree);
  if (unkeepable) return `${tree.admin}/${unkeepable} is not git's, and cannot be copied`;
  const submodules = entry.submodules.map(({ path }) => path);
  const clones = surveyFolders(tree.path).repositories.filter((path) => !submodules.includes(path));
  return await innerWork(repository.git, tree, submodules, clones);
}

/** Its ignored files: those that expiry keeps, and those that go. With `keepsNothing` all go. */
export async function sortIgnored(
  repository: Repository,
  entry: Entry,
  keepsNothing = false,
): Promise<{ kept: string[]; lost: string[] }> {
  const tree = trashedTree(repository, entry);
  if (!exists(tree.path) || !exists(tree.admin)) return { kept: [], lost: [] };
  const ignored = await listIgnored(repository.git, tree, entry.submodules);
  const kept = keepsNothing ? [] : await smallIgnored(repository, tree, ignored, entry.deleted);
  return { kept, lost: await lostIgnored(repository, tree, ignored, kept) };
}

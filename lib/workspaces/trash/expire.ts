// Expiry takes only ignored files and what a ref can reproduce. It looks at the tree once more first,
// since a process that was left inside may have written to it.
import { isSameFile, removeAll, unseal, walk } from "../../base/disk.ts";
import { asFailure, Failure, messageOf } from "../../base/error.ts";
import { exists, fileInfo, readText } from "../../base/files.ts";
import { basename, dirname } from "../../base/path.ts";
import { someOf } from "../../base/text.ts";
import type { Tree } from "../git/admin.ts";
import type { Repository } from "../git/repository.ts";
import { slotOf } from "../layout.ts";
import { listIgnored, smallIgnored } from "../save/ignored.ts";
import { inexactFiles } from "../save/inexact.ts";
import { exactFolder, keepFiles, keptFolder } from "../save/kept.ts";
import { saveCommit, setCheckpoint } from "../save/saved_refs.ts";
import {
  contentsAt,
  isSameContents,
  readContents,
  readSnapshot,
  writeSnapshot,
} from "../save/snapshot.ts";
import { surveyFolders } from "../save/unsavable.ts";
import { dropEntry, type Entry, homeOf, trashedTree, writeEntry } from "./entry.ts";
import { tidy } from "./move.ts";
import { latestRemoval } from "./settle.ts";

/** The git dirs in a `modules` folder, at any depth. */
function moduleDirs(admin: string): string[] {
  const top = `${admin}/modules`;
  const isInner = (folder: string) =>
    !folder.endsWith("/modules") && exists(`${top}/${dirname(folder)}/objects`) &&
    exists(`${top}/${dirname(folder)}/HEAD`);
  return [...walk(top, isInner)].map(({ folder }) => `${top}/${folder}`).filter((dir) =>
    exists(`${dir}/HEAD`) && exists(`${dir}/objects`)
  );
}

/** The submodules that were checked out, as they lie in the trash. */
function submodulesIn(entry: Entry, tree: Tree): (Tree & { name: string })[] {
  return entry.submodules.map(({ path: name }) => {
    const path = `${tree.path}/${name}`;
    const link = fileInfo(`${path}/.git`)?.isFile &&
      readText(`${path}/.git`)!.match(/\/worktrees\/[^/]+\/(modules\/.*)/)?.[1];
    return { name, path, admin: link ? `${tree.admin}/${link}` : `${path}/.git` };
  }).filter(({ path }) => exists(path));
}

/** Why a submodule's work would go with the entry, checked out or not. */
export async function submoduleWork(
  repository: Repository,
  entry: Entry,
): Promise<string | undefined> {
  const tree = trashedTree(repository, entry);
  const ask = async (path: string, admin: string, args: string[]) => {
    const git = repository.git.at({ path, admin });
    const { code, stdout } = await git.attempt([`--work-tree=${path}`, ...args]);
    return code !== 0 || stdout !== "";
  };
  const checkedOut = submodulesIn(entry, tree);
  for (const { name, path, admin } of checkedOut) {
    const args = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=all"];
    if (await ask(path, admin, args)) return `the submodule ${name} has changes`;
  }
  for (const dir of new Set([...moduleDirs(tree.admin), ...checkedOut.map(({ admin }) => admin)])) {
    const args = [
      "rev-list",
      "-1",
      "--ignore-missing",
      "HEAD",
      "--branches",
      "--reflog",
      "--not",
      "--remotes",
    ];
    if (await ask(dir, dir, args)) {
      return `the submodule ${
        basename(dir.replace(/\/\.git$/, ""))
      } has commits that no remote has`;
    }
  }
}

/** Saves what only the trash still has. Resolves to the entry, with `heldBecause` if that cannot be done. */
async function distil(repository: Repository, entry: Entry): Promise<Entry> {
  const { git, note } = repository;
  const tree = trashedTree(repository, entry);
  const slot = slotOf(entry.identity);
  const held = (heldBecause: string) => ({ ...entry, heldBecause });
  const inSubmodule = await submoduleWork(repository, entry);
  if (inSubmodule) return held(inSubmodule);
  if (!exists(tree.path)) return { ...entry, missing: "all ignored files" };
  if (surveyFolders(tree.path).hasUnreadable) await unseal(tree.path);

  // Its branch may have moved or gone, and the tree has not.
  await git.at(tree).run(["update-ref", "--no-deref", "HEAD", entry.head!]);
  const contents = { ...await readContents(git, tree, entry.submodules), branch: entry.branch };
  if (contents.nested.length) return held(`${contents.nested[0]} is a repository of its own`);
  const ignored = await listIgnored(git, tree);
  const small = await smallIgnored(repository, tree, ignored, entry.deleted);
  const exact = await inexactFiles(git, tree, contents, entry.branch ? contents.head : entry.base);
  const unnamable = [...small, ...exact].find((file) => !file.isWellFormed());
  if (unnamable) {
    return held(`the name of ${unnamable.toWellFormed()} is not UTF-8, and no ref holds all of it`);
  }

  const saved = entry.snapshot && await readSnapshot(git, entry.snapshot) ||
    await contentsAt(git, contents.head);
  let { snapshot } = entry;
  if (!isSameContents(contents, saved)) {
    const later = await writeSnapshot(git, contents, entry.id);
    const ref = await saveCommit(repository, { slot }, later.id);
    note(`${tree.path} was written to after its removal. That is saved in ${ref}`);
    if (
      await latestRemoval(repository, slot).then((latest) => latest?.id === entry.id && snapshot)
    ) {
      await setCheckpoint(repository, { slot }, tree, later);
    }
    snapshot = later.id;
  }
  keepFiles(tree, small, keptFolder(repository, entry.id), true);
  keepFiles(tree, exact, exactFolder(repository, entry.id), true);
  const spared = new Set(small);
  const isCopy = (file: string) => isSameFile(`${tree.path}/${file}`, `${repository.main}/${file}`);
  const missing = ignored.filter((file) => !spared.has(file) && !isCopy(file));
  for (const submodule of submodulesIn(entry, tree)) {
    for (const file of await listIgnored(git, submodule)) missing.push(`${submodule.name}/${file}`);
  }
  return {
    ...entry,
    snapshot,
    hasWork: entry.hasWork || exact.length > 0,
    missing: someOf(missing).toWellFormed(),
  };
}

/** From `expiring` on. The record stays only if a restore will need it. */
export async function deleteEntry(repository: Repository, entry: Entry): Promise<void> {
  const { path, admin } = trashedTree(repository, entry);
  try {
    await removeAll(path);
    await removeAll(admin);
  } catch (error) {
    throw new Failure(
      "unwritable",
      `Cannot delete all of ${path}: ${messageOf(asFailure(error).cause)}`,
      { fix: "Delete it as the user who owns its files" },
    );
  }
  if (entry.isLatest && entry.hasWork) {
    writeEntry(repository, entry, { stage: "expired", bytes: 0 });
  } else dropEntry(repository, entry);
  await tidy(repository, homeOf(repository, entry));
}

/** Frees a whole entry, under its workspace's lock. Resolves to it, with `heldBecause` if it stays. */
export async function expire(repository: Repository, entry: Entry): Promise<Entry> {
  // An entry that was never saved has no head.
  const distilled = entry.head
    ? await distil(repository, { ...entry, heldBecause: null }).catch((error) => ({
      ...entry,
      heldBecause: asFailure(error).problem,
    }))
    : entry;
  if (distilled.heldBecause) return writeEntry(repository, distilled);
  await deleteEntry(repository, writeEntry(repository, distilled, { stage: "expiring" }));
  return distilled;
}

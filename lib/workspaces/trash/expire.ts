// Expiry takes only ignored files and what a ref can reproduce. It looks at the tree once more first,
// since a process that was left inside may have written to it.
import { removeAll, unseal } from "../../base/disk.ts";
import { asFailure, Failure, messageOf } from "../../base/error.ts";
import { exists } from "../../base/files.ts";
import { someOf } from "../../base/text.ts";
import type { Repository } from "../git/repository.ts";
import { slotOf } from "../layout.ts";
import { ownAdminFiles } from "../save/admin_files.ts";
import { inexactFiles } from "../save/inexact.ts";
import { exactFolder, keepFiles, keptAdminFolder, keptFolder } from "../save/kept.ts";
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
import { heldWork, sortIgnored } from "./losses.ts";
import { tidy } from "./move.ts";
import { withRoom } from "./room.ts";
import { latestRemoval } from "./settle.ts";
import { isWorthRecord } from "./unrestored.ts";

/** Saves what only the trash still has. Resolves to the entry, with `heldBecause` if that cannot be done. */
async function distil(repository: Repository, entry: Entry): Promise<Entry> {
  const { git, note } = repository;
  const tree = trashedTree(repository, entry);
  const slot = slotOf(entry.identity);
  const held = (heldBecause: string) => ({ ...entry, heldBecause });
  const wasSealed = exists(tree.path) && surveyFolders(tree.path).hasUnreadable;
  if (wasSealed) await unseal(tree.path);
  const reason = await heldWork(repository, entry);
  if (reason) return held(reason);
  const { files: own } = ownAdminFiles(repository, tree);
  keepFiles({ path: tree.admin }, own, keptAdminFolder(repository, entry.id), true);
  const hasWork = entry.hasWork || own.length > 0;
  if (!exists(tree.path)) return { ...entry, hasWork, missing: "files that were not kept" };

  // Its branch may have moved or gone, and the tree has not.
  await git.at(tree).run(["update-ref", "--no-deref", "HEAD", entry.head!]);
  const contents = { ...await readContents(git, tree, entry), branch: entry.branch };
  if (contents.nested.length) return held(`${contents.nested[0]} is a repository of its own`);
  const { kept: small, lost } = await sortIgnored(repository, entry);
  const stable = entry.branch ? contents.head : entry.base;
  const exact = await inexactFiles(git, tree, contents, stable, own.length > 0);
  const unnamable = [...small, ...exact].find((file) => !file.isWellFormed());
  if (unnamable) {
    return held(`the name of ${unnamable.toWellFormed()} is not UTF-8, and no ref holds all of it`);
  }

  const saved = entry.snapshot && await readSnapshot(git, entry.snapshot) ||
    await contentsAt(git, contents.head);
  let { snapshot, wasRestored, isSuperseded } = entry;
  if (!isSameContents(contents, saved)) {
    const later = await writeSnapshot(git, contents, entry.id);
    const ref = await saveCommit(repository, { slot }, later.id);
    const cause = wasSealed
      ? "has files that its removal could not read, or that came later"
      : "was written to after its removal";
    note(`${tree.path} ${cause}. That is saved in ${ref}`);
    if ((await latestRemoval(repository, slot))?.id === entry.id) {
      await setCheckpoint(repository, { slot }, tree, later);
    }
    [snapshot, wasRestored, isSuperseded] = [later.id, false, false];
  }
  keepFiles(tree, small, keptFolder(repository, entry.id), true);
  keepFiles(tree, exact, exactFolder(repository, entry.id), true);
  return {
    ...entry,
    snapshot,
    wasRestored,
    isSuperseded,
    hasWork: hasWork || snapshot !== null || small.length + exact.length > 0,
    // A full disk may have taken them already.
    missing: entry.missing || someOf(lost).toWellFormed(),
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
  if (isWorthRecord(repository, entry)) {
    writeEntry(repository, entry, { stage: "expired", bytes: 0 });
  } else dropEntry(repository, entry);
  await tidy(repository, homeOf(repository, entry));
}

async function expireNow(repository: Repository, entry: Entry): Promise<Entry> {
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

/** Frees a whole entry, under its workspace's lock. Resolves to it, with `heldBecause` if it stays. */
export function expire(repository: Repository, entry: Entry): Promise<Entry> {
  return withRoom(repository, entry, (each) => expireNow(repository, each));
}

/** Deletes a whole entry and saves nothing, under its workspace's lock. */
export function discard(repository: Repository, entry: Entry): Promise<void> {
  const change = { stage: "expiring", isLatest: false, hasWork: false } as const;
  return withRoom(
    repository,
    entry,
    (each) => deleteEntry(repository, writeEntry(repository, each, change)),
  );
}

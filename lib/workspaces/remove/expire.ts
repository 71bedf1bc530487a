// Expiry deletes an entry's tree, and keeps what rule 3 of the trash names: uncommitted work in a
// ref, and the small ignored files. It looks at the tree once more first, since a process that was
// left inside may have written to it.
import { removeAll, unseal } from "../../system/disk.ts";
import { asFailure, Failure, messageOf } from "../../system/error.ts";
import { exists } from "../../system/files.ts";
import { someOf } from "../../system/text.ts";
import type { Repository } from "../clone/repository.ts";
import { keyOfWorkspace, refs } from "../clone/layout.ts";
import { ownAdminFiles } from "../tree/admin_files.ts";
import { sortIgnored } from "./ignored.ts";
import { inexactFiles } from "./inexact.ts";
import { innerWork } from "../tree/inner.ts";
import { exactFolder, keepFiles, keptAdminFolder, keptFolder } from "../tree/kept.ts";
import { keepLfs } from "../tree/kept_lfs.ts";
import { keepSnapshot, saveCommit, setCheckpoint } from "../tree/saved_refs.ts";
import { contentsAt, isSameContents, readContents, readSnapshot } from "../tree/snapshot.ts";
import { clonesIn, foldersIn } from "./unsavable.ts";
import {
  dropEntry,
  homeOf,
  leftBehindAt,
  readEntries,
  type RemovalRecord,
  trashedTree,
  whyNotWhole,
  writeEntry,
} from "./record.ts";
import { tidy } from "./move.ts";

/** The work in an entry that neither a ref nor a kept file can hold. It only reads. */
export async function heldWork(
  repository: Repository,
  entry: RemovalRecord,
): Promise<string | undefined> {
  if (!entry.head) return "its work is in no ref";
  if (leftBehindAt(repository, entry)) return whyNotWhole(repository, entry);
  const tree = trashedTree(repository, entry);
  const { unkeepable } = ownAdminFiles(repository, tree);
  if (unkeepable) return `${tree.admin}/${unkeepable} is not git's, and cannot be copied`;
  const submodules = entry.submodules.map(({ path }) => path);
  return await innerWork(repository, tree, submodules, clonesIn(tree, entry.submodules));
}

/** The entry, with these among what a tool must build again. */
export function withDeleted(entry: RemovalRecord, paths: string[]): RemovalRecord {
  const named = paths.filter((path) => path.isWellFormed());
  return { ...entry, deleted: [...new Set([...entry.deleted, ...named])] };
}

/** Saves what only the trash still has. Resolves to the entry, with `heldBecause` if that cannot be done. */
async function saveBeforeExpiry(
  repository: Repository,
  entry: RemovalRecord,
): Promise<RemovalRecord> {
  const { git, note } = repository;
  const tree = trashedTree(repository, entry);
  const key = keyOfWorkspace(entry.identity);
  const held = (heldBecause: string) => ({ ...entry, heldBecause });
  const wasSealed = exists(tree.path) && foldersIn(tree).some(({ entries }) => !entries);
  if (wasSealed) await unseal(tree.path);
  const reason = await heldWork(repository, entry);
  if (reason) return held(reason);
  const { files: own } = ownAdminFiles(repository, tree);
  keepFiles({ path: tree.admin }, own, keptAdminFolder(repository, entry.id));
  const hasWork = entry.hasWork || own.length > 0;
  if (!exists(tree.path)) return { ...entry, hasWork, missing: "files that were not kept" };

  // Its branch may have moved or gone, and the tree has not.
  await git.at(tree).run(["update-ref", "--no-deref", "HEAD", entry.head!]);
  const contents = { ...await readContents(git, tree, entry), branch: entry.branch };
  if (contents.nested.length) return held(`${contents.nested[0]} is a repository of its own`);
  const { small, rest, rebuildable } = await sortIgnored(repository, tree, entry.submodules);
  const stable = entry.branch ? contents.head : entry.base;
  const exact = await inexactFiles(git, tree, contents, stable, own.length > 0);
  const unnamable = [...small, ...exact].find((file) => !file.isWellFormed());
  if (unnamable) {
    return held(`the name of ${unnamable.toWellFormed()} is not UTF-8, and no ref holds all of it`);
  }

  const saved = entry.snapshot && await readSnapshot(git, entry.snapshot) ||
    await contentsAt(git, contents.head);
  let { snapshot, wasRestored } = entry;
  if (!isSameContents(contents, saved)) {
    const later = await keepSnapshot(repository, contents, entry.id);
    const ref = await saveCommit(repository, { key }, later.id);
    const cause = wasSealed
      ? "has files that its removal could not read, or that came later"
      : "was written to after its removal";
    note(`${tree.path} ${cause}. That is saved in ${ref}`);
    if (snapshot && snapshot === await git.commitOf(refs.checkpoint(key))) {
      await setCheckpoint(repository, { key }, tree, later);
    }
    [snapshot, wasRestored] = [later.id, false];
  } else if (snapshot) await keepLfs(repository, { ...contents, id: snapshot });
  keepFiles(tree, small, keptFolder(repository, entry.id));
  keepFiles(tree, exact, exactFolder(repository, entry.id));
  return {
    ...withDeleted(entry, rebuildable),
    snapshot,
    wasRestored,
    hasWork: hasWork || snapshot !== null || small.length + exact.length > 0,
    // A full disk may have taken them already.
    missing: entry.missing || someOf(rest).toWellFormed(),
  };
}

/** Whether a restore will need the record of an entry that has expired. */
function isWorthRecord(repository: Repository, entry: RemovalRecord): boolean {
  const { id, identity, head, hasWork, missing, wasSparse, submodules } = entry;
  if (!head) return false;
  // Its commit tells whether the removals before it are still the latest work.
  const isAfterOthers = readEntries(repository, keyOfWorkspace(identity))[0]?.id !== id;
  return hasWork || missing !== "" || wasSparse || submodules.length > 0 || isAfterOthers;
}

/** From `expiring` on. The record stays only if a restore will need it. */
export async function deleteEntry(repository: Repository, entry: RemovalRecord): Promise<void> {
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

async function expireNow(repository: Repository, entry: RemovalRecord): Promise<RemovalRecord> {
  const saved = await saveBeforeExpiry(repository, { ...entry, heldBecause: null })
    .catch((error) => ({ ...entry, heldBecause: asFailure(error).problem }));
  if (saved.heldBecause) return writeEntry(repository, saved);
  await deleteEntry(repository, writeEntry(repository, saved, { stage: "expiring" }));
  return saved;
}

/** Freeing an entry begins with writes. On a full disk the ignored files that would go anyway go first. */
async function withRoom<T>(
  repository: Repository,
  entry: RemovalRecord,
  free: (entry: RemovalRecord) => Promise<T>,
): Promise<T> {
  try {
    return await free(entry);
  } catch (error) {
    const isFull = /No space left|not enough space|quota exceeded/i.test(messageOf(error));
    if (!isFull || await heldWork(repository, entry)) throw error;
    const tree = trashedTree(repository, entry);
    const { rest, rebuildable } = await sortIgnored(repository, tree, entry.submodules);
    // An ignored clone may hold small files.
    const files = rest.filter((path) => path.isWellFormed() && !path.endsWith("/"));
    const going = [...rebuildable, ...files];
    if (!going.length) throw error;
    for (const path of going) await removeAll(`${tree.path}/${path}`);
    const name = entry.identity.workspaceName;
    repository.note(`The disk is full, so the ignored ${someOf(going)} of ${name} went first`);
    return await free({ ...withDeleted(entry, rebuildable), missing: someOf(files) });
  }
}

/** Frees a whole entry, under its workspace's lock. Resolves to it, with `heldBecause` if it stays. */
export function expire(repository: Repository, entry: RemovalRecord): Promise<RemovalRecord> {
  return withRoom(repository, entry, (each) => expireNow(repository, each));
}

/** Deletes a whole entry and its record, and saves nothing, under its workspace's lock. */
export function discard(repository: Repository, entry: RemovalRecord): Promise<void> {
  const change = { stage: "expiring", head: null } as const;
  return withRoom(
    repository,
    entry,
    (each) => deleteEntry(repository, writeEntry(repository, each, change)),
  );
}

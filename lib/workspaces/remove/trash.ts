// A repository's trash as a whole: listing it, and keeping it within its limits. It has three rules.
// 1. A removal deletes nothing.
// 2. Before the age limit only the size limit deletes, and only what a tool rebuilds.
// 3. Uncommitted work and small ignored files outlast the age limit, until `--empty --force`.
import { diskUse, removeAll } from "../../system/disk.ts";
import { asFailure, type OnProblem } from "../../system/error.ts";
import { sizeText, someOf } from "../../system/text.ts";
import type { RepoPaths, Repository } from "../clone/repository.ts";
import { namespaceOf } from "../clone/identity.ts";
import { keyOfWorkspace, refs } from "../clone/layout.ts";
import { sortIgnored } from "./ignored.ts";
import {
  isWhole,
  leftBehindAt,
  readEntries,
  type RemovalRecord,
  shortIdOf,
  trashedTree,
  whyNotWhole,
  writeEntry,
} from "./record.ts";
import { expire, heldWork, withDeleted } from "./expire.ts";
import { ifWorkspaceIsFree } from "./finish.ts";
import { type Limits, readLimits } from "./limits.ts";
import { sizeOfEntry } from "./save.ts";

/** A removed worktree that can still be moved back. Times are ISO 8601, in UTC. */
export interface TrashEntry {
  /** What `from` takes to restore this removal of the workspace, and not its latest. */
  id: string;
  /** The workspace's name. */
  name: string;
  /** The workspace's namespace. */
  namespace: string;
  /** Where its files lie now. */
  path: string;
  /** When it was removed. */
  removedAt: string;
  /** The disk that it takes. */
  bytes: number;
  /** When its age ends it, or `null` for never. */
  expiresAt: string | null;
  /** The work in it that no ref holds, which keeps it from expiring. */
  heldBecause: string | null;
}

export function publicEntry(place: RepoPaths, entry: RemovalRecord, { ageMs }: Limits): TrashEntry {
  const { identity, removedAt, bytes, heldBecause } = entry;
  const expiry = new Date(Date.parse(removedAt) + ageMs);
  return {
    id: shortIdOf(entry),
    name: identity.workspaceName,
    namespace: namespaceOf(identity),
    path: trashedTree(place, entry).path,
    removedAt,
    bytes,
    expiresAt: heldBecause || Number.isNaN(expiry.getTime()) ? null : expiry.toISOString(),
    heldBecause,
  };
}

export function wholeEntries(place: RepoPaths, onProblem: OnProblem): RemovalRecord[] {
  return readEntries(place, undefined, onProblem).filter(({ stage }) => stage === "whole");
}

export function describeAbsence(place: RepoPaths, entry: RemovalRecord): string {
  const { identity: { workspaceName: name }, removedAt } = entry;
  return `${name}, removed on ${removedAt.slice(0, 10)}, cannot be moved back: ${
    whyNotWhole(place, entry)
  }`;
}

/** The entries, the latest first. */
export async function listTrash(repository: Repository): Promise<TrashEntry[]> {
  const limits = await readLimits(repository.git);
  const entries = wholeEntries(repository, ({ message }) => repository.note(message));
  for (const entry of entries.filter((each) => !isWhole(repository, each))) {
    repository.note(describeAbsence(repository, entry));
  }
  return entries.filter((entry) => isWhole(repository, entry) || entry.heldBecause)
    .map((entry) => publicEntry(repository, entry, limits)).reverse();
}

/** Does `work` to an entry as it is under its workspace's lock, if that is free and it is still whole. */
export function withEntry(
  repository: Repository,
  { id, identity }: RemovalRecord,
  work: (locked: Repository, entry: RemovalRecord) => Promise<unknown>,
  onFailure?: OnProblem,
): Promise<void> {
  const key = keyOfWorkspace(identity);
  return ifWorkspaceIsFree(repository, key, async (locked) => {
    const entry = readEntries(locked, key).find((each) => each.id === id);
    if (entry?.stage === "whole") await work(locked, entry);
  }, onFailure);
}

/** The first few of the ignored files that go when an entry expires. */
export function lostWith({ missing, deleted }: RemovalRecord): string {
  return [someOf(deleted), missing].filter(Boolean).join(", ");
}

export function describeExpiry(place: RepoPaths, entry: RemovalRecord, verb = "Deleted"): string {
  const { identity, removedAt, bytes, heldBecause, snapshot } = entry;
  const name = identity.workspaceName;
  const where = leftBehindAt(place, entry) ?? trashedTree(place, entry).path;
  if (heldBecause) return `${name} stays in ${where}: ${heldBecause}`;
  return `${verb} the tree of ${name} (${sizeText(bytes)}), removed on ${removedAt.slice(0, 10)}` +
    (lostWith(entry) && `, and with it the ignored ${lostWith(entry)}`) +
    (snapshot
      ? `. Its uncommitted files stay in ${refs.saved(keyOfWorkspace(identity), snapshot)}`
      : "");
}

/** An entry as its expiry would leave it, as far as that can be told with no change. */
export async function previewExpiry(
  repository: Repository,
  entry: RemovalRecord,
  keepsNothing = false,
): Promise<RemovalRecord> {
  try {
    const heldBecause = await heldWork(repository, entry) ?? null;
    const tree = trashedTree(repository, entry);
    const { small, rest, rebuildable } = await sortIgnored(repository, tree, entry.submodules);
    const missing = someOf(keepsNothing ? [...small, ...rest] : rest).toWellFormed();
    const hasWork = entry.hasWork || small.length > 0;
    return { ...withDeleted(entry, rebuildable), heldBecause, missing, hasWork };
  } catch (error) {
    return { ...entry, heldBecause: asFailure(error).problem };
  }
}

interface Bounding {
  dryRun?: boolean;
  /** Look again at old entries that were held, since the cause may have gone. */
  retriesHeld?: boolean;
  onFailure?: OnProblem;
}

/** Resolves to those that have expired. */
async function applyAgeLimit(
  repository: Repository,
  entries: RemovalRecord[],
  { ageMs }: Limits,
  { dryRun, retriesHeld, onFailure }: Bounding,
): Promise<RemovalRecord[]> {
  const gone: RemovalRecord[] = [];
  for (const each of entries) {
    if (Date.now() - Date.parse(each.removedAt) <= ageMs) continue;
    if (each.heldBecause && !retriesHeld) continue;
    const tell = (entry: RemovalRecord) => {
      repository.note(describeExpiry(repository, entry, dryRun ? "Would delete" : undefined));
      if (!entry.heldBecause) gone.push(each);
    };
    if (dryRun) tell(await previewExpiry(repository, each));
    else {
      const work = async (locked: Repository, entry: RemovalRecord) =>
        tell(await expire(locked, entry));
      await withEntry(repository, each, work, onFailure);
    }
  }
  return gone;
}

/** Deletes what a tool rebuilds in an entry, and resolves to how much disk that has freed. */
async function trim(
  repository: Repository,
  entry: RemovalRecord,
  dryRun?: boolean,
): Promise<number> {
  const tree = trashedTree(repository, entry);
  const { rebuildable } = await sortIgnored(repository, tree, entry.submodules);
  if (!rebuildable.length) return 0;
  const freed = diskUse(...rebuildable.map((path) => `${tree.path}/${path}`));
  if (!dryRun) {
    // Noted first, so that a restore after a kill runs the set-up again.
    const trimmed = writeEntry(repository, withDeleted(entry, rebuildable));
    for (const path of rebuildable) await removeAll(`${tree.path}/${path}`);
    writeEntry(repository, trimmed, { bytes: sizeOfEntry(repository, entry) });
  }
  repository.note(
    `The trash is over its size limit. ${dryRun ? "Would delete" : "Deleted"} ${
      someOf(rebuildable).toWellFormed()
    } (${sizeText(freed)}) of ${entry.identity.workspaceName}, which a tool rebuilds`,
  );
  return freed;
}

async function applySizeLimit(
  repository: Repository,
  entries: RemovalRecord[],
  limit: number,
  { dryRun, onFailure }: Bounding,
): Promise<void> {
  const sum = (sizes: number[]) => sizes.reduce((a, b) => a + b, 0);
  if (sum(entries.map(({ bytes }) => bytes)) <= limit) return;
  // A record's size may be out of date, and nothing is deleted on a guess.
  let total = sum(entries.map((entry) => sizeOfEntry(repository, entry)));
  for (const each of entries.slice(0, -1)) {
    if (total <= limit) return;
    const work = async (locked: Repository, entry: RemovalRecord) =>
      total -= await trim(locked, entry, dryRun);
    await (dryRun ? work(repository, each) : withEntry(repository, each, work, onFailure));
  }
  if (total <= limit) return;
  repository.note(
    `The trash takes ${sizeText(total)}, which is over its limit of ${sizeText(limit)}. ` +
      "The rest is the newest entry, or files that no tool rebuilds. To free it now: cleat workspace trash --empty",
  );
}

/** Applies both limits, and resolves to how many entries have expired. Call it with no lock held. */
export async function boundTrash(repository: Repository, how: Bounding = {}): Promise<number> {
  const entries = wholeEntries(repository, ({ message }) => repository.note(message));
  if (!entries.length) return 0;
  const limits = await readLimits(repository.git);
  const gone = await applyAgeLimit(repository, entries, limits, how);
  const left = entries.filter((entry) => !gone.includes(entry) && isWhole(repository, entry));
  await applySizeLimit(repository, left, limits.bytes, how);
  return gone.length;
}

// A repository's trash as a whole: listing it, and keeping it within its limits.
import { asFailure, type OnProblem } from "../../base/error.ts";
import { sizeText, someOf } from "../../base/text.ts";
import type { Home, Repository } from "../git/repository.ts";
import { namespaceOf } from "../identity.ts";
import { slotOf } from "../layout.ts";
import {
  type Entry,
  isWhole,
  leftBehindAt,
  readEntries,
  trashedTree,
  whereabouts,
} from "./entry.ts";
import { expire } from "./expire.ts";
import { ifSlotIsFree } from "./finish.ts";
import { dueEntries, type Limits, readLimits } from "./limits.ts";
import { heldWork, sortIgnored } from "./losses.ts";

/** A removed worktree that can still be moved back. Times are ISO 8601, in UTC. */
export interface TrashEntry {
  /** The workspace's name. */
  name: string;
  /** The workspace's namespace. */
  namespace: string;
  /** Where its files lie now. */
  path: string;
  /** When it was removed. */
  removedAt: string;
  /** The lengths of its files, added up. */
  bytes: number;
  /** When its age ends it, or `null` for never. A full trash ends it sooner. */
  expiresAt: string | null;
  /** The work in it that no ref holds, which keeps it from expiring. */
  heldBecause: string | null;
}

export function publicEntry(place: Home, entry: Entry, { ageMs }: Limits): TrashEntry {
  const { identity, removedAt, bytes, heldBecause } = entry;
  const expiry = new Date(Date.parse(removedAt) + ageMs);
  return {
    name: identity.workspaceName,
    namespace: namespaceOf(identity),
    path: trashedTree(place, entry).path,
    removedAt,
    bytes,
    expiresAt: heldBecause || Number.isNaN(expiry.getTime()) ? null : expiry.toISOString(),
    heldBecause,
  };
}

export function wholeEntries(place: Home, onProblem: OnProblem): Entry[] {
  return readEntries(place, undefined, onProblem).filter(({ stage }) => stage === "whole");
}

export function describeAbsence(place: Home, entry: Entry): string {
  const { identity: { workspaceName: name }, removedAt } = entry;
  return `${name}, removed on ${removedAt.slice(0, 10)}, cannot be moved back: ${
    whereabouts(place, entry)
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
  { id, identity }: Entry,
  work: (locked: Repository, entry: Entry) => Promise<unknown>,
  onFailure?: OnProblem,
): Promise<void> {
  const slot = slotOf(identity);
  return ifSlotIsFree(repository, slot, async (locked) => {
    const entry = readEntries(locked, slot).find((each) => each.id === id);
    if (entry?.stage === "whole") await work(locked, entry);
  }, onFailure);
}

export function describeExpiry(place: Home, entry: Entry, verb = "Freed"): string {
  const { identity: { workspaceName: name }, removedAt, bytes, heldBecause, missing } = entry;
  const where = leftBehindAt(place, entry) ?? trashedTree(place, entry).path;
  if (heldBecause) return `${name} stays in ${where}: ${heldBecause}`;
  const freed = `${verb} ${sizeText(bytes)} of ${name}, removed on ${removedAt.slice(0, 10)}`;
  return missing ? `${freed}, and with it the ignored ${missing}` : freed;
}

/** An entry as its expiry would leave it, as far as that can be told with no change. */
export async function foresee(
  repository: Repository,
  entry: Entry,
  keepsNothing = false,
): Promise<Entry> {
  try {
    const heldBecause = entry.heldBecause ?? await heldWork(repository, entry) ?? null;
    const { lost } = await sortIgnored(repository, entry, keepsNothing);
    return { ...entry, heldBecause, missing: someOf(lost).toWellFormed() };
  } catch (error) {
    return { ...entry, heldBecause: entry.heldBecause ?? asFailure(error).problem };
  }
}

/**
 * Frees what is past the limits, and resolves to how many entries that was. Call it with no lock held.
 * With `retriesHeld` it looks again at old entries that were held, since the cause may have gone.
 */
export async function boundTrash(
  repository: Repository,
  { dryRun = false, retriesHeld = false, onFailure }: {
    dryRun?: boolean;
    retriesHeld?: boolean;
    onFailure?: OnProblem;
  } = {},
): Promise<number> {
  const entries = wholeEntries(repository, ({ message }) => repository.note(message));
  if (!entries.length) return 0;
  const [limits, now] = [await readLimits(repository.git), Date.now()];
  const due = dueEntries(entries, limits, now);
  const retried = entries.filter(({ heldBecause, removedAt }) =>
    retriesHeld && heldBecause && now - Date.parse(removedAt) > limits.ageMs
  );
  let freed = 0;
  for (const each of [...due, ...retried]) {
    if (dryRun) {
      const foreseen = await foresee(repository, { ...each, heldBecause: null });
      repository.note(describeExpiry(repository, foreseen, "Would free"));
      if (!foreseen.heldBecause) freed++;
      continue;
    }
    await withEntry(repository, each, async (locked, entry) => {
      const expired = await expire(locked, entry);
      locked.note(describeExpiry(locked, expired));
      if (!expired.heldBecause) freed++;
    }, onFailure);
  }
  return freed;
}

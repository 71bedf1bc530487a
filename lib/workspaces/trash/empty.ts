// `workspace trash --empty`: the one command that deletes saved refs and kept files.
import { removeAll } from "../../base/disk.ts";
import type { CleatError } from "../../base/error.ts";
import { fileInfo, listDir } from "../../base/files.ts";
import { basename } from "../../base/path.ts";
import { readClaim } from "../claim.ts";
import { treeAt } from "../git/admin.ts";
import type { Git } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { refs, slotOf } from "../layout.ts";
import { keptFolders, keptRoot, ownerOfKept } from "../save/kept.ts";
import { readSnapshot } from "../save/snapshot.ts";
import { dropEntry, type Entry, isUnrestored, readEntries, trashedTree } from "./entry.ts";
import { discard, expire } from "./expire.ts";
import { readLimits } from "./limits.ts";
import { describeExpiry, foresee, publicEntry, type TrashEntry, withEntry } from "./trash.ts";

/** What to free. */
export interface EmptyOptions {
  /**
   * Only what is older than this many milliseconds, but then all of that. Without it everything goes,
   * except each name's latest saved work, work that was never restored and has no later uncommitted
   * work after it, and entries with work that no ref holds.
   */
  olderThanMs?: number;
  /** Decide, and delete nothing. */
  dryRun?: boolean;
  /** Gets what is about to go, before any of it does. */
  onPlan?: (plan: Emptied) => void;
}

/** What emptying the trash frees. */
export interface Emptied {
  /** The removed worktrees. */
  entries: TrashEntry[];
  /** By the path of an entry, the first few of the ignored files that go with it. */
  ignored: Record<string, string>;
  /** The refs with saved work. */
  refs: string[];
  /** The folders of kept files. */
  keptFiles: string[];
  /** The names whose latest saved work stays, so that a restore still finds it. */
  spared: string[];
}

interface SavedRef {
  ref: string;
  commit: string;
  time: number;
}

async function refsBelow(git: Git, prefix: string): Promise<SavedRef[]> {
  const lines = await git.lines([
    "for-each-ref",
    "--format=%(refname) %(objectname) %(committerdate:unix)",
    prefix,
  ]);
  return lines.map((line) => line.split(" ")).map(([ref, commit, time]) => ({
    ref,
    commit,
    time: Number(time) * 1000,
  }));
}

/** The checkpoints of workspaces that have no tree are theirs to lose, but not those of one in use. */
async function splitCheckpoints(
  repository: Repository,
  isOld: (time: number) => boolean,
): Promise<{ old: SavedRef[]; lasting: SavedRef[]; removed: string[] }> {
  const prefix = refs.checkpoint("");
  const split = { old: [] as SavedRef[], lasting: [] as SavedRef[], removed: [] as string[] };
  for (const checkpoint of await refsBelow(repository.git, prefix)) {
    const claim = await readClaim(repository, checkpoint.ref.slice(prefix.length));
    const isRemoved = !claim || !treeAt(repository.commonDir, claim.path);
    const goes = isRemoved && isOld(checkpoint.time);
    (goes ? split.old : split.lasting).push(checkpoint);
    if (claim && isRemoved && !goes) split.removed.push(claim.identity.workspaceName);
  }
  return split;
}

export async function emptyTrash(
  repository: Repository,
  { olderThanMs, dryRun, onPlan }: EmptyOptions,
): Promise<Emptied> {
  const { git, note } = repository;
  const limits = await readLimits(git);
  const began = Date.now();
  const isOld = (time: number) => began - time >= (olderThanMs ?? 0);
  const isThorough = olderThanMs !== undefined;
  // Listed before the entries, so that what a removal saves meanwhile is not among them.
  const [saved, kept] = [await refsBelow(git, "refs/cleat/saved/"), listDir(keptRoot(repository))];
  // A record that cannot be read may need any of the refs, and so stops this.
  const all = readEntries(repository);
  const isSpared = (entry: Entry) =>
    !isThorough &&
    (entry.isLatest || entry.heldBecause !== null || (isUnrestored(entry) && !entry.isSuperseded));
  // One with no work on record may have been written to since, which only an expiry sees.
  const expires = (entry: Entry) => isSpared(entry) || (!isThorough && !entry.hasWork);
  // Only an expiry notes these in the record, and none may have been tried yet.
  for (
    const entry of all.filter(({ stage, removedAt }) =>
      stage === "whole" && isOld(Date.parse(removedAt))
    )
  ) {
    Object.assign(entry, await foresee(repository, entry, !expires(entry)));
    if (entry.heldBecause && !isThorough) note(describeExpiry(repository, entry));
  }
  const checkpoints = await splitCheckpoints(repository, (time) => isThorough && isOld(time));

  const aged = all.filter(({ stage, removedAt }) =>
    (stage === "whole" || stage === "expired") && isOld(Date.parse(removedAt))
  );
  const going = aged.filter(({ stage, heldBecause }) =>
    stage === "whole" && (isThorough || !heldBecause)
  );
  const staying = all.filter((entry) =>
    !aged.includes(entry) || (!isThorough && entry.heldBecause)
  );
  const lastingSnapshots = await Array.fromAsync(
    checkpoints.lasting,
    ({ commit }) => readSnapshot(git, commit),
  );
  const neededKept = new Set([
    ...[...staying, ...all.filter(isSpared)].map(({ id }) => id),
    ...lastingSnapshots.map((snapshot) => snapshot?.kept),
  ]);
  const busy = all.filter(({ stage }) => stage === "moving" || stage === "saved").map((
    { identity },
  ) => refs.saved(slotOf(identity), ""));
  const isNeeded = ({ ref, commit }: SavedRef) =>
    busy.some((prefix) => ref.startsWith(prefix)) ||
    all.some((entry) => isSpared(entry) && entry.snapshot === commit) ||
    staying.some(({ snapshot, history }) => snapshot === commit || history === ref);
  const doomed = [
    ...saved.filter((each) => isOld(each.time) && !isNeeded(each)),
    ...checkpoints.old,
  ];

  const plan: Emptied = {
    entries: going.map((entry) => publicEntry(repository, entry, limits)),
    ignored: Object.fromEntries(
      going.filter(({ missing }) => missing).map((
        entry,
      ) => [trashedTree(repository, entry).path, entry.missing]),
    ),
    refs: doomed.map(({ ref }) => ref),
    keptFiles: kept.filter((name) => !neededKept.has(ownerOfKept(name))).map((name) =>
      `${keptRoot(repository)}/${name}`
    )
      .filter((path) => isOld(fileInfo(path)?.mtime?.getTime() ?? began + 1)),
    spared: [
      ...new Set([
        ...checkpoints.removed,
        ...all.filter((entry) =>
          isSpared(entry) && entry.hasWork &&
          (entry.snapshot || keptFolders(repository, entry.id).length)
        ).map((
          { identity },
        ) => identity.workspaceName),
      ]),
    ],
  };
  onPlan?.(plan);
  if (dryRun) return plan;

  const freed: Entry[] = [];
  const failures: CleatError[] = [];
  for (const each of going) {
    await withEntry(repository, each, async (locked, entry) => {
      if (expires(entry)) entry = await expire(locked, entry);
      else await discard(locked, entry);
      if (entry.heldBecause && !isThorough) note(describeExpiry(locked, entry));
      else freed.push(each);
    }, (failure) => failures.push(failure));
  }
  for (const entry of aged) {
    if (entry.stage === "expired" && !isSpared(entry)) dropEntry(repository, entry);
  }
  // An entry that has stayed after all still needs its refs.
  const left = going.filter((entry) => !freed.includes(entry));
  const deleted = doomed.filter(({ ref, commit }) =>
    !left.some(({ snapshot, history }) => snapshot === commit || history === ref)
  );
  if (deleted.length) {
    await git.updateRefs(...deleted.map(({ ref, commit }) => `delete ${ref} ${commit}`));
  }
  const keptFiles = plan.keptFiles.filter((path) =>
    !left.some(({ id }) => id === ownerOfKept(basename(path)))
  );
  for (const path of keptFiles) await removeAll(path);
  for (const { message } of failures.slice(1)) note(message);
  if (failures.length) throw failures[0];
  return {
    ...plan,
    keptFiles,
    entries: freed.map((entry) => publicEntry(repository, entry, limits)),
    refs: deleted.map(({ ref }) => ref),
  };
}

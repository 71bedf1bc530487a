// `workspace trash --empty`. Every entry expires now, and what expiry keeps stays. With `force`
// that goes too, which nothing else deletes.
import { removeAll } from "../../system/disk.ts";
import type { CleatError } from "../../system/error.ts";
import { fileInfo, listDir } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import { readClaim } from "../clone/claim.ts";
import { treeAt } from "../../git/admin.ts";
import type { Git } from "../../git/git.ts";
import type { Repository } from "../clone/repository.ts";
import { keyOfWorkspace, refs } from "../clone/layout.ts";
import { keptRoot, ownerOfKept } from "../tree/kept.ts";
import { readSnapshot } from "../tree/snapshot.ts";
import { dropEntry, isUnrestored, readEntries, type RemovalRecord, trashedTree } from "./record.ts";
import { discard, expire } from "./expire.ts";
import { readLimits } from "./limits.ts";
import {
  describeExpiry,
  lostWith,
  previewExpiry,
  publicEntry,
  type TrashEntry,
  withEntry,
} from "./trash.ts";

/** What to free. */
export interface EmptyOptions {
  /** Only what is older than this many milliseconds. */
  olderThanMs?: number;
  /** Also the saved work: uncommitted changes, small ignored files and commits that no branch has. */
  force?: boolean;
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
  /** The refs with saved work. Only `force` takes any. */
  refs: string[];
  /** The folders of kept files. Only `force` takes any. */
  keptFiles: string[];
  /** The names whose saved work stays, so that a restore still finds it. */
  spared: string[];
}

interface SavedRef {
  ref: string;
  commit: string;
  time: number;
}

interface SavedWork {
  refs: SavedRef[];
  keptFiles: string[];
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

/** The saved work that is old enough, but for the checkpoints of workspaces in use. */
async function listSaved(
  repository: Repository,
  isOld: (time: number) => boolean,
): Promise<SavedWork> {
  const { git, commonDir } = repository;
  const found = (await refsBelow(git, "refs/cleat/saved/")).filter(({ time }) => isOld(time));
  const needed = new Set<string | null | undefined>();
  const prefix = refs.checkpoint("");
  for (const checkpoint of await refsBelow(git, prefix)) {
    const claim = await readClaim(repository, checkpoint.ref.slice(prefix.length));
    if (!(claim && treeAt(commonDir, claim.path)) && isOld(checkpoint.time)) found.push(checkpoint);
    else needed.add(checkpoint.commit).add((await readSnapshot(git, checkpoint.commit))?.kept);
  }
  const keptFiles = listDir(keptRoot(repository)).filter((name) => !needed.has(ownerOfKept(name)))
    .map((name) => `${keptRoot(repository)}/${name}`)
    .filter((path) => isOld(fileInfo(path)?.mtime?.getTime() ?? Infinity));
  return { refs: found, keptFiles };
}

/** Leaves out what belongs to `entries`. One that is still being saved may need any of its refs. */
function without(saved: SavedWork, entries: RemovalRecord[]): SavedWork {
  const isNeeded = ({ ref, commit }: SavedRef) =>
    entries.some(({ snapshot, history, stage, identity }) =>
      snapshot === commit || history === ref ||
      ((stage === "moving" || stage === "saved") &&
        ref.startsWith(refs.saved(keyOfWorkspace(identity), "")))
    );
  const ids = new Set(entries.flatMap(({ id, snapshot }) => [id, snapshot]));
  return {
    refs: saved.refs.filter((each) => !isNeeded(each)),
    keptFiles: saved.keptFiles.filter((path) => !ids.has(ownerOfKept(basename(path)))),
  };
}

export async function emptyTrash(
  repository: Repository,
  { olderThanMs = 0, force = false, dryRun, onPlan }: EmptyOptions,
): Promise<Emptied> {
  const { git, note } = repository;
  const limits = await readLimits(git);
  const began = Date.now();
  const isOld = (time: number) => began - time >= olderThanMs;
  // Listed before the entries, so that what a removal saves meanwhile is not among them.
  const saved = force ? await listSaved(repository, isOld) : { refs: [], keptFiles: [] };
  // A record that cannot be read may need any of the saved work.
  const all = readEntries(
    repository,
    undefined,
    force ? undefined : ({ message }) => note(message),
  );
  const aged = all.filter(({ removedAt }) => isOld(Date.parse(removedAt)));
  const expired = aged.filter(({ stage }) => stage === "expired");
  const going: RemovalRecord[] = [];
  for (const each of aged.filter(({ stage }) => stage === "whole")) {
    const entry = await previewExpiry(repository, each, force);
    if (force || !entry.heldBecause) going.push(entry);
    else note(describeExpiry(repository, entry));
  }
  const others = (gone: RemovalRecord[]) =>
    all.filter(({ id }) => !gone.some((each) => each.id === id));
  const resultOf = (entries: RemovalRecord[]): Emptied & { doomed: SavedRef[] } => {
    const { refs: doomed, keptFiles } = without(saved, others([...entries, ...expired]));
    const spared = force ? [] : [...expired, ...entries].filter(isUnrestored);
    return {
      entries: entries.map((entry) => publicEntry(repository, entry, limits)),
      ignored: Object.fromEntries(
        entries.filter(lostWith).map((
          each,
        ) => [trashedTree(repository, each).path, lostWith(each)]),
      ),
      refs: doomed.map(({ ref }) => ref),
      keptFiles,
      spared: [...new Set(spared.map(({ identity }) => identity.workspaceName))],
      doomed,
    };
  };
  const { doomed: _, ...plan } = resultOf(going);
  onPlan?.(plan);
  if (dryRun) return plan;

  const freed: RemovalRecord[] = [];
  const failures: CleatError[] = [];
  for (const each of going) {
    const failedBefore = failures.length;
    let wasFree = false;
    await withEntry(repository, each, async (locked, entry) => {
      wasFree = true;
      if (force) await discard(locked, entry);
      else entry = await expire(locked, entry);
      if (entry.heldBecause && !force) note(describeExpiry(locked, entry));
      else freed.push(each);
    }, (failure) => failures.push(failure));
    if (wasFree || failures.length > failedBefore) continue;
    note(`Skipped ${each.identity.workspaceName}, which another command has in hand`);
  }
  // An entry that has stayed after all still needs what was saved of it.
  const { doomed, ...result } = resultOf(freed);
  if (force) { for (const entry of expired) dropEntry(repository, entry); }
  if (doomed.length) {
    await git.updateRefs(...doomed.map(({ ref, commit }) => `delete ${ref} ${commit}`));
  }
  for (const path of result.keptFiles) await removeAll(path);
  for (const { message } of failures.slice(1)) note(message);
  if (failures.length) throw failures[0];
  return result;
}

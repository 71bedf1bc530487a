// The part of a removal that follows the move. Each stage can be run again after a kill.
import { removeAll, sizeOf } from "../../base/disk.ts";
import { allOf, asFailure } from "../../base/error.ts";
import { exists } from "../../base/files.ts";
import { readClaim } from "../claim.ts";
import type { Tree } from "../git/admin.ts";
import { withParents } from "../git/file_names.ts";
import type { Repository } from "../git/repository.ts";
import { refs, type Slot, slotOf } from "../layout.ts";
import { ownAdminFiles } from "../save/admin_files.ts";
import { saveHistory } from "../save/history.ts";
import { isWithin, listIgnored, rebuildable, smallIgnored } from "../save/ignored.ts";
import { keepFiles, keptFolder } from "../save/kept.ts";
import { copiedFiles } from "../save/private_files.ts";
import { holdsWork, release, type Released } from "../save/release.ts";
import { saveCommit, setCheckpoint } from "../save/saved_refs.ts";
import {
  cannotSave,
  isClean,
  knownSnapshot,
  readContents,
  readSnapshot,
  type Snapshot,
  writeSnapshot,
} from "../save/snapshot.ts";
import { requireSetup } from "../setup.ts";
import {
  dropEntry,
  type Entry,
  homeOf,
  isUnrestored,
  readEntries,
  trashedTree,
  writeEntry,
} from "./entry.ts";
import { cutLink, tidy } from "./move.ts";
import { isWorthRecord } from "./unrestored.ts";

/** More ignored files than this are sorted out only when the entry expires. */
const MAX_KEPT_AT_ONCE = 256;

/** The removal that `ensure --restore` brings back, unless a checkpoint has been made since. */
export async function latestRemoval(
  repository: Repository,
  slot: Slot,
): Promise<Entry | undefined> {
  const entry = readEntries(repository, slot).findLast(({ isLatest }) => isLatest);
  if (!entry) return undefined;
  const checkpoint = await repository.git.commitOf(refs.checkpoint(slot));
  return !checkpoint || checkpoint === entry.snapshot ? entry : undefined;
}

/** How surely what a tree held is somebody's work. A tool leaves ignored files in any tree. */
const WEIGHT = { nothing: 0, otherIgnored: 1, smallIgnored: 2, uncommitted: 3 };

function weightOf({ snapshot, hasWork }: Entry, isDirty = false): number {
  if (isDirty) return WEIGHT.uncommitted;
  if (snapshot) return WEIGHT.smallIgnored;
  return hasWork ? WEIGHT.otherIgnored : WEIGHT.nothing;
}

/** Whether earlier saved work, which this tree never took up, stays the thing to restore. */
async function standsBack(
  repository: Repository,
  entry: Entry,
  tree: Tree,
  isDirty: boolean,
): Promise<boolean> {
  const { git } = repository;
  const slot = slotOf(entry.identity);
  if (entry.cause === "displaced") return true;
  const checkpoint = await readSnapshot(git, refs.checkpoint(slot));
  // A checkpoint has more than the index of a deleted folder.
  if (entry.cause === "vanished" && checkpoint) return true;
  const own = weightOf(entry, isDirty);
  if (checkpoint) {
    if (checkpoint.id === knownSnapshot(tree) || checkpoint.head !== entry.head) return false;
    return own < (await holdsWork(git, checkpoint) ? WEIGHT.uncommitted : WEIGHT.smallIgnored);
  }
  const earlier = await latestRemoval(repository, slot);
  return !!earlier && isUnrestored(earlier) && earlier.head === entry.head &&
    own < weightOf(earlier);
}

/** Makes `entry` the removal that a restore brings back. */
async function promote(
  repository: Repository,
  entry: Entry,
  tree: Tree,
  isDirty: boolean,
  snapshot?: Snapshot,
): Promise<void> {
  const slot = slotOf(entry.identity);
  if (snapshot) await setCheckpoint(repository, { slot }, tree, snapshot);
  else {
    // The tree has moved on from its checkpoint, so a restore must not go back to it.
    const old = await repository.git.commitOf(refs.checkpoint(slot));
    if (old) await saveCommit(repository, { slot }, old);
    if (old) await repository.git.updateRefs(`delete ${refs.checkpoint(slot)}`);
  }
  for (const earlier of readEntries(repository, slot).filter(({ id }) => id !== entry.id)) {
    const change = {
      isLatest: false,
      isSuperseded: earlier.isSuperseded || (isDirty && earlier.hasWork),
    };
    if (earlier.stage === "expired" && !isWorthRecord(repository, { ...earlier, ...change })) {
      dropEntry(repository, earlier);
    } else if (earlier.isLatest || change.isSuperseded !== earlier.isSuperseded) {
      writeEntry(repository, earlier, change);
    }
  }
}

/** From `moving` to `saved`: writes the saved ref from the tree as it lies in the trash. */
export async function saveTrashed(repository: Repository, moved: Entry): Promise<Entry> {
  const { git } = repository;
  const tree = trashedTree(repository, moved);
  cutLink(tree);
  const [contents, ignored, deleted] = await allOf([
    readContents(git, tree, { submodules: moved.submodules }),
    listIgnored(git, tree, moved.submodules),
    rebuildable(git, tree, moved.deleted, moved.submodules),
  ]);
  const { head, branch, nested } = contents;
  if (nested.length) {
    throw cannotSave(
      { path: homeOf(repository, moved) },
      `${nested[0]} is a repository of its own`,
      "Move it away or delete it",
    );
  }
  const lasting = ignored.filter((file) => !isWithin(file, deleted));
  const small = lasting.length > MAX_KEPT_AT_ONCE
    ? []
    : (await smallIgnored(repository, tree, lasting, deleted)).filter((file) =>
      file.isWellFormed()
    );
  keepFiles(tree, small, keptFolder(repository, moved.id));
  const isDirty = !branch || !await isClean(git, contents);
  const snapshot = isDirty || small.length
    ? await writeSnapshot(git, contents, moved.id)
    : undefined;
  if (snapshot) await saveCommit(repository, { slot: slotOf(moved.identity) }, snapshot.id);

  const copied = new Set(copiedFiles(tree).flatMap(withParents));
  const hasWork = !!snapshot || ownAdminFiles(repository, tree).files.length > 0 ||
    lasting.some((file) => !copied.has(file.replace(/\/$/, "")));
  const entry = { ...moved, head, branch, deleted, hasWork, snapshot: snapshot?.id ?? null };
  const isLatest = !await standsBack(repository, entry, tree, isDirty);
  if (isLatest) await promote(repository, entry, tree, isDirty, snapshot);
  return writeEntry(repository, entry, { stage: "saved", isLatest });
}

async function deleteRebuildable({ note }: Repository, entry: Entry, tree: Tree): Promise<number> {
  if (entry.deleted.length) requireSetup(tree, entry.setup);
  for (const folder of entry.deleted) {
    await removeAll(`${tree.path}/${folder}`).catch((error) => note(asFailure(error).message));
  }
  return await sizeOf(tree.path) + await sizeOf(tree.admin);
}

/** From `saved` to `whole`: lets go of the branch if it is finished, and deletes what a tool rebuilds. */
export async function completeRemoval(
  repository: Repository,
  entry: Entry,
): Promise<{ entry: Entry; keptBranch: string | null }> {
  const slot = slotOf(entry.identity);
  const tree = trashedTree(repository, entry);
  const letGo = async (): Promise<Released> => {
    const claim = entry.cause === "displaced" ? undefined : await readClaim(repository, slot);
    // After a kill the claim may have gone already, or an older release may have made a new tree.
    if (claim?.id === entry.claim && !exists(`${claim.path}/.git`)) {
      return await release(repository, claim, { tree, branch: entry.branch, landed: entry.landed });
    }
    return { history: await saveHistory(repository, slot, tree), keptBranch: null };
  };
  const [{ history, keptBranch }, bytes] = await allOf([
    letGo(),
    deleteRebuildable(repository, entry, tree),
  ]);
  await repository.git.updateRefs(`delete ${refs.moving(slot)}`);
  const whole = writeEntry(repository, entry, { stage: "whole", history, bytes });
  await tidy(repository, homeOf(repository, entry));
  return { entry: whole, keptBranch };
}

// The part of a removal that follows the move. Each stage can be run again after a kill.
import { diskUse } from "../../system/disk.ts";
import { allOf } from "../../system/error.ts";
import { exists } from "../../system/files.ts";
import { readClaim } from "../clone/claim.ts";
import type { Repository } from "../clone/repository.ts";
import { keyOfWorkspace, refs } from "../clone/layout.ts";
import { ownAdminFiles } from "../tree/admin_files.ts";
import { saveHistory } from "./history.ts";
import { sortIgnored } from "./ignored.ts";
import { keepFiles, keptFolder, keptFolders } from "../tree/kept.ts";
import { release, type Released } from "./release.ts";
import { keepSnapshot, saveCommit, setCheckpoint } from "../tree/saved_refs.ts";
import {
  isClean,
  knownSnapshot,
  readContents,
  readSnapshot,
  type Snapshot,
} from "../tree/snapshot.ts";
import { hasNewWork } from "./choose.ts";
import { homeOf, type RemovalRecord, trashedTree, writeEntry } from "./record.ts";
import { cutLink, tidy } from "./move.ts";
import { holdsRepository } from "./unsavable.ts";

/** The checkpoint is a workspace's latest work, so a removal that has work takes its place. */
async function replaceCheckpoint(
  repository: Repository,
  entry: RemovalRecord,
  snapshot?: Snapshot,
): Promise<void> {
  const { git } = repository;
  const [key, tree] = [keyOfWorkspace(entry.identity), trashedTree(repository, entry)];
  const old = await readSnapshot(git, refs.checkpoint(key));
  // A checkpoint has more than the index of a deleted folder.
  if (entry.cause === "displaced" || (entry.cause === "vanished" && old)) return;
  if (snapshot) return await setCheckpoint(repository, { key }, tree, snapshot);
  // A clean tree that has held the checkpoint has moved on from it.
  if (!old || !(hasNewWork(entry, old) || old.id === knownSnapshot(tree))) return;
  await saveCommit(repository, { key }, old.id);
  await git.updateRefs(`delete ${refs.checkpoint(key)}`);
}

/** From `moving` to `saved`: writes the saved ref from the tree as it lies in the trash. */
export async function saveTrashed(
  repository: Repository,
  moved: RemovalRecord,
): Promise<RemovalRecord> {
  const { git } = repository;
  const tree = trashedTree(repository, moved);
  cutLink(tree);
  const [contents, ignored] = await allOf([
    readContents(git, tree, { submodules: moved.submodules }),
    sortIgnored(repository, tree, moved.submodules),
  ]);
  const { head, branch, nested } = contents;
  if (nested.length) throw holdsRepository({ path: homeOf(repository, moved) }, nested[0]);
  const small = ignored.small.filter((file) => file.isWellFormed());
  keepFiles(tree, small, keptFolder(repository, moved.id));
  const snapshot = branch && await isClean(git, contents)
    ? undefined
    : await keepSnapshot(repository, contents, moved.id);
  if (snapshot) await saveCommit(repository, { key: keyOfWorkspace(moved.identity) }, snapshot.id);

  const hasWork = !!snapshot || ignored.hasOwn || ownAdminFiles(repository, tree).files.length > 0;
  const entry = { ...moved, head, branch, deleted: [], hasWork, snapshot: snapshot?.id ?? null };
  await replaceCheckpoint(repository, entry, snapshot);
  return writeEntry(repository, entry, { stage: "saved" });
}

/** The disk that an entry takes. Its kept files are other names of files in its tree. */
export function sizeOfEntry(repository: Repository, entry: RemovalRecord): number {
  const { path, admin } = trashedTree(repository, entry);
  return diskUse(path, admin, ...keptFolders(repository, entry.id));
}

/** From `saved` to `whole`: lets go of the branch if it is finished. */
export async function completeRemoval(
  repository: Repository,
  entry: RemovalRecord,
): Promise<{ entry: RemovalRecord; keptBranch: string | null }> {
  const key = keyOfWorkspace(entry.identity);
  const tree = trashedTree(repository, entry);
  const letGo = async (): Promise<Released> => {
    const claim = entry.cause === "displaced" ? undefined : await readClaim(repository, key);
    // After a kill the claim may have gone already, or someone may have made a worktree there.
    if (claim?.id === entry.claim && !exists(`${claim.path}/.git`)) {
      return await release(repository, claim, { tree, branch: entry.branch, landed: entry.landed });
    }
    return { history: await saveHistory(repository, key, tree), keptBranch: null };
  };
  const { history, keptBranch } = await letGo();
  const bytes = sizeOfEntry(repository, entry);
  await repository.git.updateRefs(`delete ${refs.moving(key)}`);
  const whole = writeEntry(repository, entry, { stage: "whole", history, bytes });
  await tidy(repository, homeOf(repository, entry));
  return { entry: whole, keptBranch };
}

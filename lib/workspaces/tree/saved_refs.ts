// Refs that keep work which is no longer in a tree.
import { removeAll } from "../../system/disk.ts";
import { exists } from "../../system/files.ts";
import type { Claim } from "../clone/claim.ts";
import type { Tree } from "../../git/admin.ts";
import type { Repository } from "../clone/repository.ts";
import { refs } from "../clone/layout.ts";
import { lfsFolder } from "./kept.ts";
import { keepLfs } from "./kept_lfs.ts";
import {
  type Contents,
  isClean,
  knownSnapshot,
  noteSnapshot,
  type Snapshot,
  writeSnapshot,
} from "./snapshot.ts";

/** Gives a commit a ref that is never taken away, and returns the ref. */
export async function saveCommit(
  { git }: Repository,
  { key }: Pick<Claim, "key">,
  commit: string,
): Promise<string> {
  await git.updateRefs(`update ${refs.saved(key, commit)} ${commit}`);
  return refs.saved(key, commit);
}

/** Writes a snapshot, and keeps the LFS content that it needs. The caller gives it a ref. */
export async function keepSnapshot(
  repository: Repository,
  contents: Contents,
  kept?: string,
): Promise<Snapshot> {
  const snapshot = await writeSnapshot(repository.git, contents, kept);
  await keepLfs(repository, snapshot);
  return snapshot;
}

/** Saves what a tree holds before it is replaced, unless its branch has all of it. */
export async function setAside(
  repository: Repository,
  claim: Pick<Claim, "key">,
  contents: Contents,
): Promise<void> {
  const { git, note } = repository;
  if (contents.branch && await isClean(git, contents)) return;
  const ref = await saveCommit(repository, claim, (await keepSnapshot(repository, contents)).id);
  note(`What the tree held before is in ${ref}`);
}

/** Makes a snapshot the one that `ensure --restore` brings back. */
export async function setCheckpoint(
  repository: Repository,
  claim: Pick<Claim, "key">,
  tree: Tree,
  snapshot: Snapshot,
): Promise<void> {
  const { git, note } = repository;
  const ref = refs.checkpoint(claim.key);
  const old = await git.commitOf(ref);
  // One that this tree never held is other work, and a reflog expires.
  if (old && old !== knownSnapshot(tree) && !await git.commitOf(refs.saved(claim.key, old))) {
    const saved = await saveCommit(repository, claim, old);
    note(`The checkpoint before this one was never restored. Its work stays in ${saved}`);
  }
  await git.run(["update-ref", "--create-reflog", "-m", "cleat", ref, snapshot.id]);
  noteSnapshot(tree, snapshot);
  if (old) await releaseLfs(repository, old);
}

/** A checkpoint that only the reflog has is left to git's and LFS's own pruning. */
async function releaseLfs(repository: Repository, snapshot: string): Promise<void> {
  const folder = lfsFolder(repository, snapshot);
  if (!exists(folder)) return;
  const args = ["for-each-ref", `--points-at=${snapshot}`, "refs/cleat/saved", refs.checkpoint("")];
  if (!await repository.git.run(args)) await removeAll(folder);
}

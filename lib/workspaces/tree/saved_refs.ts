// Refs that keep work which is no longer in a tree.
import type { Claim } from "../clone/claim.ts";
import type { Tree } from "../../git/admin.ts";
import type { Repository } from "../clone/repository.ts";
import { refs } from "../clone/layout.ts";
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

/** Saves what a tree holds before it is replaced, unless its branch has all of it. */
export async function setAside(
  repository: Repository,
  claim: Pick<Claim, "key">,
  contents: Contents,
): Promise<void> {
  const { git, note } = repository;
  if (contents.branch && await isClean(git, contents)) return;
  const ref = await saveCommit(repository, claim, (await writeSnapshot(git, contents)).id);
  note(`What the tree held before is in ${ref}`);
}

/** Makes a snapshot the one that `ensure --restore` brings back. */
export async function setCheckpoint(
  repository: Repository,
  claim: Pick<Claim, "key">,
  tree: Tree,
  snapshot: Snapshot,
): Promise<void> {
  const { git } = repository;
  const ref = refs.checkpoint(claim.key);
  const old = await git.commitOf(ref);
  // One that this tree never held is other work, and a reflog expires.
  if (old && old !== knownSnapshot(tree)) await saveCommit(repository, claim, old);
  await git.run(["update-ref", "--create-reflog", "-m", "cleat", ref, snapshot.id]);
  noteSnapshot(tree, snapshot);
}

// Refs that keep work which is no longer in a tree.
import type { Claim } from "../claim.ts";
import type { Repository } from "../git/repository.ts";
import { refs } from "../layout.ts";
import { type Contents, isClean, writeSnapshot } from "./snapshot.ts";

/** Gives a commit a ref that is never taken away, and returns the ref. */
export async function saveCommit(
  { git }: Repository,
  { slot }: Pick<Claim, "slot">,
  commit: string,
): Promise<string> {
  await git.updateRefs(`update ${refs.saved(slot, commit)} ${commit}`);
  return refs.saved(slot, commit);
}

/** Saves what a tree holds before it is replaced, unless its branch has all of it. */
export async function setAside(
  repository: Repository,
  claim: Claim,
  contents: Contents,
): Promise<void> {
  const { git, note } = repository;
  if (contents.branch && await isClean(git, contents)) return;
  note(
    `What the tree held before is in ${await saveCommit(
      repository,
      claim,
      (await writeSnapshot(git, contents)).id,
    )}`,
  );
}

import { CleatError } from "../../base/error.ts";
import type { Tree } from "../git/admin.ts";
import type { Claim } from "../claim.ts";
import { refs } from "../layout.ts";
import { restoreKept } from "./private_files.ts";
import type { Repository } from "../git/repository.ts";
import {
  type Contents,
  isClean,
  isSameContents,
  knownSnapshot,
  noteSnapshot,
  readContents,
  readSnapshot,
  replaceContents,
  writeSnapshot,
} from "./snapshot.ts";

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

/** Brings back the latest checkpoint or removal. `isFresh`: this call made the folder, so nobody works in it. */
export async function restore(
  repository: Repository,
  claim: Claim,
  tree: Tree,
  isFresh: boolean,
): Promise<void> {
  const { git, note } = repository;
  const ref = refs.checkpoint(claim.slot);
  const snapshot = await readSnapshot(git, ref);
  if (!snapshot) return note("There is no saved work to restore");
  const now = await readContents(git, tree);
  const isBlank = await isClean(git, now);
  const hasMovedOn = !isFresh && !(isBlank && now.head === snapshot.head);
  if (hasMovedOn && knownSnapshot(tree) === snapshot.id) return;
  if (!isSameContents(now, snapshot) || now.branch !== snapshot.branch) {
    if (!isBlank && !isFresh) {
      throw new CleatError(
        "restore_conflict",
        `${tree.path} has changes of its own: commit them, then run \`git stash apply ${ref}\` there`,
      );
    }
    await setAside(repository, claim, now);
    await replaceContents(git, tree, now, snapshot);
    const branch = snapshot.branch?.replace("refs/heads/", "");
    const isBack = !branch || (await git.commitOf(snapshot.branch!) === snapshot.head &&
      (await git.in(tree.path).attempt(["switch", "-q", "--end-of-options", branch])).code === 0);
    if (!isBack) note(`${branch} has moved or is in use, so the work is back on a detached HEAD`);
  }
  if (snapshot.kept) restoreKept(repository, tree, snapshot.kept);
  noteSnapshot(tree, snapshot);
}

import { Failure } from "../../base/error.ts";
import type { Claim } from "../claim.ts";
import type { Tree } from "../git/admin.ts";
import type { Repository } from "../git/repository.ts";
import { refs } from "../layout.ts";
import { restoreKept } from "./private_files.ts";
import { setAside } from "./saved_refs.ts";
import {
  isClean,
  isSameContents,
  knownSnapshot,
  noteSnapshot,
  readContents,
  readSnapshot,
  replaceContents,
} from "./snapshot.ts";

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
      throw new Failure(
        "restore_conflict",
        `${tree.path} has changes of its own`,
        { fix: `Commit them, then run \`git stash apply ${ref}\` there` },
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

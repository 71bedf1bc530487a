// `ensure --restore` for a removal that is still in the trash.
import { Failure } from "../../system/error.ts";
import { exists } from "../../system/files.ts";
import { isInside } from "../../system/path.ts";
import { someOf } from "../../system/text.ts";
import type { Claim } from "../clone/claim.ts";
import { copyIncluded } from "../tree/include.ts";
import { discardUnfinished } from "../../git/admin.ts";
import { withRepositoryLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { listWorktrees } from "../clone/worktrees.ts";
import { isWithin } from "./ignored.ts";
import { holdsWork } from "./release.ts";
import { trashTree } from "./remove.ts";
import { describeDetached, noteRestored } from "./restore.ts";
import { restoreLfs } from "../tree/kept_lfs.ts";
import { isClean, knownSnapshot, readContents, readSnapshot } from "../tree/snapshot.ts";
import { requireSetup } from "../tree/setup.ts";
import { finishedTree } from "../tree/tree.ts";
import { restoreCommandFor } from "./choose.ts";
import { homeOf, type RemovalRecord, trashedTree, writeEntry } from "./record.ts";
import { clearPlace, moveBack } from "./move.ts";
import { commandLine } from "../../system/shell.ts";

/** Lets a restore ask whether an agent is inside a tree, which only the episodes know. */
export type IsVacant = (path: string) => boolean;

/** Puts HEAD where the files are. Resolves to whether it could stay on its branch. */
async function attachHead(repository: Repository, entry: RemovalRecord): Promise<boolean> {
  const { git } = repository;
  const { head, branch } = entry;
  const inTrash = git.at(trashedTree(repository, entry));
  if (!branch) return true;
  const tip = await git.commitOf(branch);
  const isInUse = (await listWorktrees(repository)).some((other) =>
    `refs/heads/${other.branch}` === branch
  );
  const canStay = !isInUse &&
    (tip
      ? tip === head
      : (await git.attempt(["update-ref", "-m", "cleat", branch, head!, ""])).code === 0);
  if (!canStay) await inTrash.run(["update-ref", "-m", "cleat", "--no-deref", "HEAD", head!]);
  // An expiry that was refused has detached it.
  else if (await inTrash.ask(["symbolic-ref", "-q", "HEAD"]) !== branch) {
    await inTrash.run(["symbolic-ref", "HEAD", branch]);
  }
  return canStay;
}

/** Takes a tree out of the way that a plain `ensure` has made since. Resolves to whether the place is free. */
async function displace(
  repository: Repository,
  claim: Claim,
  entry: RemovalRecord,
  isVacant: IsVacant,
): Promise<boolean> {
  const { git, note, here } = repository;
  const tree = finishedTree(repository, claim);
  if (!tree) return true;
  if (exists(tree.path)) {
    if (entry.snapshot && knownSnapshot(tree) === entry.snapshot) return false;
    const where = trashedTree(repository, entry).path;
    if (!await isClean(git, await readContents(git, tree))) {
      const saved = entry.snapshot ? await readSnapshot(git, entry.snapshot) : undefined;
      const fix = await holdsWork(git, saved)
        ? `To combine the two, commit them and run \`git stash apply ${saved!.id}\` there. ` +
          `To trade them, remove the workspace and run \`${restoreCommandFor(repository, entry)}\``
        : `Copy what you need from ${where}`;
      throw new Failure("restore_conflict", `${tree.path} has changes of its own`, {
        fix,
      });
    }
    if (!isVacant(tree.path)) {
      note(
        `An agent is in ${tree.path}, or may be, so only the saved work comes back. The whole removed tree is in ${where}`,
      );
      return false;
    }
  }
  const { entry: displaced } = await trashTree(repository, claim, tree, "displaced");
  if (displaced.hasWork || displaced.head !== entry.head) {
    note(
      `The tree that was here has gone to the trash: ${trashedTree(repository, displaced).path}. ` +
        `To get it back: ${restoreCommandFor(repository, displaced)}`,
    );
  }
  if (isInside(here.dir, tree.path)) {
    note(
      `Your shell is in the folder that went to the trash. Run \`${
        commandLine("posix", ["cd", tree.path])
      }\` again`,
    );
  }
  return true;
}

/** Moves an entry back to where it was, and resolves to whether it did. */
export async function bringBack(
  repository: Repository,
  claim: Claim,
  entry: RemovalRecord,
  isVacant: IsVacant,
): Promise<boolean> {
  const { git, note } = repository;
  const { path } = claim;
  if (!entry.head || !await git.commitOf(entry.head) || homeOf(repository, entry) !== path) {
    note(
      `Its last removal does not fit this workspace any more, and stays in ${
        trashedTree(repository, entry).path
      }`,
    );
    return false;
  }
  // Also for the `git stash apply` that a refusal advises.
  if (entry.snapshot) await restoreLfs(repository, entry.snapshot);
  if (!await displace(repository, claim, entry, isVacant)) return false;
  await withRepositoryLock(repository, () => discardUnfinished(repository.commonDir, path));
  clearPlace(path);
  const trashed = trashedTree(repository, entry);
  if (entry.deleted.length) requireSetup(trashed, entry.setup);
  noteRestored(trashed);
  const isAttached = await attachHead(repository, entry);
  await moveBack(repository, writeEntry(repository, entry, { stage: "restoring" }));

  const tree = finishedTree(repository, claim)!;
  if (!isAttached) {
    const name = entry.branch!.replace("refs/heads/", "");
    // With nothing uncommitted, the branch's later commits are the better place to go on from.
    const isClear = await isClean(git, await readContents(git, tree));
    const args = ["switch", "-q", "--no-overwrite-ignore", "--end-of-options", name];
    const hasFollowed = isClear && (await git.in(path).withoutHooks().attempt(args)).code === 0;
    note(
      hasFollowed
        ? `${name} has moved since, and the tree has followed it`
        : describeDetached(name),
    );
  }
  if (entry.deleted.length) {
    await copyIncluded(repository, tree, (file) => isWithin(file, entry.deleted));
    note(`${someOf(entry.deleted)} was deleted in the trash, and must be built again`);
  }
  return true;
}

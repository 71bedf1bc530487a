import { Failure, quoted } from "../system/error.ts";
import { exists, fileInfo } from "../system/files.ts";
import { someOf } from "../system/text.ts";
import { amendLocalState } from "./clone/local_state.ts";
import { readClaim } from "./clone/claim.ts";
import { unlockLate } from "./tree/check_out.ts";
import { checkRemoteIsKnown, publish } from "./remote/publish.ts";
import type { Tree } from "../git/admin.ts";
import type { Git } from "../git/git.ts";
import { borrowingLock } from "./clone/locks.ts";
import type { Repository } from "./clone/repository.ts";
import { nameInKey, refs, type WorkspaceKey } from "./clone/layout.ts";
import { finishWorkspace } from "./remove/finish.ts";
import { finishedTree } from "./tree/tree.ts";
import { forgetRestore } from "./remove/restore.ts";
import { keepSnapshot, setCheckpoint } from "./tree/saved_refs.ts";
import { readContents, readIndexEntries } from "./tree/snapshot.ts";

/** Saved work. */
export interface Checkpoint {
  /** The workspace's checkpoint ref. Earlier checkpoints are in its reflog. */
  ref: string;
  /** The commit. `git stash apply` takes it. */
  commit: string;
  /** The remote that it was published to. */
  remote: string | null;
}

/** A checkpoint has a submodule's commit, and nothing from inside it. */
async function changedSubmodules(git: Git, tree: Tree): Promise<string[]> {
  if (!exists(`${tree.path}/.gitmodules`)) return [];
  const found: string[] = [];
  for (const { file } of (await readIndexEntries(git.at(tree))).filter((e) => e.isSubmodule)) {
    if (!exists(`${tree.path}/${file}/.git`)) continue;
    const own = await Promise.all([
      ["status", "--porcelain", "--untracked-files=normal"],
      ["rev-list", "-1", "HEAD", "--not", "--remotes", "--tags"],
    ].map((args) => git.in(`${tree.path}/${file}`).attempt(args)));
    if (own.some(({ stdout }) => stdout)) found.push(file);
  }
  return found;
}

export function checkpoint(unlocked: Repository, key: WorkspaceKey): Promise<Checkpoint> {
  return borrowingLock(unlocked, key, async (repository, isBorrowed) => {
    const { git, note } = repository;
    if (!isBorrowed) await finishWorkspace(repository, key);
    const claim = await readClaim(repository, key);
    const tree = claim && finishedTree(repository, claim);
    if (!tree || !exists(tree.path)) throw noWorkspace(nameInKey(key));
    await unlockLate(repository, tree);
    const contents = await readContents(git, tree);
    const copies = contents.unsaved.filter((file) => !fileInfo(`${tree.path}/${file}`)?.isSymlink);
    if (copies.length) {
      note(
        `What .worktreeinclude has copied is not in the checkpoint until you add it: ${
          someOf(copies)
        }`,
      );
    }
    if (contents.hasConflicts) note("The checkpoint has the conflict markers as plain edits");
    for (const folder of contents.nested) {
      note(`${folder} is a repository of its own, and is not in the checkpoint`);
    }
    for (const folder of await changedSubmodules(git, tree)) {
      note(`The edits and unpushed commits in the submodule ${folder} are not in the checkpoint`);
    }
    const snapshot = await keepSnapshot(repository, contents);
    await setCheckpoint(repository, claim, tree, snapshot);
    forgetRestore(tree);
    await checkRemoteIsKnown(repository, claim);
    const { remote } = amendLocalState(repository, claim, {});
    if (remote) await publish(repository, claim, remote, tree, snapshot);
    return { ref: refs.checkpoint(key), commit: snapshot.id, remote };
  });
}

export function noWorkspace(name: string): Failure {
  return new Failure(
    "not_found",
    `This repository has no workspace ${quoted(name)}`,
    { fix: "`cleat workspace trash` lists those that were merged or removed" },
  );
}

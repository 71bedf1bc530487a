import { Failure } from "../../base/error.ts";
import { exists } from "../../base/files.ts";
import { amendBinding } from "../binding.ts";
import { readClaim } from "../claim.ts";
import { publish } from "../fleet/fleet.ts";
import { withWorkspaceLock } from "../git/locks.ts";
import type { Repository } from "../git/repository.ts";
import { refs, type Slot } from "../layout.ts";
import { finishSlot } from "../trash/finish.ts";
import { finishedTree } from "../tree.ts";
import { setCheckpoint } from "./saved_refs.ts";
import { readContents, writeSnapshot } from "./snapshot.ts";

/** Saved work. */
export interface Checkpoint {
  /** The workspace's checkpoint ref. Earlier checkpoints are in its reflog. */
  ref: string;
  /** The commit. `git stash apply` takes it. */
  commit: string;
  /** The remote that it was published to. */
  remote: string | null;
}

export function checkpoint(unlocked: Repository, slot: Slot): Promise<Checkpoint> {
  return withWorkspaceLock(unlocked, slot, async (repository) => {
    await finishSlot(repository, slot);
    const claim = await readClaim(repository, slot);
    const tree = claim && finishedTree(repository, claim);
    if (!tree || !exists(tree.path)) throw noWorkspace();
    const contents = await readContents(repository.git, tree);
    for (const folder of contents.nested) {
      repository.note(`${folder} is a repository of its own, and is not in the checkpoint`);
    }
    const snapshot = await writeSnapshot(repository.git, contents);
    await setCheckpoint(repository, claim, tree, snapshot);
    const { remote } = amendBinding(repository, claim, {});
    if (remote) await publish(repository, claim, remote, snapshot);
    return { ref: refs.checkpoint(slot), commit: snapshot.id, remote };
  });
}

export function noWorkspace(): Failure {
  return new Failure(
    "not_found",
    "There is no such workspace in this repository",
    { fix: "See `cleat workspace list`" },
  );
}

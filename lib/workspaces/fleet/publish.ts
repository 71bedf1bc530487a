// Makes a checkpoint the fleet's latest, with no more in it than `git status` shows.
import { Failure } from "../../base/error.ts";
import { someOf } from "../../base/text.ts";
import { amendBinding, bindingFor } from "../binding.ts";
import type { Claim } from "../claim.ts";
import type { Tree } from "../git/admin.ts";
import { writeCommit } from "../git/commit.ts";
import type { Git } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { refs } from "../layout.ts";
import { saveCommit } from "../save/saved_refs.ts";
import { readContents, type Snapshot, writeSnapshot } from "../save/snapshot.ts";
import { staleHead } from "./change.ts";
import { readRemoteHead, swapRemoteHead } from "./remote.ts";

/** An earlier release noted a job's remote only in the state dir, which may be another one now. */
export async function checkRemoteIsKnown(repository: Repository, claim: Claim): Promise<void> {
  const { remote, isRetired } = bindingFor(repository, claim);
  if (remote || isRetired) return;
  const traces = [refs.published(claim.slot), `refs/cleat/fetched/*/${claim.slot}`];
  if (!await repository.git.run(["for-each-ref", `--contains=${claim.id}`, ...traces])) return;
  throw new Failure(
    "unknown_remote",
    `The checkpoint is only in ${
      refs.checkpoint(claim.slot)
    }: this state dir does not know the job's remote`,
    {
      fix:
        "Run `ensure` with --remote once, or for a job that is over `retire`, and then this again",
    },
  );
}

function changedFiles(git: Git, from: string, to: string, ...flags: string[]): Promise<string[]> {
  return git.list(["diff-tree", "-r", "-z", "--name-only", ...flags, from, to]);
}

/** The untracked files of a snapshot that the remote's commit `earlier` did not have. */
async function newlyUntracked(git: Git, snapshot: Snapshot, earlier: string): Promise<string[]> {
  const added = (from: string) => changedFiles(git, from, snapshot.workTree, "--diff-filter=A");
  const [untracked, fresh] = await Promise.all([added(snapshot.indexTree), added(earlier)]);
  return [...new Set(untracked).intersection(new Set(fresh))];
}

/** Publishes the tree, if nobody else has since this machine last looked. `whole` is its checkpoint. */
export async function publish(
  repository: Repository,
  claim: Claim,
  remote: string,
  tree: Tree,
  whole: Snapshot,
): Promise<void> {
  const { git, note } = repository;
  const shown = await readContents(git, tree, { onlyShown: true });
  const snapshot = shown.workTree === whole.workTree ? whole : await writeSnapshot(git, shown);
  const { remoteHead, unanswered } = bindingFor(repository, claim);
  const isOurs = (head: string | null) =>
    head !== null && (head === remoteHead || unanswered.includes(head));
  const id = await writeCommit(
    git,
    snapshot.workTree,
    [claim.id, snapshot.id],
    `publish ${claim.branch}`,
  );
  const earlier = await readRemoteHead(repository, remote, claim.slot);
  let head = earlier;
  if (isOurs(head)) amendBinding(repository, claim, { unanswered: [...unanswered, id] });
  while (head !== id && isOurs(head)) {
    head = await swapRemoteHead(repository, remote, claim.slot, head, id);
  }
  if (head !== id) {
    const cause = head ? "has a later checkpoint from another worker" : "was retired";
    throw staleHead(claim, remote, cause, await saveCommit(repository, claim, whole.id));
  }
  await git.updateRefs(`update ${refs.published(claim.slot)} ${id}`);
  amendBinding(repository, claim, { remoteHead: id, unanswered: [] });

  const untracked = await newlyUntracked(git, snapshot, earlier!);
  if (untracked.length) note(`Published untracked files to ${remote}: ${someOf(untracked, 20)}`);
  const hidden = snapshot === whole ? [] : await changedFiles(git, shown.workTree, whole.workTree);
  if (hidden.length) note(`Did not publish what \`git status\` hides: ${someOf(hidden, 20)}`);
}

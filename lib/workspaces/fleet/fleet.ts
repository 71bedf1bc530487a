import { asFailure, Failure, type OnProblem } from "../../base/error.ts";
import { corruptRecord } from "../../state/record.ts";
import { amendBinding, bindingFor, bindingPath, readBinding } from "../binding.ts";
import { checkClaim, type Claim, claimIn, readClaim } from "../claim.ts";
import type { Tree } from "../git/admin.ts";
import { readCommit, writeCommit } from "../git/commit.ts";
import { withWorkspaceLock } from "../git/locks.ts";
import type { Repository } from "../git/repository.ts";
import { type IdentityFields, namespaceOf } from "../identity.ts";
import { checkUsable, refs, type Slot, slotOf } from "../layout.ts";
import { saveCommit, setAside } from "../save/saved_refs.ts";
import {
  contentsAt,
  isSameContents,
  readContents,
  readSnapshot,
  replaceContents,
  type Snapshot,
  writeSnapshot,
} from "../save/snapshot.ts";
import { checkRemote, fetchChanges, readRemoteHead, swapRemoteHead } from "./remote.ts";

// A change is one ref on the remote, so that one compare-and-swap decides everything. It points to
// the claim, or to a commit whose parents are the claim and the latest checkpoint.

/** A change as the remote has it. */
interface Change {
  head: string;
  claim: Claim;
  snapshot?: Snapshot;
}

/** A job that some machine has claimed on a remote. */
export interface RemoteWorkspace extends IdentityFields {
  /** The branch that each machine makes for it. */
  branch: string;
  /** The commit that it started from. */
  base: string;
  /** The commit of its latest checkpoint. */
  checkpoint: string | null;
}

async function readChange(
  repository: Repository,
  remote: string,
  slot: Slot,
  revision: string,
): Promise<Change> {
  const { git } = repository;
  const source = `${refs.change(slot)} on ${remote}`;
  const tip = await readCommit(git, revision);
  const [first, checkpoint] = tip?.parents ?? [];
  const claim = checkpoint ? await readCommit(git, first) : tip;
  if (!claim) throw corruptRecord(source, "it is not a commit");
  const snapshot = checkpoint ? await readSnapshot(git, checkpoint) : undefined;
  return { head: tip!.id, claim: claimIn(repository, claim, slot, source), snapshot };
}

async function fetchChange(repository: Repository, remote: string, slot: Slot): Promise<Change> {
  return await readChange(
    repository,
    remote,
    slot,
    await fetchChanges(repository, remote, slot) + slot,
  );
}

function staleHead(
  { identity, path }: Claim,
  remote: string,
  cause: string,
  ref: string,
): Failure {
  return new Failure(
    "stale_head",
    `${identity.workspaceName} ${cause} on ${remote}. Your files are untouched, and saved in ${ref}`,
    {
      fix:
        `To go on from the remote's state, run \`cleat workspace remove ${path}\` and ensure again`,
    },
  );
}

export interface Membership extends Change {
  remote: string;
  /** The commit that this machine's work builds on, if that is not `head`. */
  behindAt?: string;
}

interface LocalSide {
  local?: Claim;
  /** The claim to make if the remote has none. */
  draft(): Promise<Claim>;
  /** Throws if this clone has no room for the claim. */
  vet(claim: Claim): Promise<unknown>;
}

/** Claims a job on the remote, or adopts the claim that is there. Only then is it claimed here. */
export async function joinFleet(
  repository: Repository,
  remote: string,
  identity: IdentityFields,
  { local, draft, vet }: LocalSide,
): Promise<Membership> {
  const slot = slotOf(identity);
  const known = local && bindingFor(repository, local);
  if (known?.remote && known.remote !== remote) {
    throw new Failure(
      "binding_mismatch",
      `${identity.workspaceName} is bound to the remote ${known.remote}, not ${remote}`,
    );
  }
  let head = await readRemoteHead(repository, remote, slot);
  // Earlier attempts may still land, so all of them are remembered.
  let unanswered = readBinding(bindingPath(repository, slot))?.unanswered ?? [];
  if (!head) {
    const own = await draft();
    unanswered = [...unanswered, own.id];
    amendBinding(repository, own, { unanswered });
    head = await swapRemoteHead(repository, remote, slot, null, own.id);
  }
  const isOurs = head === known?.remoteHead || unanswered.includes(head!);
  const change = isOurs && await repository.git.commitOf(head!)
    ? await readChange(repository, remote, slot, head!)
    : await fetchChange(repository, remote, slot);
  const { claim } = change;
  checkClaim(repository, claim, identity);
  if (local && local.branch !== claim.branch) {
    throw new Failure(
      "binding_mismatch",
      `This job is ${local.branch} here and ${claim.branch} on ${remote}`,
      { fix: "Remove the one here first" },
    );
  }
  await vet(claim);
  const isWinner = unanswered.includes(claim.id);
  const isSameClaim = local?.id === claim.id;
  const builtOn = known?.remoteHead ?? local?.id;
  amendBinding(repository, claim, {
    remote,
    isNew: isWinner || (isSameClaim && !!known?.remote && known.isNew),
    remoteHead: isOurs ? change.head : builtOn ?? null,
    unanswered: unanswered.filter((id) => id !== claim.id),
  });
  if (!isSameClaim) await repository.git.updateRefs(`update ${refs.claim(slot)} ${claim.id}`);
  return {
    ...change,
    remote,
    behindAt: isOurs || builtOn === change.head ? undefined : builtOn ?? claim.id,
  };
}

/**
 * Brings a tree to the remote's latest state, and resolves to whether it did. Work that only this
 * machine has is never overwritten: a tree in use is refused, and a branch is saved first.
 */
export async function catchUp(
  repository: Repository,
  fleet: Membership,
  tree: Tree,
  isFresh: boolean,
  wantsRestore: boolean,
): Promise<boolean> {
  const { git, note } = repository;
  const { claim, snapshot, behindAt, remote } = fleet;
  const hasLocalWork = wantsRestore && await git.commitOf(refs.checkpoint(claim.slot));
  if (!behindAt && (!isFresh || !snapshot || hasLocalWork)) return false;
  const latest = snapshot ?? await contentsAt(git, claim.base);
  const now = await readContents(git, tree);
  const branch = `refs/heads/${claim.branch}`;
  const tip = await git.commitOf(branch);
  const hasOwnCommits = tip && tip !== claim.base && !await git.isAncestor(tip, latest.head);
  // Commits made here since the checkpoint are the later state.
  if (!behindAt && hasOwnCommits) return false;
  if (isSameContents(now, latest)) return true;

  if (isFresh) await setAside(repository, claim, now);
  else {
    const old = await readChange(repository, remote, claim.slot, behindAt!).catch(() => undefined);
    if (!old || !isSameContents(now, old.snapshot ?? await contentsAt(git, old.claim.base))) {
      const { id } = await writeSnapshot(git, now);
      throw staleHead(
        claim,
        remote,
        "has changed here, and has a later state",
        await saveCommit(repository, claim, id),
      );
    }
  }
  if (hasOwnCommits) {
    const ref = await saveCommit(repository, claim, tip);
    note(`This machine's commits on ${claim.branch} are in ${ref}`);
  }
  await replaceContents(git, tree, now, latest, isFresh);
  await git.updateRefs(`update ${branch} ${latest.head}`);
  await git.in(tree.path).run(["symbolic-ref", "HEAD", branch]);
  return true;
}

/** Makes a snapshot the remote's latest, if nobody else has published since this machine last looked. */
export async function publish(
  repository: Repository,
  claim: Claim,
  remote: string,
  snapshot: Snapshot,
): Promise<void> {
  const { remoteHead, unanswered } = bindingFor(repository, claim);
  const isOurs = (head: string | null) =>
    head !== null && (head === remoteHead || unanswered.includes(head));
  const id = await writeCommit(
    repository.git,
    snapshot.workTree,
    [claim.id, snapshot.id],
    `publish ${claim.branch}`,
  );
  let head = await readRemoteHead(repository, remote, claim.slot);
  if (isOurs(head)) amendBinding(repository, claim, { unanswered: [...unanswered, id] });
  while (head !== id && isOurs(head)) {
    head = await swapRemoteHead(repository, remote, claim.slot, head, id);
  }
  if (head !== id) {
    const cause = head ? "has a later checkpoint from another worker" : "was retired";
    throw staleHead(claim, remote, cause, await saveCommit(repository, claim, snapshot.id));
  }
  await repository.git.updateRefs(`update ${refs.published(claim.slot)} ${id}`);
  amendBinding(repository, claim, { remoteHead: id, unanswered: [] });
}

/** Every change on a remote. */
export async function listRemote(
  repository: Repository,
  remote: string,
  onProblem?: OnProblem,
): Promise<RemoteWorkspace[]> {
  await checkRemote(repository, remote);
  const prefix = await fetchChanges(repository, remote, "*");
  const found: RemoteWorkspace[] = [];
  for (
    const ref of (await repository.git.run(["for-each-ref", "--format=%(refname)", prefix])).split(
      "\n",
    ).filter(Boolean)
  ) {
    try {
      const { claim: { identity, branch, base }, snapshot } = await readChange(
        repository,
        remote,
        ref.slice(prefix.length),
        ref,
      );
      found.push({ ...identity, branch, base, checkpoint: snapshot?.id ?? null });
    } catch (error) {
      if (!onProblem) throw error;
      onProblem(asFailure(error));
    }
  }
  return found;
}

/** What `retire` did. */
export interface Retirement {
  /** False if the remote did not have the change. */
  retired: boolean;
  /** The local ref that now holds its last checkpoint. */
  savedRef: string | null;
}

/** Deletes a change from the remote, after keeping its last checkpoint here. */
export async function retire(
  unlocked: Repository,
  identity: IdentityFields,
  remote: string,
): Promise<Retirement> {
  checkUsable(namespaceOf(identity), identity.workspaceName);
  await checkRemote(unlocked, remote);
  const slot = slotOf(identity);
  return await withWorkspaceLock(unlocked, slot, async (repository) => {
    const change = await readRemoteHead(repository, remote, slot)
      ? await fetchChange(repository, remote, slot)
      : undefined;
    if (change) checkClaim(repository, change.claim, identity);
    const savedRef = change?.snapshot
      ? await saveCommit(repository, { slot }, change.snapshot.id)
      : null;
    if (change && await swapRemoteHead(repository, remote, slot, change.head, null)) {
      throw new Failure(
        "busy",
        `A worker has just published ${identity.workspaceName}, so it was not retired`,
        { retryable: true },
      );
    }
    const local = await readClaim(repository, slot);
    if (local && bindingFor(repository, local).remote === remote) {
      amendBinding(repository, local, { remote: null, remoteHead: null, unanswered: [] });
    }
    return { retired: !!change, savedRef };
  });
}

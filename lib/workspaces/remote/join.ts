// `ensure --remote`: agreeing on a job's claim, and taking up the fleet's latest work.
import { Failure, unlessBug } from "../../system/error.ts";
import { amendLocalState, localStateOf, storedLocalState } from "../clone/local_state.ts";
import { checkClaim, type Claim } from "../clone/claim.ts";
import type { Tree } from "../../git/admin.ts";
import type { Repository } from "../clone/repository.ts";
import type { IdentityFields } from "../clone/identity.ts";
import { keyOfWorkspace, refs } from "../clone/layout.ts";
import { keepSnapshot, saveCommit, setAside } from "../tree/saved_refs.ts";
import { contentsAt, isSameContents, readContents, replaceContents } from "../tree/snapshot.ts";
import { type Change, readChange, staleHead } from "./change.ts";
import { decideCatchUp, decideJoin, mayCatchUp } from "./decide.ts";
import { isRemote, readRemoteHead, swapRemoteHead } from "./remote.ts";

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

/** A claim brings its base along, under a ref that no list of branches shows. */
async function mentionUnpushed(
  { git, note }: Repository,
  remote: string,
  base: string,
): Promise<void> {
  const count = Number(
    await git.run(["rev-list", "--count", base, "--not", `--remotes=${remote}`, "--"]),
  );
  if (!count) return;
  note(
    `Published ${count} unpushed commit${count > 1 ? "s" : ""} of the base to ${remote}, up to ${
      base.slice(0, 12)
    }. ` +
      `To start from what is there already, give --base ${remote}/<branch>`,
  );
}

/** The job's remote, unless that was renamed or removed. */
export async function boundRemote(repository: Repository, claim: Claim): Promise<string | null> {
  const { remote } = localStateOf(repository, claim);
  if (!remote || await isRemote(repository, remote)) return remote;
  repository.note(
    `The remote ${remote} is gone, so ${claim.identity.workspaceName} has only this machine's work. ` +
      "To share it again, give --remote the name of another",
  );
  return null;
}

/** Claims a job on the remote, or adopts the claim that is there. Only then is it claimed here. */
export async function joinFleet(
  repository: Repository,
  remote: string,
  identity: IdentityFields,
  { local, draft, vet }: LocalSide,
): Promise<Membership> {
  const key = keyOfWorkspace(identity);
  const known = local && localStateOf(repository, local);
  if (known?.remote && known.remote !== remote && await isRemote(repository, known.remote)) {
    throw new Failure(
      "binding_mismatch",
      `${identity.workspaceName} is bound to the remote ${known.remote}, not ${remote}`,
    );
  }
  let head = await readRemoteHead(repository, remote, key);
  // Earlier attempts may still land, so all of them are remembered.
  let unanswered = storedLocalState(repository, key)?.unanswered ?? [];
  if (!head) {
    const own = await draft();
    unanswered = [...unanswered, own.id];
    amendLocalState(repository, own, { unanswered });
    head = await swapRemoteHead(repository, remote, key, null, own.id);
    if (head === own.id) await mentionUnpushed(repository, remote, own.base);
  }
  const change = await readChange(repository, remote, key, head!);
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
  const { behindAt, ...update } = decideJoin({
    head: change.head,
    claim: claim.id,
    localClaim: local?.id,
    // The ref serves where an earlier release's local state is lost.
    remoteHead: known?.remoteHead ?? (local && await repository.git.commitOf(refs.published(key))),
    unanswered,
    owesNews: !!known?.remote && known.isNew,
  });
  amendLocalState(repository, claim, { ...update, remote });
  if (local?.id !== claim.id) {
    await repository.git.updateRefs(`update ${refs.claim(key)} ${claim.id}`);
  }
  return { ...change, remote, behindAt };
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
  const restoresOwn = wantsRestore && !!await git.commitOf(refs.checkpoint(claim.key));
  const isBehind = behindAt !== undefined;
  if (!mayCatchUp({ isBehind, isFresh, hasCheckpoint: !!snapshot, restoresOwn })) return false;
  const latest = snapshot ?? await contentsAt(git, claim.base);
  const now = await readContents(git, tree);
  const branch = `refs/heads/${claim.branch}`;
  const tip = await git.commitOf(branch);
  const hasOwnCommits = tip && tip !== claim.base && !await git.isAncestor(tip, latest.head);
  const old = isBehind &&
    await readChange(repository, remote, claim.key, behindAt).catch(unlessBug);
  const step = decideCatchUp({
    isBehind,
    isFresh,
    hasOwnCommits: !!hasOwnCommits,
    holdsLatest: isSameContents(now, latest),
    isUntouched: !!old &&
      isSameContents(now, old.snapshot ?? await contentsAt(git, old.claim.base)),
  });
  if (step === "keep" || step === "current") return step === "current";
  if (step === "stale") {
    const ref = await saveCommit(repository, claim, (await keepSnapshot(repository, now)).id);
    throw staleHead(claim, remote, "has changed here, and has a later state", ref);
  }
  if (isFresh) await setAside(repository, claim, now);
  if (hasOwnCommits) {
    const ref = await saveCommit(repository, claim, tip);
    note(`This machine's commits on ${claim.branch} are in ${ref}`);
  }
  await replaceContents(git, tree, now, latest, isFresh);
  await git.updateRefs(`update ${branch} ${latest.head}`);
  await git.in(tree.path).run(["symbolic-ref", "HEAD", branch]);
  return true;
}

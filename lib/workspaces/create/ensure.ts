// `ensure` finds, makes or repairs the one workspace of a job. Under that workspace's lock:
// 1. `findPast` reads what this clone has of the job: a claim, and a removal to restore.
// 2. `takeClaim` keeps that claim or makes one, here (claiming.ts) or with a fleet (../remote/).
// 3. `fillTree` gives the claim a whole worktree, from the trash, a saved ref or its branch.
// 4. `setUp` runs the user's set-up, unless that has succeeded in the tree.
import { usage } from "../../system/error.ts";
import { exists } from "../../system/files.ts";
import { lazy } from "../../system/schema.ts";
import { amendLocalState, localStateOf } from "../clone/local_state.ts";
import { checkClaim, type Claim, draftClaim, readClaim } from "../clone/claim.ts";
import { mentionEmptySubmodules, unlockLate } from "../tree/check_out.ts";
import { boundRemote, catchUp, joinFleet, type Membership } from "../remote/join.ts";
import { checkRemote } from "../remote/remote.ts";
import type { Tree } from "../../git/admin.ts";
import { borrowingLock } from "../clone/locks.ts";
import { branchNow } from "../clone/reflog.ts";
import type { Repository } from "../clone/repository.ts";
import { type IdentityFields, namespaceOf } from "../clone/identity.ts";
import { checkFree, claimLocally, provideBranch, stands, startOf } from "./claiming.ts";
import { reservePorts } from "../tree/ports.ts";
import {
  checkStart,
  isOn,
  mentionNamesake,
  resolveStart,
  type Start,
  type StartingPoint,
} from "./start.ts";
import { checkUsable, keyOfWorkspace, refs } from "../clone/layout.ts";
import { rememberHome } from "../place/home.ts";
import { restoreAdminFiles } from "../remove/restore_kept.ts";
import { keptAdminFolder } from "../tree/kept.ts";
import { restoreLfs } from "../tree/kept_lfs.ts";
import { mentionSavedWork, restore, wasRestored } from "../remove/restore.ts";
import { setUp } from "../tree/setup.ts";
import { bringBack, type IsVacant } from "../remove/bring_back.ts";
import { findRemoval, mentionUnrestored, placesOfWork } from "../remove/choose.ts";
import { isWhole, type RemovalRecord } from "../remove/record.ts";
import { finishWorkspace } from "../remove/finish.ts";
import { addTree, finishedTree, refillTree, type Shape } from "../tree/tree.ts";

/** How to make a workspace that does not exist yet. */
export interface EnsureOptions extends Shape, StartingPoint {
  /** The name of a git remote on which all machines agree about this job. */
  remote?: string;
  /** Bring back the latest removal that has work, or a later checkpoint. */
  restore?: boolean;
  /** With `restore`: the id of another removal of this workspace. */
  from?: string;
  /** A program and its arguments, run in place of `cleat.setup` until it has succeeded once. Its output goes to stderr. */
  setup?: string[];
}

/** A worktree, and the identity that it is bound to. */
export interface Workspace extends IdentityFields {
  /** The worktree's folder. */
  path: string;
  /** Its branch, under the name that it has now. */
  branch: string;
  /** The commit that it started from. */
  base: string;
  /** The first of its ten ports, or `null` if all on this machine are taken. */
  port: number | null;
  /** Of all the calls that race for one job, true for one. */
  created: boolean;
}

async function describe(
  { git, stateDir }: Repository,
  claim: Claim,
  tree: Tree,
  created: boolean,
): Promise<Workspace> {
  const { name, tip } = await branchNow(git, claim);
  const branch = tip ? name : await git.at(tree).ask(["symbolic-ref", "-q", "--short", "HEAD"]);
  const { identity, path, base } = claim;
  const port = await reservePorts(stateDir, tree) ?? null;
  return { ...identity, path, branch: branch ?? name, base, port, created };
}

/** Gives the claim a whole worktree. `prepare` gets it, and whether this call made its folder. */
async function provideTree(
  repository: Repository,
  claim: Claim,
  shape: Shape,
  prepare: (tree: Tree, isFresh: boolean) => Promise<void>,
  seed?: (tree: Tree) => void,
): Promise<Tree> {
  const { note } = repository;
  const tree = finishedTree(repository, claim);
  if (!tree) {
    return await addTree(
      repository,
      { ...claim, branch: await provideBranch(repository, claim) },
      shape,
      (added) => prepare(added, true),
      seed,
    );
  }
  const isGone = !exists(tree.path);
  if (isGone) {
    note(`${tree.path} was deleted. Bringing back what was committed or staged`);
    await refillTree(repository, tree);
  }
  await unlockLate(repository, tree);
  await prepare(tree, isGone);
  return tree;
}

/** What this clone has of a job. */
interface Past {
  /** Its claim, unless the options ask for another start. */
  local: Claim | undefined;
  /** The removal that a restore would bring back. */
  removal: RemovalRecord | undefined;
  /** The same, if a restore is asked for and can move its tree out of the trash. */
  trashed: RemovalRecord | undefined;
  /** The same, if it can also give the job its claim again, which a finished job has given up. */
  revived: RemovalRecord | undefined;
  /** The tree has been restored already. */
  isSettled: boolean;
}

async function findPast(
  repository: Repository,
  identity: IdentityFields,
  options: EnsureOptions,
): Promise<Past> {
  const key = keyOfWorkspace(identity);
  await finishWorkspace(repository, key);
  const held = await readClaim(repository, key);
  if (held) checkClaim(repository, held, identity);
  const isSettled = options.from === undefined &&
    wasRestored(held && finishedTree(repository, held));
  const removal = isSettled ? undefined : await findRemoval(repository, key, options.from);
  const trashed = options.restore && removal && isWhole(repository, removal) &&
      await isOn(repository, removal, options)
    ? removal
    : undefined;
  const local = held && await stands(repository, held, options) ? held : undefined;
  if (local) checkStart({ branch: local.givenBranch ?? undefined }, options.remote);
  const revived = trashed?.identity.changeId === identity.changeId &&
      await repository.git.commitOf(trashed.base)
    ? trashed
    : undefined;
  return { local, removal, trashed, revived, isSettled };
}

/** A job's claim, and what its fleet knows of it, if it has one. */
interface Claimed {
  claim: Claim;
  fleet: Membership | undefined;
}

async function takeClaim(
  repository: Repository,
  identity: IdentityFields,
  options: EnsureOptions,
  { local, revived }: Past,
  askedStart: () => Promise<Start>,
): Promise<Claimed> {
  const findStart = revived ? lazy(() => startOf(repository, revived)) : askedStart;
  const vet = async (claim: Claim) => {
    checkStart({ branch: claim.givenBranch ?? undefined }, options.remote);
    if (!local) await checkFree(repository, claim);
    return claim;
  };
  const draft = async () => {
    if (local) return local;
    const from = await findStart();
    return await vet(await draftClaim(repository, revived?.identity ?? identity, from.base, from));
  };
  // A tree that is made again must start from the fleet's latest work, asked for or not.
  const remote = options.remote ??
    (local && !exists(local.path) ? await boundRemote(repository, local) : null);
  const fleet = remote
    ? await joinFleet(repository, remote, identity, { local, draft, vet })
    : undefined;
  const claim = fleet?.claim ?? local ??
    await claimLocally(repository, await draft(), await findStart());
  return { claim, fleet };
}

async function mentionOwnWork(
  repository: Repository,
  { key }: Claim,
  removal: RemovalRecord,
): Promise<void> {
  if (removal.snapshot) await restoreLfs(repository, removal.snapshot);
  const places = placesOfWork(repository, removal).join(" and ");
  const way = removal.snapshot
    ? `. To add it: git stash apply ${refs.saved(key, removal.snapshot)}`
    : "";
  repository.note(
    `The tree has the fleet's latest state. This machine's earlier work stays in ${places}${way}`,
  );
}

async function fillTree(
  repository: Repository,
  { claim, fleet }: Claimed,
  { removal, trashed, isSettled }: Past,
  options: EnsureOptions,
  isVacant: IsVacant,
): Promise<{ tree: Tree; isNewTree: boolean }> {
  // Another machine's later work counts for more than this one's trash.
  const isBack = trashed && !fleet?.behindAt &&
    await bringBack(repository, claim, trashed, isVacant);
  const seed = options.restore && removal && exists(keptAdminFolder(repository, removal.id))
    ? (tree: Tree) => restoreAdminFiles(repository, tree, removal.id)
    : undefined;
  let isNewTree = false;
  const tree = await provideTree(repository, claim, options, async (tree, isFresh) => {
    isNewTree = isFresh;
    if (isFresh || options.restore) mentionUnrestored(repository, claim.key, removal);
    if (isBack) return;
    const isReplaced = fleet && await catchUp(repository, fleet, tree, isFresh, !!options.restore);
    if (isReplaced && isFresh && removal?.hasWork) await mentionOwnWork(repository, claim, removal);
    if (isReplaced || isSettled) return;
    await (options.restore ? restore : mentionSavedWork)(repository, claim, tree, isFresh, removal);
  }, seed);
  // Only now is the tree sure to hold what the remote has.
  if (fleet) amendLocalState(repository, claim, { remoteHead: fleet.head });
  return { tree, isNewTree };
}

export async function ensure(
  unlocked: Repository,
  identity: IdentityFields,
  options: EnsureOptions,
  isVacant: IsVacant,
): Promise<Workspace> {
  checkUsable(namespaceOf(identity), identity.workspaceName);
  const key = keyOfWorkspace(identity);
  // Bad input must leave nothing behind, not even a lock file. A claim that exists needs no base.
  checkStart(options, options.remote);
  if (options.from !== undefined && !options.restore) throw usage("--from goes with --restore");
  const findStart = lazy(() => resolveStart(unlocked, options));
  if (options.remote !== undefined) await checkRemote(unlocked, options.remote);
  else if (!await readClaim(unlocked, key)) await findStart();

  return await borrowingLock(unlocked, key, async (repository, isInOwnSetup) => {
    if (isInOwnSetup) {
      const claim = (await readClaim(repository, key))!;
      checkClaim(repository, claim, identity);
      return await describe(repository, claim, finishedTree(repository, claim)!, false);
    }
    const past = await findPast(repository, identity, options);
    const claimed = await takeClaim(repository, identity, options, past, findStart);
    const { tree, isNewTree } = await fillTree(repository, claimed, past, options, isVacant);
    const { claim } = claimed;
    rememberHome(repository);
    if (!past.local && !past.revived) await mentionNamesake(repository, claim);
    await setUp(repository, key, tree, options.setup ?? []);
    if (isNewTree) await mentionEmptySubmodules(repository, tree);
    const { isNew: created } = localStateOf(repository, claim);
    amendLocalState(repository, claim, { isNew: false });
    return await describe(repository, claim, tree, created);
  });
}

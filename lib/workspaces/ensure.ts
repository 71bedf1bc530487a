import { Failure, messageOf, quoted } from "../base/error.ts";
import { exists, remove } from "../base/files.ts";
import { amendBinding, bindingFor, bindingPath } from "./binding.ts";
import { checkClaim, type Claim, draftClaim, readClaim } from "./claim.ts";
import { catchUp, joinFleet } from "./fleet/fleet.ts";
import { checkRemote } from "./fleet/remote.ts";
import { type Tree, treeAt } from "./git/admin.ts";
import { withWorkspaceLock } from "./git/locks.ts";
import type { Repository } from "./git/repository.ts";
import { type IdentityFields, namespaceOf } from "./identity.ts";
import { checkUsable, refs, slotOf } from "./layout.ts";
import { restore } from "./save/restore.ts";
import { setUp } from "./setup.ts";
import { addTree, branchTaken, finishedTree, pathTaken, refillTree } from "./tree.ts";

/** How to make a workspace that does not exist yet. */
export interface EnsureOptions {
  /** What it starts from, by default HEAD. One that exists keeps its own base. */
  base?: string;
  /** The name of a git remote on which all machines agree about this job. */
  remote?: string;
  /** Bring back the work of the latest checkpoint or removal. */
  restore?: boolean;
  /** A program and its arguments, run in the worktree until it has succeeded once. Its output goes to stderr. */
  setup?: string[];
}

/** A worktree, and the identity that it is bound to. */
export interface Workspace extends IdentityFields {
  /** The worktree's folder. */
  path: string;
  /** The branch that cleat made for it. */
  branch: string;
  /** The commit that it started from. */
  base: string;
  /** Of all the calls that race for one job, true for one. */
  created: boolean;
}

async function resolveBase({ git, from }: Repository, base = "HEAD"): Promise<string> {
  const commit = await git.in(from).commitOf(base);
  if (commit) return commit;
  const fix = base === "HEAD" ? "Make a first commit" : "Fetch it, or give another --base";
  throw new Failure(
    "unknown_base",
    `${quoted(base)} is no commit in this repository`,
    { fix },
  );
}

/** Refuses a folder or a branch that someone else has put where a new claim's would go. */
async function checkFree({ git, commonDir }: Repository, { path, branch }: Claim): Promise<void> {
  if (exists(path) || treeAt(commonDir, path)) throw pathTaken(path);
  const namespace = `refs/heads/${branch.split("/")[0]}`;
  const taken = (await git.run(["for-each-ref", "--format=%(refname)", namespace])).split("\n")
    .find((ref) => ref === namespace || `${ref}/`.startsWith(`refs/heads/${branch}/`));
  if (taken) throw branchTaken(branch, `${taken} exists, and is not cleat's`);
}

async function claimLocally(repository: Repository, claim: Claim): Promise<Claim> {
  amendBinding(repository, claim, { isNew: true });
  try {
    await repository.git.updateRefs(
      `create ${refs.claim(claim.slot)} ${claim.id}`,
      `create refs/heads/${claim.branch} ${claim.base}`,
    );
  } catch (error) {
    remove(bindingPath(repository, claim.slot));
    throw /refs\/heads\/.*exists/.test(messageOf(error))
      ? branchTaken(claim.branch, "it was made meanwhile")
      : error;
  }
  return claim;
}

/** Gives the claim a whole worktree. `prepare` gets it, and whether this call made its folder. */
async function provideTree(
  repository: Repository,
  claim: Claim,
  prepare: (tree: Tree, isFresh: boolean) => Promise<void>,
): Promise<Tree> {
  const { git, note } = repository;
  const tree = finishedTree(repository, claim);
  if (!tree) {
    const ref = `refs/heads/${claim.branch}`;
    if (!await git.commitOf(ref)) await git.updateRefs(`create ${ref} ${claim.base}`);
    return await addTree(repository, claim, (added) => prepare(added, true));
  }
  const isGone = !exists(tree.path);
  if (isGone) {
    note(`${tree.path} was deleted. Bringing back what was committed or staged`);
    await refillTree(repository, tree);
  }
  await prepare(tree, isGone);
  return tree;
}

/** Finds or makes the one workspace of an identity. */
export async function ensure(
  unlocked: Repository,
  identity: IdentityFields,
  options: EnsureOptions,
): Promise<Workspace> {
  checkUsable(namespaceOf(identity), identity.workspaceName);
  const slot = slotOf(identity);
  // Bad input must leave nothing behind, not even a lock file. A claim that exists needs no base.
  let base: Promise<string> | undefined;
  const findBase = () => base ??= resolveBase(unlocked, options.base);
  if (options.remote !== undefined) await checkRemote(unlocked, options.remote);
  else if (!await readClaim(unlocked, slot)) await findBase();

  return await withWorkspaceLock(unlocked, slot, async (repository) => {
    const local = await readClaim(repository, slot);
    if (local) checkClaim(repository, local, identity);
    const vet = async (claim: Claim) => {
      if (!local) await checkFree(repository, claim);
      return claim;
    };
    const draft = async () =>
      local ?? await vet(await draftClaim(repository, identity, await findBase()));
    // A tree that is made again must start from the fleet's latest work, asked for or not.
    const remote = options.remote ??
      (local && !exists(local.path) ? bindingFor(repository, local).remote : null);
    const fleet = remote
      ? await joinFleet(repository, remote, identity, { local, draft, vet })
      : undefined;
    const claim = fleet?.claim ?? local ?? await claimLocally(repository, await draft());

    const tree = await provideTree(repository, claim, async (tree, isFresh) => {
      const isReplaced = fleet &&
        await catchUp(repository, fleet, tree, isFresh, !!options.restore);
      if (options.restore && !isReplaced) await restore(repository, claim, tree, isFresh);
    });
    // Only now is the tree sure to hold what the remote has.
    if (fleet) amendBinding(repository, claim, { remoteHead: fleet.head });
    await setUp(tree, options.setup ?? []);
    const { isNew: created } = bindingFor(repository, claim);
    amendBinding(repository, claim, { isNew: false });
    return { ...claim.identity, path: claim.path, branch: claim.branch, base: claim.base, created };
  });
}

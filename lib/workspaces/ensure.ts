import { Failure, messageOf, quoted } from "../base/error.ts";
import { exists } from "../base/files.ts";
import { dirname, realPath } from "../base/path.ts";
import { amendBinding, bindingFor, dropBinding } from "./binding.ts";
import { checkClaim, type Claim, draftClaim, readClaim } from "./claim.ts";
import { mentionEmptySubmodules } from "./fill/check_out.ts";
import { catchUp, joinFleet } from "./fleet/join.ts";
import { checkRemote } from "./fleet/remote.ts";
import { type Tree, treeAt } from "./git/admin.ts";
import { borrowingLock } from "./git/locks.ts";
import { branchNow } from "./git/reflog.ts";
import type { Repository } from "./git/repository.ts";
import { type IdentityFields, namespaceOf } from "./identity.ts";
import { branchOf, checkUsable, refs, slotOf } from "./layout.ts";
import { rememberHome } from "./place/home.ts";
import { keptAdminFolder, restoreAdminFiles } from "./save/kept.ts";
import { mentionSavedWork, restore } from "./save/restore.ts";
import { setUp } from "./setup.ts";
import { bringBack, type IsVacant } from "./trash/bring_back.ts";
import { type Entry, isWhole } from "./trash/entry.ts";
import { finishSlot } from "./trash/finish.ts";
import { latestRemoval } from "./trash/settle.ts";
import { mentionUnrestored, placesOfWork } from "./trash/unrestored.ts";
import { addTree, branchTaken, finishedTree, pathTaken, refillTree, type Shape } from "./tree.ts";

/** How to make a workspace that does not exist yet. */
export interface EnsureOptions extends Shape {
  /** What it starts from, by default HEAD. One that exists keeps its own base. */
  base?: string;
  /** The name of a git remote on which all machines agree about this job. */
  remote?: string;
  /** Bring back the latest removal or checkpoint: from the trash, or else from its ref. */
  restore?: boolean;
  /** A program and its arguments, run in the worktree until it has succeeded once. Its output goes to stderr. */
  setup?: string[];
}

/** A worktree, and the identity that it is bound to. */
export interface Workspace extends IdentityFields {
  /** The worktree's folder. */
  path: string;
  /** The branch that cleat made for it, under the name that it has now. */
  branch: string;
  /** The commit that it started from. */
  base: string;
  /** Of all the calls that race for one job, true for one. */
  created: boolean;
}

async function resolveBase({ here }: Repository, base = "HEAD"): Promise<string> {
  const commit = await here.commitOf(base);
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
  // Git would file the worktree under its real path, where cleat does not look for it.
  if (realPath(path) !== path) {
    throw new Failure("path_taken", `A link leads ${dirname(path)} to ${dirname(realPath(path))}`, {
      fix: `Delete the link. To use another disk, make ${dirname(dirname(path))} the link`,
    });
  }
  const namespace = `refs/heads/${branch.split("/")[0]}`;
  const taken = (await git.run(["for-each-ref", "--format=%(refname)", namespace])).split("\n")
    .find((ref) => ref === namespace || `${ref}/`.startsWith(`refs/heads/${branch}/`));
  if (taken) throw branchTaken(branch, `${taken} exists, and is not cleat's`);
}

async function claimLocally(
  repository: Repository,
  claim: Claim,
  tip = claim.base,
): Promise<Claim> {
  amendBinding(repository, claim, { isNew: true });
  try {
    await repository.git.updateRefs(
      `create ${refs.claim(claim.slot)} ${claim.id}`,
      `create refs/heads/${claim.branch} ${tip}`,
    );
  } catch (error) {
    dropBinding(repository, claim.slot);
    throw /refs\/heads\/.*exists/.test(messageOf(error))
      ? branchTaken(claim.branch, "it was made meanwhile")
      : error;
  }
  return claim;
}

/** Where a removed tree's own branch stood. */
async function tipOf({ git }: Repository, entry?: Entry): Promise<string | undefined> {
  const wasOnOwn = entry?.head && entry.branch === `refs/heads/${branchOf(entry.identity)}`;
  return wasOnOwn ? await git.commitOf(entry.head!) : undefined;
}

async function describe(
  { git }: Repository,
  claim: Claim,
  tree: Tree,
  created: boolean,
): Promise<Workspace> {
  const { name, tip } = await branchNow(git, claim);
  const branch = tip ? name : await git.at(tree).ask(["symbolic-ref", "-q", "--short", "HEAD"]);
  return { ...claim.identity, path: claim.path, branch: branch ?? name, base: claim.base, created };
}

/** Gives the claim a whole worktree. `prepare` gets it, and whether this call made its folder. */
async function provideTree(
  repository: Repository,
  claim: Claim,
  shape: Shape,
  prepare: (tree: Tree, isFresh: boolean) => Promise<void>,
  seed?: (tree: Tree) => void,
): Promise<Tree> {
  const { git, note } = repository;
  const tree = finishedTree(repository, claim);
  if (!tree) {
    const { name, tip } = await branchNow(git, claim);
    if (!tip) await git.updateRefs(`create refs/heads/${name} ${claim.base}`);
    return await addTree(
      repository,
      { ...claim, branch: name },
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
  await prepare(tree, isGone);
  return tree;
}

/** Finds or makes the one workspace of an identity. */
export async function ensure(
  unlocked: Repository,
  identity: IdentityFields,
  options: EnsureOptions,
  isVacant: IsVacant,
): Promise<Workspace> {
  checkUsable(namespaceOf(identity), identity.workspaceName);
  const slot = slotOf(identity);
  // Bad input must leave nothing behind, not even a lock file. A claim that exists needs no base.
  let base: Promise<string> | undefined;
  const findBase = () => base ??= resolveBase(unlocked, options.base);
  if (options.remote !== undefined) await checkRemote(unlocked, options.remote);
  else if (!await readClaim(unlocked, slot)) await findBase();

  return await borrowingLock(unlocked, slot, async (repository, isInOwnSetup) => {
    if (isInOwnSetup) {
      const claim = (await readClaim(repository, slot))!;
      checkClaim(repository, claim, identity);
      return await describe(repository, claim, finishedTree(repository, claim)!, false);
    }
    await finishSlot(repository, slot);
    const removal = await latestRemoval(repository, slot);
    const trashed = options.restore && removal && isWhole(repository, removal)
      ? removal
      : undefined;
    const local = await readClaim(repository, slot);
    if (local) checkClaim(repository, local, identity);
    const vet = async (claim: Claim) => {
      if (!local) await checkFree(repository, claim);
      return claim;
    };
    // A finished job has given up its claim, and gets the same one again.
    const revived = trashed?.identity.changeId === identity.changeId &&
        await repository.git.commitOf(trashed.base)
      ? trashed
      : undefined;
    const draft = async () =>
      local ??
        await vet(
          await draftClaim(
            repository,
            revived?.identity ?? identity,
            revived?.base ?? await findBase(),
          ),
        );
    // A tree that is made again must start from the fleet's latest work, asked for or not.
    const remote = options.remote ??
      (local && !exists(local.path) ? bindingFor(repository, local).remote : null);
    const fleet = remote
      ? await joinFleet(repository, remote, identity, { local, draft, vet })
      : undefined;
    const claim = fleet?.claim ?? local ??
      await claimLocally(repository, await draft(), await tipOf(repository, revived));
    // Another machine's later work counts for more than this one's trash.
    const isBack = trashed && !fleet?.behindAt &&
      await bringBack(repository, claim, trashed, isVacant);

    const seed = options.restore && removal && exists(keptAdminFolder(repository, removal.id))
      ? (tree: Tree) => restoreAdminFiles(repository, tree, removal.id)
      : undefined;
    let isNewTree = false;
    const tree = await provideTree(repository, claim, options, async (tree, isFresh) => {
      isNewTree = isFresh;
      if (isFresh || options.restore) mentionUnrestored(repository, slot, removal);
      if (isBack) return;
      const isReplaced = fleet &&
        await catchUp(repository, fleet, tree, isFresh, !!options.restore);
      const own = isReplaced && isFresh && removal?.hasWork && placesOfWork(repository, removal);
      if (own) {
        repository.note(
          `The tree has the fleet's latest state. This machine's earlier work stays in ${
            own.join(" and ")
          }` +
            (removal.snapshot
              ? `. To add it: git stash apply ${refs.saved(slot, removal.snapshot)}`
              : ""),
        );
      }
      if (isReplaced) return;
      await (options.restore ? restore : mentionSavedWork)(
        repository,
        claim,
        tree,
        isFresh,
        removal,
      );
    }, seed);
    // Only now is the tree sure to hold what the remote has.
    if (fleet) amendBinding(repository, claim, { remoteHead: fleet.head });
    rememberHome(repository);
    await setUp(repository, slot, tree, options.setup ?? []);
    if (isNewTree) await mentionEmptySubmodules(repository, tree);
    const { isNew: created } = bindingFor(repository, claim);
    amendBinding(repository, claim, { isNew: false });
    return await describe(repository, claim, tree, created);
  });
}

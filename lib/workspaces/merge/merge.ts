// A merge, in this order. Until step 4 a refusal or a kill changes nothing.
// 1. Refuse a working agent and uncommitted work.
// 2. Make the result from git's objects alone.
// 3. Run the check on it.
// 4. Fast-forward the target. If that has moved meanwhile, go back to step 2.
// 5. Remove the workspace. After a kill, the same merge finds its work landed and does only this.
import { asFailure, Failure, quoted, tolerate, usage } from "../../base/error.ts";
import { exists } from "../../base/files.ts";
import { commandLine } from "../../base/shell.ts";
import { someOf } from "../../base/text.ts";
import { amendBinding, bindingFor } from "../binding.ts";
import { type Claim, readClaim } from "../claim.ts";
import type { Tree } from "../git/admin.ts";
import type { Git } from "../git/git.ts";
import { withTargetLock, withWorkspaceLock } from "../git/locks.ts";
import type { Repository } from "../git/repository.ts";
import { type Branch, namedTargets, readBranches, targetOf } from "../job/target.ts";
import { restoreCommand, type Slot } from "../layout.ts";
import { uncommittedIn } from "../list.ts";
import { noWorkspace } from "../save/checkpoint.ts";
import { type Removal, removeLocked } from "../save/remove.ts";
import { saveCommit } from "../save/saved_refs.ts";
import { checkSavable, operationIn } from "../save/unsavable.ts";
import { finishSlot } from "../trash/finish.ts";
import { finishedTree } from "../tree.ts";
import { combine } from "./combine.ts";
import { footingOf } from "./footing.ts";
import { checkWay, land } from "./land.ts";
import { advance, runCheck } from "./trial.ts";

/** How to finish a job. */
export interface MergeOptions {
  /** The local branch to move. By default the one that the workspace was made from. */
  into?: string;
  /** Land the work as one commit. */
  squash?: boolean;
  /** Leave the workspace, with its branch on what has landed. */
  keep?: boolean;
  /** A program and its arguments, which must succeed on the result. Its output goes to stderr. */
  check?: string[];
}

/** What a merge has landed. */
export interface Merge {
  /** The workspace's folder. */
  path: string;
  /** The branch that has the work now. */
  target: string;
  /** Its commit before. */
  from: string;
  /** Its commit now, which is `from` if it had the work already. */
  to: string;
  /** What became of the workspace, or `null` if it stays. */
  removal: Removal | null;
  /** Why it stays, unless that was asked for. */
  keptBecause: string | null;
}

/** What only the episodes know. Each throws `occupied`. */
export interface Watch {
  checkAtRest(path: string): void;
  checkVacant(path: string): string[];
}

const ATTEMPTS = 3;

async function findTarget(repository: Repository, claim: Claim, into?: string): Promise<Branch> {
  const branches = await readBranches(repository.git);
  const target = into === undefined
    ? targetOf(repository, branches, claim)
    : branches.local.get(into);
  if (target) return target;
  throw new Failure(
    "unknown_branch",
    into === undefined
      ? "Found no branch to merge into"
      : `There is no local branch ${quoted(into)}`,
    { fix: "Give --into a branch that `git branch` lists" },
  );
}

async function checkReady(repository: Repository, tree: Tree, keep?: boolean): Promise<void> {
  const operation = await operationIn(repository.git, tree);
  if (operation) {
    throw new Failure("uncommitted", `A ${operation} is under way in ${tree.path}`, {
      fix: "Finish or abort it",
    });
  }
  const files = await uncommittedIn(repository, tree.path);
  if (files.length) {
    throw new Failure("uncommitted", `${tree.path} has uncommitted work: ${someOf(files)}`, {
      fix: "Commit it there, as with `git add -A && git commit`, or take it away",
    });
  }
  // The target must not come to point at a submodule's commit that only this tree has.
  if (!keep || exists(`${tree.path}/.gitmodules`)) await checkSavable(repository.git, tree);
}

/** A check that fixes files has passed on something else than would land. */
async function checkUnchanged(git: Git): Promise<void> {
  const changed = await git.list([
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "-uno",
    "--ignore-submodules=all",
  ]);
  if (!changed.length) return;
  const files = someOf(changed.map((line) => line.slice(3)));
  throw new Failure("uncommitted", `${files} changed during the check, so nothing was merged`, {
    fix: "Commit that, or take it away",
  });
}

function movedMeanwhile(what: string): Failure {
  return new Failure("moved_meanwhile", `${what} during the merge, so nothing was merged`, {
    fix: "Run it again",
    retryable: true,
  });
}

async function mergeLocked(
  repository: Repository,
  claim: Claim,
  tree: Tree,
  { into, squash = false, keep, check = [] }: MergeOptions,
  watch: Watch,
): Promise<Merge> {
  const { slot, path } = claim;
  const git = repository.git.in(path);
  watch.checkAtRest(path);
  await checkReady(repository, tree, keep);
  const [tip, ref, { name }] = await Promise.all([
    git.run(["rev-parse", "HEAD"]),
    git.ask(["symbolic-ref", "-q", "HEAD"]),
    findTarget(repository, claim, into),
  ]);
  const branch = ref?.replace("refs/heads/", "") ?? null;
  const label = branch ?? claim.identity.workspaceName;
  if (branch === name) throw usage(`${name} is the workspace's own branch. Give another --into`);
  if (branch !== claim.branch) {
    repository.note(
      `Merging ${branch ?? "the detached HEAD"}, which is checked out, and not ${claim.branch}`,
    );
  }
  if (into === undefined && claim.target && !namedTargets(repository, claim).includes(name)) {
    repository.note(`There is no local branch ${claim.target}, so the target is ${name}`);
  }

  const { from, to } = await withTargetLock(repository, slot, name, async () => {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const target = await findTarget(repository, claim, name);
      const footing = await footingOf(repository, claim, tip, target, into !== undefined);
      const result = await combine(git, { path, label, tip, footing }, target, squash);
      const ends = { from: target.commit, to: result };
      if (result === target.commit && tip === claim.base && !claim.givenBranch && !claim.pr) {
        throw new Failure("nothing_to_merge", `${label} has no commits`, {
          fix: `To drop the workspace: ${
            commandLine("posix", ["cleat", "workspace", "remove", path])
          }`,
        });
      }
      if (result === target.commit) return ends;
      if (check.length) {
        await checkWay(repository, target, result);
        await runCheck(repository, tree, { slot, branch, tip, result }, check);
      }
      // The wait and the check may have been long.
      watch.checkAtRest(path);
      if (await git.commitOf("HEAD") !== tip) throw movedMeanwhile(`HEAD in ${path} has moved`);
      if (check.length) await checkUnchanged(git);
      if (!await land(repository, target, result)) continue;
      tolerate(
        (error) =>
          repository.note(`${asFailure(error).problem}, whose files the merge has changed`),
        () => target.checkout && watch.checkAtRest(target.checkout),
      );
      return ends;
    }
    throw movedMeanwhile(`${name} has moved ${ATTEMPTS} times`);
  });

  const { remote } = bindingFor(repository, claim);
  if (remote) repository.note(`The job stays on ${remote} until \`cleat workspace retire\``);
  tolerate(() => {}, () => amendBinding(repository, claim, { mergedInto: name }));
  const merge = { path, target: name, from, to, removal: null, keptBecause: null };
  let keptBecause = null;
  try {
    const plan = { checkVacant: watch.checkVacant, landed: tip };
    if (!keep) return { ...merge, removal: await removeLocked(repository, slot, plan) };
  } catch (error) {
    keptBecause = asFailure(error).message;
  }
  // A branch of the user's stays as it is, so that it can still be pushed.
  if (branch === claim.branch && !claim.givenBranch && tip !== to) {
    if (!await git.isAncestor(tip, to)) {
      repository.note(
        `The commits as they were are in ${await saveCommit(repository, claim, tip)}`,
      );
    }
    await advance(repository, tree, { slot, branch, tip, result: to });
  }
  return { ...merge, keptBecause };
}

export function merge(
  unlocked: Repository,
  slot: Slot,
  options: MergeOptions,
  watch: Watch,
): Promise<Merge> {
  return withWorkspaceLock(unlocked, slot, async (repository) => {
    await finishSlot(repository, slot);
    const claim = await readClaim(repository, slot);
    if (!claim) throw noWorkspace();
    const tree = finishedTree(repository, claim);
    if (tree && exists(tree.path)) {
      return await mergeLocked(repository, claim, tree, options, watch);
    }
    throw new Failure("not_found", `${claim.path} has been removed`, {
      fix: `To get it back: ${restoreCommand(claim.path)}`,
    });
  });
}

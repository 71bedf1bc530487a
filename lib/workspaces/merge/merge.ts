// A merge lands a job on its target: the local branch that `--into` names, or else the one that was
// recorded when the workspace was made (../clone/target.ts). It only goes forward, in this order, and
// the target changes in step 4 alone.
// 1. Refuse a working agent. Commit what is left if that was asked for (commit.ts), or refuse it.
// 2. Make the result from git's objects (below.ts, combine.ts).
// 3. With a check: move the job's branch and worktree on to the result, where they stay, and run
//    the check (check.ts).
// 4. Move the target to a commit with those same files (land.ts). If the target has moved
//    meanwhile, go back to step 2.
// 5. Remove the workspace. After a kill, the same merge finds its work landed and does only this.
import type { Tree } from "../../git/admin.ts";
import { isHeldBy } from "../../git/merged.ts";
import { asFailure, Failure, quoted, tolerate, usage } from "../../system/error.ts";
import { exists } from "../../system/files.ts";
import { commandLine } from "../../system/shell.ts";
import { someOf } from "../../system/text.ts";
import { noWorkspace } from "../checkpoint.ts";
import { type Claim, readClaim } from "../clone/claim.ts";
import { nameInKey, restoreCommand, type WorkspaceKey } from "../clone/layout.ts";
import { amendLocalState, localStateOf } from "../clone/local_state.ts";
import { withTargetLock, withWorkspaceLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { type Branch, namedTargets, readBranches, targetOf } from "../clone/target.ts";
import { finishWorkspace } from "../remove/finish.ts";
import { saveHistory } from "../remove/history.ts";
import { homeOf, readEntries } from "../remove/record.ts";
import { type Removal, removalOf, removeClaimed } from "../remove/remove.ts";
import { checkSavable, operationIn } from "../remove/unsavable.ts";
import { finishedTree } from "../tree/tree.ts";
import { endCommand } from "../tree/user_command.ts";
import { findBelow } from "./below.ts";
import { checkExact, runCheck } from "./check.ts";
import { combine, type Job } from "./combine.ts";
import { commitWork, workLeftIn } from "./commit.ts";
import { checkWay, land, settleTarget } from "./land.ts";
import { moveCheckout, settleCheckout } from "./move_checkout.ts";

/** How to finish a job. */
export interface MergeOptions {
  /** The local branch to move. By default the one that was recorded with the workspace. */
  into?: string;
  /** Land the work as one commit. */
  squash?: boolean;
  /** Leave the workspace, with its branch on what has landed. */
  keep?: boolean;
  /** A program and its arguments, which must succeed on the result. Its output goes to stderr. */
  check?: string[];
  /** During the check, listen for the signals that end this process, and end the check first. */
  relaysSignals?: boolean;
  /** First commit what is left in the workspace with this message, through the repository's hooks. */
  commit?: string;
  /** Gets the workspace's folder once the target has the work. If it rejects, the workspace stays. */
  onLanded?: (path: string) => Promise<void>;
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
  /** The commit that `commit` has made, or `null` if there was none to make. */
  committed: string | null;
  /** What became of the workspace, or `null` if it stays. */
  removal: Removal | null;
  /** Why it stays, unless that was asked for. */
  keptBecause: string | null;
}

/** What only the episodes know. Each throws `occupied`. */
export interface OccupancyChecks {
  checkAtRest(path: string): void;
  checkVacant(path: string): string[];
}

const ATTEMPTS = 3;
const MAX_LANDINGS = 20;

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

async function checkSettled(repository: Repository, tree: Tree): Promise<void> {
  // A merge that was killed may have left its check running, or be moving the tree still.
  await endCommand(tree);
  await settleCheckout(repository, tree);
  const operation = await operationIn(repository.git, tree);
  if (operation) {
    throw new Failure("uncommitted", `A ${operation} is under way in ${tree.path}`, {
      fix: operation === "merge"
        ? `Resolve the files that git has marked, run \`${
          commandLine("posix", ["git", "-C", tree.path, "commit", "-a"])
        }\`, and merge again`
        : "Finish or abort it",
    });
  }
}

async function checkCommitted(
  repository: Repository,
  tree: Tree,
  { commit, keep }: MergeOptions,
): Promise<void> {
  const files = await workLeftIn(repository, tree);
  if (files.length) {
    throw new Failure("uncommitted", `${tree.path} has uncommitted work: ${someOf(files)}`, {
      fix: commit === undefined
        ? "Give --commit MESSAGE to commit it, or take it away"
        : "A git hook has changed that, or it is inside a submodule. Commit it there, and merge again",
    });
  }
  // The target must not come to point at a submodule's commit that only this tree has.
  if (!keep || exists(`${tree.path}/.gitmodules`)) await checkSavable(repository.git, tree);
}

function movedMeanwhile(what: string): Failure {
  return new Failure("moved_meanwhile", `${what} during the merge, so nothing was merged`, {
    fix: "Run it again",
    retryable: true,
  });
}

async function readJob({ git }: Repository, claim: Claim, tree: Tree): Promise<Job> {
  const [tip, ref] = await Promise.all([
    git.at(tree).run(["rev-parse", "HEAD"]),
    git.at(tree).ask(["symbolic-ref", "-q", "HEAD"]),
  ]);
  const branch = ref?.replace("refs/heads/", "") ?? null;
  return { tree, branch, label: branch ?? claim.identity.workspaceName, tip };
}

async function moveJob(repository: Repository, job: Job, to: string): Promise<Job> {
  const { tree, branch, tip: from } = job;
  const ref = branch ? `refs/heads/${branch}` : "HEAD";
  if (from === to || await moveCheckout(repository, tree, { ref, from, to })) {
    return { ...job, tip: to };
  }
  throw movedMeanwhile(`HEAD in ${tree.path} has moved`);
}

/** Steps 2 to 4, under the target's lock. Resolves to the job as it is then, and the target's two ends. */
async function checkAndLand(
  repository: Repository,
  claim: Claim,
  job: Job,
  name: string,
  { into, squash = false, check = [], relaysSignals = false }: MergeOptions,
  occupancy: OccupancyChecks,
): Promise<{ job: Job; from: string; to: string }> {
  const { git, note } = repository;
  const { tree } = job;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const target = await findTarget(repository, claim, name);
    const below = await findBelow(repository, claim, job, target, into !== undefined);
    const result = await combine(git, job, target, below, squash);
    if (!result && job.tip === claim.base && !claim.givenBranch && !claim.pr) {
      const remove = commandLine("posix", ["cleat", "workspace", "remove", tree.path]);
      throw new Failure("nothing_to_merge", `${job.label} has no commits`, {
        fix: `To drop the workspace: ${remove}`,
      });
    }
    if (!result) return { job, from: target.commit, to: target.commit };
    const { joined, landing } = result;
    if (check.length) {
      await checkWay(repository, target, landing);
      // The wait for another merge may have been long.
      occupancy.checkAtRest(tree.path);
      const isBehind = job.tip !== joined;
      job = await moveJob(repository, job, joined);
      if (isBehind) note(`Merged ${name} into ${job.label}, so that the check runs on the result`);
      await checkExact(repository, tree, target.commit);
      await runCheck(repository, claim.key, tree, check, relaysSignals);
    }
    occupancy.checkAtRest(tree.path);
    if (await git.at(tree).commitOf("HEAD") !== job.tip) {
      throw movedMeanwhile(`HEAD in ${tree.path} has moved`);
    }
    // Noted first, so that no kill leaves a squash that the next merge does not know.
    const { landings } = localStateOf(repository, claim);
    amendLocalState(repository, claim, {
      landings: [...landings, { job: job.tip, landing }].slice(-MAX_LANDINGS),
    });
    if (!await land(repository, target, landing)) continue;
    tolerate(
      (error) => note(`The merge has changed files under an agent: ${asFailure(error).problem}`),
      () => target.checkout && occupancy.checkAtRest(target.checkout),
    );
    return { job, from: target.commit, to: landing };
  }
  throw movedMeanwhile(`${name} has moved ${ATTEMPTS} times`);
}

/** Puts the branch of a workspace that stays on what has landed. */
async function catchUp(repository: Repository, claim: Claim, job: Job, to: string): Promise<void> {
  // A branch of the user's stays as it is, so that it can still be pushed.
  if (job.branch !== claim.branch || claim.givenBranch || job.tip === to) return;
  const doomed = { name: claim.branch, tip: job.tip };
  const history = await saveHistory(repository, claim.key, undefined, doomed);
  if (history) repository.note(`The commits as they were are the parents of ${history}`);
  await moveJob(repository, job, to).catch((error) =>
    repository.note(`${claim.branch} stays where it was: ${asFailure(error).message}`)
  );
}

async function mergeLocked(
  repository: Repository,
  claim: Claim,
  tree: Tree,
  options: MergeOptions,
  occupancy: OccupancyChecks,
): Promise<Merge> {
  const { note } = repository;
  const { key, path } = claim;
  const { into, keep, commit, onLanded } = options;
  occupancy.checkAtRest(path);
  await checkSettled(repository, tree);
  const [found, target] = await Promise.all([
    readJob(repository, claim, tree),
    findTarget(repository, claim, into),
  ]);
  const [{ branch }, { name }] = [found, target];
  if (branch === name) throw usage(`${name} is the workspace's own branch. Give another --into`);
  if (branch !== claim.branch) {
    note(`Merging ${branch ?? "the detached HEAD"}, which is checked out, and not ${claim.branch}`);
  }
  if (into === undefined && claim.target && !namedTargets(repository, claim).includes(name)) {
    note(`There is no local branch ${claim.target}, so the target is ${name}`);
  }
  const committed = commit === undefined ? null : await commitWork(repository, tree, commit);
  await checkCommitted(repository, tree, options);
  const start = committed ? await readJob(repository, claim, tree) : found;

  const { job, from, to } = await withTargetLock(
    repository,
    key,
    name,
    async () => {
      await settleTarget(repository, target);
      return await checkAndLand(repository, claim, start, name, options, occupancy);
    },
  );

  const { remote } = localStateOf(repository, claim);
  if (remote) note(`The job stays on ${remote} until \`cleat workspace retire\``);
  tolerate(
    ({ message }) => note(message),
    () => amendLocalState(repository, claim, { mergedInto: name }),
  );
  const merge = { path, target: name, from, to, committed, removal: null, keptBecause: null };
  let keptBecause = null;
  try {
    await onLanded?.(path);
    const plan = { checkVacant: occupancy.checkVacant, landed: { tip: job.tip, target: name, to } };
    if (!keep) return { ...merge, removal: await removeClaimed(repository, claim, plan) };
  } catch (error) {
    keptBecause = asFailure(error).message;
  }
  await catchUp(repository, claim, job, to);
  return { ...merge, keptBecause };
}

/** The merge that has removed the workspace, if its target still has the work. */
async function finishedMerge(
  repository: Repository,
  key: WorkspaceKey,
  into?: string,
): Promise<Merge | undefined> {
  const { git } = repository;
  const entry = readEntries(repository, key).at(-1);
  const target = entry?.landed && (into ?? entry.mergedInto ?? entry.target);
  const to = target && await git.commitOf(`refs/heads/${target}`);
  const landing = to && await git.commitOf(entry.landing ?? entry.landed!);
  if (!landing || !await isHeldBy(git, landing, [to])) return undefined;
  const path = homeOf(repository, entry);
  const { givenBranch } = entry;
  const removal = removalOf(repository, entry, givenBranch);
  return { path, target, from: to, to, committed: null, removal, keptBecause: null };
}

export function merge(
  unlocked: Repository,
  key: WorkspaceKey,
  options: MergeOptions,
  occupancy: OccupancyChecks,
): Promise<Merge> {
  if (options.commit?.trim() === "") throw usage("--commit needs a message");
  return withWorkspaceLock(unlocked, key, async (repository) => {
    await finishWorkspace(repository, key);
    const claim = await readClaim(repository, key);
    const tree = claim && finishedTree(repository, claim);
    if (tree && exists(tree.path)) {
      return await mergeLocked(repository, claim, tree, options, occupancy);
    }
    const finished = !tree && await finishedMerge(repository, key, options.into);
    if (finished) return finished;
    if (!claim) throw noWorkspace(nameInKey(key));
    throw new Failure("not_found", `${claim.path} has been removed`, {
      fix: `To get it back: ${restoreCommand(claim.path)}`,
    });
  });
}

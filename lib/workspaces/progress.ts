// How far worktrees are from their targets, for `workspace list` and the board. It only reads. Each
// worktree costs one `git status`, and the other calls are shared by all:
//
// 1. The claims, the branches and the history since the worktrees parted are read once.
// 2. That gives each one's commits, the files that they change, and whether they have landed.
// 3. Where the target has moved on, the work is merged with it in a scratch folder (`preview.ts`).
import { treeAt } from "../git/admin.ts";
import { batched, inTurns } from "../git/batch.ts";
import { withParents } from "../git/file_names.ts";
import type { Git } from "../git/git.ts";
import { branchRef, compare, type Comparison } from "../git/merged.ts";
import { asFailure, type OnProblem, tolerate } from "../system/error.ts";
import { readClaims } from "./clone/all_claims.ts";
import type { Claim } from "./clone/claim.ts";
import { ownCommits, readReflogs, type ReflogEntry } from "./clone/reflog.ts";
import type { Repository } from "./clone/repository.ts";
import { withScratchObjects } from "./clone/scratch.ts";
import { type Branch, chooseTarget, readBranches, targetOf } from "./clone/target.ts";
import type { Worktree } from "./clone/worktrees.ts";
import { findBelow } from "./merge/below.ts";
import { withLanded } from "./merge/combine.ts";
import { commitOfFiles, conflictsOf, type Size, sizeOf } from "./preview.ts";
import { uncommittedIn } from "./tree/snapshot.ts";

interface Job extends Worktree {
  claim?: Claim;
  target?: Branch;
}

export interface Progress extends Job {
  ahead: number;
  behind: number;
  unpushed: number;
  merged: boolean;
  /** Where its own work begins. */
  fork?: string;
  /** What its commits change, until they are merged. */
  files: string[];
  /** The changed and untracked files, if git could tell. */
  uncommitted?: string[];
  /** The files that conflict with the target, or `null` if that is not known. */
  conflicts: string[] | null;
  /** Of all its work, committed or not. Only with `withSize`, and if that is not too large to read. */
  size?: Size;
}

const NO_PROGRESS = { ahead: 0, behind: 0, unpushed: 0, merged: false, files: [], conflicts: null };

export function hasCommit({ head }: Worktree): boolean {
  return !/^0+$/.test(head);
}

/** The reflog of a branch, by its full name. */
export function branchReflogs(git: Git): (ref: string) => Promise<ReflogEntry[]> {
  return batched(async (refs) => {
    const byRef = Map.groupBy(await readReflogs(git, ...refs), ({ ref }) => ref);
    return refs.map((ref) => byRef.get(ref) ?? []);
  });
}

/** The commits of `jobs` that no remote has. Without a remote, those that the main checkout lacks. */
async function readUnpushed(git: Git, jobs: Job[]): Promise<Set<string>> {
  const hasRemote = await git.run(["for-each-ref", "--count=1", "refs/remotes"]);
  const args = ["--ignore-missing", "--stdin", "--not", hasRemote ? "--remotes" : "HEAD"];
  const input = jobs.map(({ head }) => `${head}\n`).join("");
  return new Set(await git.lines(["rev-list", ...args, "--"], { input }));
}

/** Reads the history once, and gives a function that tells what a job's commits come to. */
async function readCommits(
  git: Git,
  jobs: Job[],
): Promise<Pick<Comparison, "changes"> & { progressOf(job: Job): Promise<Progress> }> {
  const tips = jobs.flatMap(({ head, claim, target }) => [head, claim?.base, target?.commit]);
  const refs = jobs.flatMap(({ target }) =>
    target ? [branchRef(target.name), target.upstream] : []
  );
  const [{ history, changes, commits, isMerged }, local] = await Promise.all([
    compare(git, tips.filter((id) => id !== undefined), refs.filter((ref) => ref !== undefined)),
    readUnpushed(git, jobs),
  ]);
  const unpushedByAll = [...local].filter((id) => !history.includes(id)).length;
  const reflogOf = branchReflogs(git);

  /** A branch that was only moved along with its target has merged nothing. */
  const hasOwnCommits = async ({ head, branch, claim }: Job) => {
    if (!claim || head === claim.base) return false;
    if (claim.givenBranch || !branch) return true;
    const log = await reflogOf(branchRef(branch));
    return !log.length || ownCommits(log, claim).size > 0;
  };

  const progressOf = async (job: Job): Promise<Progress> => {
    const { head, branch, claim, target } = job;
    const unpushedSince = (start?: string) =>
      history.only(head, start).filter((id) => local.has(id)).length + (start ? 0 : unpushedByAll);
    if (!target) {
      return {
        ...job,
        ...NO_PROGRESS,
        fork: claim?.base ?? head,
        unpushed: unpushedSince(claim?.base),
      };
    }
    const ahead = history.only(head, target.commit).length;
    const behind = history.only(target.commit, head).length;
    const others = [claim?.base, target.commit, commits.get(target.upstream ?? "")];
    const fork = history.fork(head, ...others.filter((id) => id !== undefined));
    const counted = { ...job, ...NO_PROGRESS, ahead, behind, fork };
    if (!fork) return { ...counted, unpushed: unpushedSince() };
    if (fork === head) {
      const merged = await hasOwnCommits(job);
      const unpushed = claim ? unpushedSince(merged ? claim.base : head) : unpushedSince();
      return { ...counted, merged, unpushed };
    }
    const [changed, merged] = await Promise.all([
      changes.between(fork, head),
      isMerged(head, branch ? [branchRef(branch)] : [], [target.name]),
    ]);
    const unpushed = unpushedSince(claim && fork);
    return { ...counted, merged, unpushed, files: merged ? [] : [...changed.keys()] };
  };
  return { changes, progressOf };
}

/** Whether one of `files` is, lies in, or holds one of `others`. */
function touches(files: string[], others: string[]): boolean {
  const [exact, above] = [new Set(files), new Set(files.flatMap(withParents))];
  return others.some((file) =>
    above.has(file) || withParents(file).some((path) => exact.has(path))
  );
}

/** The last commits of the work under a job that its target has already, as after a squash. */
async function landedOf(repository: Repository, job: Job): Promise<string[]> {
  const { path, head, branch, claim, target } = job;
  const tree = treeAt(repository.commonDir, path);
  if (!claim || !target || !tree) return [];
  const silent = { ...repository, note: () => {} };
  const merging = { tree, branch, label: claim.branch, tip: head };
  return (await findBelow(silent, claim, merging, target, true)).landed;
}

/** In the order of `worktrees`. What cannot be read of one goes to `onProblem`, and costs the others nothing. */
export async function readProgress(
  repository: Repository,
  worktrees: Worktree[],
  onProblem: OnProblem,
  { withSize = false } = {},
): Promise<Progress[]> {
  const { git, main } = repository;
  const [claims, branches] = await Promise.all([readClaims(repository), readBranches(git)]);
  const jobs = worktrees.map((worktree): Job => {
    const claim = tolerate(onProblem, () => claims.at(worktree.path));
    const usual = worktree.path === main ? undefined : chooseTarget(branches, worktree.branch);
    const target = claim ? tolerate(onProblem, () => targetOf(repository, branches, claim)) : usual;
    return { ...worktree, claim, target };
  });
  const report = (error: unknown) => void onProblem(asFailure(error));
  const inTurn = inTurns();
  const [reading, uncommitted] = await Promise.all([
    readCommits(git, jobs.filter(hasCommit)).catch(report),
    Promise.all(jobs.map((job) => {
      const untracked = job.target || withSize ? "all" : "normal";
      return inTurn(() => uncommittedIn(repository, job, untracked)).catch(report);
    })),
  ]);
  const rows = await Promise.all(jobs.map(async (job, i): Promise<Progress> => {
    const progress = hasCommit(job) && await reading?.progressOf(job).catch(report);
    const row = { ...progress || { ...job, ...NO_PROGRESS }, uncommitted: uncommitted[i] };
    const isKnown = row.fork && row.uncommitted;
    const hasWork = row.files.length || row.uncommitted?.length;
    return isKnown && !(row.behind && hasWork) ? { ...row, conflicts: [] } : row;
  }));

  const open = rows.filter((row) => row.fork && row.uncommitted && (withSize || !row.conflicts));
  if (!open.length) return rows;
  await withScratchObjects(repository, async (scratch, folder) => {
    const conflictsIn = batched((pairs) => conflictsOf(scratch, pairs));
    const preview = async (row: Progress) => {
      const { head, fork, target, uncommitted = [] } = row;
      // Its files are read only where they can make a difference.
      const mayConflict = async () =>
        !row.conflicts &&
        touches(uncommitted, [...(await reading!.changes.between(fork!, target!.commit)).keys()]);
      const tip = uncommitted.length && (withSize || await mayConflict())
        ? await inTurn(() => commitOfFiles(scratch, folder, row, uncommitted))
        : head;
      if (!tip) return;
      if (withSize) row.size = await inTurn(() => sizeOf(scratch, row.merged ? head : fork!, tip));
      if (row.conflicts) return;
      row.conflicts = row.merged && tip === head
        ? []
        : await conflictsIn(`${target!.commit} ${tip}`);
      // Below a single commit that is not merged, nothing can have landed.
      if (!row.conflicts?.length || (row.ahead === 1 && !row.merged)) return;
      // As in a merge, work that the target has under other ids does not count again.
      const landed = await inTurn(() => landedOf(repository, row));
      if (!landed.length) return;
      row.conflicts = await conflictsIn(`${await withLanded(scratch, target!, landed)} ${tip}`);
    };
    await Promise.all(open.map((row) => preview(row).catch(report)));
  }).catch(report);
  return rows;
}

/** Another workspace that changes some of the same files. */
export interface Overlap {
  /** Its name. */
  name: string;
  /** The files that both change, committed or not, from the top of the tree. */
  files: string[];
}

/** For each of `jobs`, the others that it shares files with. Jobs that share none are never compared. */
export function overlapsOf(jobs: Overlap[]): Overlap[][] {
  const changes = jobs.map(({ files }, job) =>
    [...new Set(files)].sort().map((file) => ({ job, file }))
  );
  const byFile = Map.groupBy(changes.flat(), ({ file }) => file);
  return changes.map((own, i) => {
    const shared = own.flatMap(({ file }) => byFile.get(file)!).filter(({ job }) => job !== i);
    return [...Map.groupBy(shared, ({ job }) => job)].sort(([a], [b]) => a - b)
      .map(([job, same]) => ({ name: jobs[job].name, files: same.map(({ file }) => file) }));
  });
}

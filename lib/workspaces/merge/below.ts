// A job may hold commits that are not its own: those of its base, and those of another branch that
// it was built on or has merged. Where the target lacks them, they land only if that was asked for.
import { Failure } from "../../system/error.ts";
import { commandLine } from "../../system/shell.ts";
import { someOf } from "../../system/text.ts";
import { localStateOf } from "../clone/local_state.ts";
import type { Claim } from "../clone/claim.ts";
import type { Git } from "../../git/git.ts";
import { isHeldBy } from "../../git/merged.ts";
import { ownCommits, readReflogs } from "../clone/reflog.ts";
import type { Repository } from "../clone/repository.ts";
import type { Branch } from "../clone/target.ts";
import type { Below, Job } from "./combine.ts";

function nameOf(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "");
}

/** A commit of the job that a branch has, or had before it was rewritten. */
interface Shared {
  commit: string;
  ref: string;
  /** The branch's commit, if it has the shared one still. */
  tip?: string;
}

/** The commits that the job would land, and those of them that stand right on the target's. */
async function readRange(
  git: Git,
  { tip }: Job,
  target: Branch,
): Promise<{ range: Set<string>; roots: string[] }> {
  const lines = (await git.lines(["rev-list", "--parents", `${target.commit}..${tip}`, "--"]))
    .map((line) => line.split(" "));
  const range = new Set(lines.map(([id]) => id));
  const roots = lines.filter(([, ...parents]) => !parents.some((id) => range.has(id)));
  return { range, roots: roots.map(([id]) => id) };
}

async function sharedWithBranches(
  git: Git,
  job: Job,
  range: Set<string>,
  roots: string[],
): Promise<Shared[]> {
  const found: Shared[] = [];
  const add = (ref: string, commit?: string, tip?: string) =>
    commit && range.has(commit) && found.push({ commit, ref, tip });
  const holders = await git.lines([
    "for-each-ref",
    "--format=%(objectname) %(refname) %(symref)",
    ...roots.map((id) => `--contains=${id}`),
    "refs/heads",
    "refs/remotes",
  ]);
  for (const [tip, ref, symref] of holders.map((line) => line.split(" "))) {
    if (!symref) add(ref, await git.ask(["merge-base", tip, job.tip]), tip);
  }
  const log = await readReflogs(git, "--glob=refs/heads", "--glob=refs/remotes");
  const rewritten = log.filter(({ commit, message }) =>
    range.has(commit) || message.includes("forced-update")
  );
  for (const ref of new Set(rewritten.map(({ ref }) => ref))) {
    if (ref.endsWith("/HEAD") || found.some((each) => each.ref === ref)) continue;
    add(ref, await git.ask(["merge-base", "--fork-point", ref, job.tip]));
  }
  return found;
}

/** A branch may have merged what the job began with. Only its own line of commits is that branch's. */
async function onOwnLines(
  git: Git,
  shared: Shared[],
  range: Set<string>,
  target: Branch,
): Promise<Shared[]> {
  const found: Shared[] = [];
  for (const each of shared) {
    const line = each.tip
      ? await git.lines(["rev-list", "--first-parent", `${target.commit}..${each.tip}`, "--"])
      : [each.commit];
    const commit = line.find((id) => range.has(id));
    if (commit) found.push({ ...each, commit });
  }
  return found;
}

/**
 * What other branches have of the job. Whatever was built on a commit that was made in the job is
 * the job's, so only a line of commits that began elsewhere can be another branch's.
 */
async function otherBranches(
  git: Git,
  claim: Claim,
  job: Job,
  target: Branch,
): Promise<{ shared: Shared[]; beganElsewhere: boolean }> {
  const names = [claim.branch, ...job.branch ? [job.branch] : []];
  const [{ range, roots }, log] = await Promise.all([
    readRange(git, job, target),
    readReflogs(git.at(job.tree), "HEAD", ...names.map((name) => `refs/heads/${name}`)),
  ]);
  const own = ownCommits(log, claim);
  const unknown = roots.filter((id) => !own.has(id));
  const beganElsewhere = unknown.length > 0;
  // Even a request of one commit was made elsewhere, and another branch may have gone on from it.
  const suspects = claim.pr ? roots : unknown;
  if (!suspects.length) return { shared: [], beganElsewhere };
  const found = await sharedWithBranches(git, job, range, suspects);
  const all = claim.pr || claim.givenBranch ? await onOwnLines(git, found, range, target) : found;
  // Such as the branch that a request comes from, with its copies.
  const sources = all.filter(({ commit }) => own.has(commit)).map(({ ref }) => ref);
  const onRemotes = new Set(sources.filter((ref) => ref.startsWith("refs/remotes/")).map(nameOf));
  for (const name of [...names, target.name]) onRemotes.delete(name);
  // Of two such branches, one may be the request's real target, which was fast-forwarded to it.
  if (!claim.pr || onRemotes.size < 2) names.push(...sources.map(nameOf));
  return { shared: all.filter(({ ref }) => !names.includes(nameOf(ref))), beganElsewhere };
}

/** The job's base, and what the job has merged of the target, where the target has dropped that since. */
async function dropped(git: Git, claim: Claim, job: Job, target: Branch): Promise<string[]> {
  const ref = `refs/heads/${target.name}`;
  const former = await git.ask(["merge-base", "--fork-point", ref, job.tip]);
  const found: string[] = [];
  for (const id of new Set([claim.base, former ?? claim.base])) {
    if (id === target.commit || await git.isAncestor(id, target.commit)) continue;
    const commit = await git.ask(["merge-base", id, job.tip]);
    if (commit && !await git.isAncestor(commit, target.commit)) found.push(commit);
  }
  if (!found.length) return [];
  // A merge of this very job may have been taken back.
  const own = ownCommits(await readReflogs(git.at(job.tree), "HEAD"), claim);
  return found.filter((commit) => !own.has(commit));
}

/** A request may be built on any branch of its remote, and a single-branch clone knows only one. */
async function checkBranchesKnown(
  git: Git,
  { branch, pr, givenBranch }: Claim,
  target: Branch,
): Promise<void> {
  const remote = (pr || givenBranch) && await git.ask(["config", `branch.${branch}.remote`]);
  const refspecs = remote && await git.ask(["config", "--get-all", `remote.${remote}.fetch`]);
  if (!refspecs || refspecs.includes("refs/heads/*")) return;
  throw new Failure(
    "foreign_commits",
    `This clone follows only some branches of ${remote}, so cleat cannot tell whether the job is built on another than ${target.name}`,
    { fix: `If all its commits are for ${target.name}, give --into ${target.name}` },
  );
}

/** What an earlier merge of the job has put on this target, unless the job has caught up with that. */
async function landedBefore(
  repository: Repository,
  claim: Claim,
  { tip }: Job,
  target: Branch,
): Promise<Below> {
  const { git } = repository;
  const none = { landed: [], published: [] };
  for (const { job, landing } of localStateOf(repository, claim).landings.toReversed()) {
    const isKnown = await git.commitOf(job) && await git.commitOf(landing);
    if (!isKnown || !await git.isAncestor(landing, target.commit)) continue;
    if (await git.isAncestor(landing, tip)) return none;
    return await git.isAncestor(job, tip)
      ? { ...none, landed: [job] }
      : { ...none, rewritten: job };
  }
  return none;
}

/** With `isChosen` the user has named the target, and so asks for all that the job holds. */
export async function findBelow(
  repository: Repository,
  claim: Claim,
  job: Job,
  target: Branch,
  isChosen: boolean,
): Promise<Below> {
  const { git, note } = repository;
  const below = await landedBefore(repository, claim, job, target);
  const isCopy = ({ ref, tip }: Shared) =>
    !!tip && (nameOf(ref) === target.name || ref === target.upstream);
  const { shared, beganElsewhere } = await otherBranches(git, claim, job, target);
  if (beganElsewhere && !isChosen) await checkBranchesKnown(git, claim, target);
  const work = Map.groupBy(
    shared.filter(({ ref }) => ref !== `refs/heads/${target.name}`),
    ({ commit }) => commit,
  );
  for (const commit of await dropped(git, claim, job, target)) {
    work.set(commit, work.get(commit) ?? []);
  }
  const copies = shared.filter(isCopy).map(({ commit }) => commit);
  for (const [commit, refs] of work) {
    if (await isHeldBy(git, commit, [target.commit])) {
      below.landed.push(commit);
      continue;
    }
    const isPublished = copies.includes(commit);
    const known = [target.commit, ...below.landed, ...isPublished ? [] : copies];
    const subjects = await git.lines(["rev-list", "--oneline", commit, "--not", ...known, "--"]);
    if (!subjects.length) continue;
    const owners = [...new Set(refs.map(({ ref }) => nameOf(ref)))].filter((name) =>
      name !== target.name
    );
    const problem = `The job has commits${
      owners.length && !isPublished ? ` of ${someOf(owners, 3)}` : ""
    } that ${target.name} lacks (${someOf(subjects, 3)})`;
    if (isPublished) {
      below.published.push(commit);
      note(
        `${problem}. They land too, as ${
          refs.find(isCopy)!.ref.replace("refs/remotes/", "")
        } has them`,
      );
    } else if (isChosen) note(`${problem}. They land too`);
    else {
      const rebase = ["git", "rebase", "--onto", target.name, commit.slice(0, 12)];
      const elsewhere = owners.length
        ? `--into ${owners[0]} if the job is for that branch, or `
        : "";
      throw new Failure("foreign_commits", `${problem}, so nothing was merged`, {
        fix: `Give ${elsewhere}--into ${target.name} to land them too. ` +
          `To drop them, run this in the workspace: ${commandLine("posix", rebase)}`,
      });
    }
  }
  return below;
}

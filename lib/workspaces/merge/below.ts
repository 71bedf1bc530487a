// A job may hold commits that are not its own: those of its base, and those of another branch that
// it was built on or has merged. Where the target lacks them, they land only if that was asked for.
import { Failure } from "../../base/error.ts";
import { commandLine } from "../../base/shell.ts";
import { someOf } from "../../base/text.ts";
import { bindingFor } from "../binding.ts";
import type { Claim } from "../claim.ts";
import type { Git } from "../git/git.ts";
import { isHeldBy } from "../git/merged.ts";
import { ownCommits, readReflogs } from "../git/reflog.ts";
import type { Repository } from "../git/repository.ts";
import type { Branch } from "../job/target.ts";
import type { Below, Job } from "./combine.ts";

/** The other branches that have some of the commits in `target..tip`, as `[commit, ref]`. */
async function branchesSharing(git: Git, job: Job, target: Branch): Promise<string[][]> {
  const range = (await git.lines(["rev-list", "--parents", `${target.commit}..${job.tip}`, "--"]))
    .map((line) => line.split(" "));
  const ids = new Set(range.map(([id]) => id));
  const oldest = range.filter(([, ...parents]) => !parents.some((id) => ids.has(id)));
  if (!oldest.length) return [];
  const lines = await git.lines([
    "for-each-ref",
    "--format=%(objectname) %(refname) %(symref)",
    ...oldest.map(([id]) => `--contains=${id}`),
    "refs/heads",
    "refs/remotes",
  ]);
  return lines.map((line) => line.split(" ")).filter(([, , symref]) => !symref);
}

function nameOf(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "");
}

/** For each last commit of other work in the job, the branches that have it. */
async function otherWork(
  git: Git,
  claim: Claim,
  job: Job,
  target: Branch,
): Promise<Map<string, string[]>> {
  const names = [claim.branch, ...job.branch ? [job.branch] : []];
  const others = (await branchesSharing(git, job, target)).filter(([, ref]) =>
    !names.includes(nameOf(ref))
  );
  // A branch that was started from the job, or is a copy of it, has only commits of the job's own.
  const own = others.length
    ? ownCommits(
      await readReflogs(git.at(job.tree), "HEAD", ...names.map((name) => `refs/heads/${name}`)),
      claim,
    )
    : new Set();
  const found = new Map<string, string[]>();
  // The job may also have commits that the target has dropped since, which only its reflog knows.
  const args = ["merge-base", "--fork-point", `refs/heads/${target.name}`, job.tip];
  const former = new Set([claim.base, await git.ask(args) ?? claim.base]);
  former.delete(target.commit);
  for (const [commit, ref] of [...others, ...[...former].map((id) => [id])]) {
    const shared = await git.ask(["merge-base", commit, job.tip]);
    if (!shared || own.has(shared) || (!ref && await git.isAncestor(shared, target.commit))) {
      continue;
    }
    found.set(shared, [...found.get(shared) ?? [], ...ref ? [ref] : []]);
  }
  return found;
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
  for (const { job, landing } of bindingFor(repository, claim).landings.toReversed()) {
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
  const isCopy = (ref: string) => nameOf(ref) === target.name || ref === target.upstream;
  const work = await otherWork(git, claim, job, target);
  const copies = [...work].filter(([, refs]) => refs.some(isCopy)).map(([commit]) => commit);
  for (const [commit, refs] of work) {
    if (await isHeldBy(git, commit, [target.commit])) {
      below.landed.push(commit);
      continue;
    }
    const isPublished = copies.includes(commit);
    const known = [target.commit, ...below.landed, ...isPublished ? [] : copies];
    const subjects = await git.lines(["rev-list", "--oneline", commit, "--not", ...known, "--"]);
    if (!subjects.length) continue;
    const owners = [...new Set(refs.map(nameOf))];
    const problem = `The job has commits${
      owners.length && !isPublished ? ` of ${someOf(owners, 3)}` : ""
    } that ${target.name} lacks (${someOf(subjects, 3)})`;
    if (isPublished) {
      below.published.push(commit);
      note(`${problem}. They land too, as ${refs.find(isCopy)!.slice(13)} has them`);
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

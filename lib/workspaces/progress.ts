// How far a worktree is from its target, in few git calls.
import type { Claim } from "./clone/claim.ts";
import { isHeldBy } from "../git/merged.ts";
import { ownCommits, readReflogs } from "./clone/reflog.ts";
import type { Git } from "../git/git.ts";
import type { Worktree } from "./clone/worktrees.ts";
import { type Branch, forkOf } from "./clone/target.ts";

export interface Progress {
  ahead: number;
  behind: number;
  merged: boolean;
  /** What its commits change, until they are merged. */
  files: string[];
}

export const NO_PROGRESS: Progress = { ahead: 0, behind: 0, merged: false, files: [] };

/** A branch that was only moved along with its target has merged nothing. */
async function hasOwnCommits(git: Git, worktree: Worktree, claim?: Claim): Promise<boolean> {
  const { head, branch } = worktree;
  if (!claim || head === claim.base) return false;
  const log = await readReflogs(git, ...branch ? [`refs/heads/${branch}`] : []);
  return !!claim.givenBranch || !log.length || ownCommits(log, claim).size > 0;
}

/** `mainLines` are the commits of the other branches that merged work may be on. */
export async function progressOf(
  git: Git,
  worktree: Worktree,
  claim: Claim | undefined,
  target: Branch | undefined,
  mainLines: string[],
): Promise<Progress> {
  const { head } = worktree;
  if (!target || /^0+$/.test(head)) return NO_PROGRESS;
  const [counts, fork] = await Promise.all([
    git.run(["rev-list", "--left-right", "--count", `${target.commit}...${head}`, "--"]),
    forkOf(git, head, claim?.base, target),
  ]);
  const [behind, ahead] = counts.split("\t").map(Number);
  if (!ahead || fork === head) {
    return { ahead, behind, merged: await hasOwnCommits(git, worktree, claim), files: [] };
  }
  if (!fork) return { ...NO_PROGRESS, ahead, behind };
  const targets = [...new Set([target.commit, ...mainLines])];
  const names = ["-z", "--name-only", "--no-renames"];
  const files = await git.list(["diff-tree", "-r", ...names, fork, head]);
  // The full test takes many calls. It cannot succeed unless the targets have changed these files.
  const [first] = files.filter((file) => file.isWellFormed());
  const isTouched = first !== undefined &&
    await git.run([
      "rev-list",
      "-1",
      "--full-history",
      ...targets,
      `^${fork}`,
      "--",
      `:(top,literal)${first}`,
    ]);
  const merged = !!isTouched && await isHeldBy(git, head, targets);
  return { ahead, behind, merged, files: merged ? [] : files };
}

/** Another workspace that changes some of the same files. */
export interface Overlap {
  /** Its name. */
  name: string;
  /** The files that both change, committed or not, from the top of the tree. */
  files: string[];
}

/** For each of `jobs`, the others that it shares files with. */
export function overlapsOf(jobs: Overlap[]): Overlap[][] {
  const sets = jobs.map(({ files }) => new Set(files));
  return jobs.map((_, i) =>
    jobs.flatMap(({ name }, j) => {
      const files = i === j ? [] : [...sets[i].intersection(sets[j])].sort();
      return files.length ? { name, files } : [];
    })
  );
}

import { writeCommit } from "./commit.ts";
import type { Git } from "./git.ts";

/** Where finished work lands: the main checkout's branch, and the origin's default one. */
const TARGETS = [
  "HEAD",
  "refs/remotes/origin/HEAD",
  "refs/remotes/origin/main",
  "refs/remotes/origin/master",
  "refs/heads/main",
  "refs/heads/master",
];

async function hasSameChanges(git: Git, target: string, tip: string): Promise<boolean> {
  const fork = await git.ask(["merge-base", target, tip]);
  if (!fork) return false;
  const areAllThere = async (commit: string) =>
    !(await git.run(["cherry", target, commit])).includes("+");
  // A rebase leaves each commit's change in the target, and a squash leaves their sum.
  return await areAllThere(tip) ||
    await areAllThere(await writeCommit(git, `${tip}^{tree}`, [fork], "squash"));
}

/** `contained`: the commits themselves are in a target. `rewritten`: only their changes are. */
export async function mergeStatus(
  git: Git,
  tip: string,
  base: string,
): Promise<"contained" | "rewritten" | undefined> {
  const targets = (await git.run(["rev-list", "--no-walk", "--ignore-missing", ...TARGETS, "--"]))
    .split("\n").filter(Boolean);
  for (const target of targets) if (await git.isAncestor(tip, target)) return "contained";
  // No commits of its own, on a base that only this branch may still hold.
  if (tip === base) return "rewritten";
  for (const target of targets) if (await hasSameChanges(git, target, tip)) return "rewritten";
}

// Whether a branch's work has landed.
import { writeCommit } from "./commit.ts";
import type { Git } from "./git.ts";

/** Where finished work lands, besides the main checkout's branch. */
const TARGETS = [
  "refs/remotes/origin/HEAD",
  "refs/remotes/origin/main",
  "refs/remotes/origin/master",
  "refs/heads/main",
  "refs/heads/master",
];

/** A larger change counts as not merged, rather than being held in memory. */
const MAX_DIFF_BYTES = 32 * 1024 * 1024;

/** The commits of the branches that can hold `own`'s work. A detached HEAD holds nothing for long. */
export async function targetsFor(git: Git, own: string[], more: string[] = []): Promise<string[]> {
  const checkedOut = await git.ask(["symbolic-ref", "-q", "HEAD"]);
  const names = [
    ...more.map((name) => `refs/heads/${name}`),
    ...checkedOut ? [checkedOut] : [],
    ...TARGETS,
  ].filter((ref) => !own.includes(ref));
  return await git.lines(["rev-list", "--no-walk", "--ignore-missing", ...names, "--"]);
}

/** What a commit adds and removes, to the byte, wherever in the files that lies. */
async function changeOf(git: Git, commit: string): Promise<string> {
  const args = ["diff-tree", "-p", "-U0", "--no-commit-id", "--full-index", "--no-renames", commit];
  const diff = await git.bytes(args, MAX_DIFF_BYTES);
  if (!diff) return commit;
  // Any single-byte encoding keeps all bytes apart. Only its object ids describe a binary file.
  return new TextDecoder("latin1").decode(diff).split("\n")
    .filter((line, i, lines) =>
      !line.startsWith("@@ ") && (!line.startsWith("index ") || lines[i + 1]?.startsWith("Binary "))
    )
    .join("\n");
}

/** Whether each commit that `tip` has beyond `target` has a twin there. */
async function hasTwins(git: Git, target: string, tip: string): Promise<boolean> {
  const side = (which: string) =>
    git.lines(["rev-list", "--cherry-mark", which, `${target}...${tip}`, "--"]);
  // A merge is never marked, so what its author resolved is not overlooked.
  const own = await side("--right-only");
  if (!own.every((line) => line.startsWith("="))) return false;
  // Git's own comparison ignores white space, which in Python or YAML is the change.
  const twins = (await side("--left-only")).filter((line) => line.startsWith("="));
  const changes = new Set(await Array.fromAsync(twins, (line) => changeOf(git, line.slice(1))));
  for (const line of own) if (!changes.has(await changeOf(git, line.slice(1)))) return false;
  return true;
}

/** Whether one of the commits `targets` holds the commits of `tip` or their changes. */
export async function isHeldBy(git: Git, tip: string, targets: string[]): Promise<boolean> {
  for (const target of targets) if (await git.isAncestor(tip, target)) return true;
  for (const target of targets) {
    const fork = await git.ask(["merge-base", target, tip]);
    if (!fork) continue;
    // A rebase leaves each commit's change in the target, and a squash leaves their sum.
    if (await hasTwins(git, target, tip)) return true;
    if (await hasTwins(git, target, await writeCommit(git, `${tip}^{tree}`, [fork], "squash"))) {
      return true;
    }
  }
  return false;
}

/** Whether a real branch or one named in `more`, other than the refs in `own`, holds the work of `tip`. */
export async function isMerged(
  git: Git,
  tip: string,
  own: string[],
  more: string[],
): Promise<boolean> {
  return await isHeldBy(git, tip, await targetsFor(git, own, more));
}

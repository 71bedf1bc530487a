// Makes the commit that a merge would land. It writes only objects, so a conflict changes nothing.
import { Failure } from "../../system/error.ts";
import { commandLine } from "../../system/shell.ts";
import { someOf } from "../../system/text.ts";
import type { Tree } from "../../git/admin.ts";
import { Changes } from "../../git/changes.ts";
import { IDENTITY, writeCommit } from "../../git/commit.ts";
import { type Git, gitFailure } from "../../git/git.ts";
import { isHeldBy, takenBack } from "../../git/merged.ts";
import type { Branch } from "../clone/target.ts";

export interface Job {
  tree: Tree;
  /** The branch that is checked out, or `null` for a detached HEAD. */
  branch: string | null;
  /** That branch or the workspace's name, for messages. */
  label: string;
  tip: string;
}

/** The last commits of what the target has of the job already, or must get as it is. */
export interface Below {
  /** The target has that work under other ids, as after a squash. It does not count again. */
  landed: string[];
  /** A remote's copy of the target has them. They land as they are, also in a squash. */
  published: string[];
  /** What an earlier merge landed, where the job has been rewritten since. */
  rewritten?: string;
}

/** The tree with the changes of both, or the files that conflict. */
async function mergeTrees(git: Git, target: string, tip: string): Promise<string | string[]> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", target, tip];
  const output = await git.attempt(args);
  if (output.stderr.startsWith("usage:") || /unknown rev --write-tree/.test(output.stderr)) {
    throw new Failure("no_git", "A merge needs git 2.38 or later");
  }
  const [tree, ...files] = output.stdout.split("\0").filter(Boolean);
  if (output.code > 1 || !tree) throw gitFailure(args, output);
  return output.code === 0 ? tree : files;
}

/** As the user, and signed if their commits are. `author` is a name and an address. */
async function commit(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
  author?: string[],
): Promise<string> {
  const [known, sign] = await Promise.all([
    git.attempt(["var", "GIT_COMMITTER_IDENT"]),
    git.ask(["config", "--type=bool", "commit.gpgSign"]),
  ]);
  const env = {
    ...known.code === 0 ? {} : IDENTITY,
    ...author?.[0] ? { GIT_AUTHOR_NAME: author[0], GIT_AUTHOR_EMAIL: author[1] } : {},
  };
  const args = [...sign === "true" ? ["-S"] : [], ...parents.flatMap((id) => ["-p", id]), tree];
  return await git.with("i18n.commitEncoding=UTF-8")
    .run(["commit-tree", ...args], { env, input: `${message}\n` });
}

/** One commit by the author of the first, with all their messages, oldest first. */
async function squash(
  git: Git,
  tree: string,
  target: string,
  job: Job,
  landed: string[],
): Promise<string> {
  const text = await git.run([
    "rev-list",
    "--reverse",
    "--no-merges",
    "--no-commit-header",
    "--encoding=UTF-8",
    "--format=%an%n%ae%n%B%x00",
    `${target}..${job.tip}`,
    ...landed.map((id) => `^${id}`),
    "--",
  ]);
  const commits = `${text}\n`.split("\0\n").slice(0, -1).map((each) => {
    const [name, address, ...lines] = each.split("\n");
    return { author: [name, address], message: lines.join("\n").trim() };
  });
  const others = new Set(commits.map(({ author: [name, address] }) => `${name} <${address}>`));
  const credits = [...others].slice(1).map((author) => `Co-authored-by: ${author}`).join("\n");
  const message = [...commits.map(({ message }) => message), credits].filter(Boolean).join("\n\n");
  return await commit(git, tree, [target], message || job.label, commits[0]?.author);
}

/** A conflict that can be resolved in the workspace. */
export class Conflict extends Failure {
  /** The workspace's folder. */
  readonly path: string;
  /** The same steps, as a prompt for the job's agent. */
  readonly prompt: string;

  constructor(
    { label, tree }: Job,
    target: Branch,
    files: string[],
    problem: string,
    todo: string,
  ) {
    const merge = commandLine("posix", ["git", "-C", tree.path, "merge", target.name]);
    super("merge_conflict", `${label} ${problem}, so nothing was merged`, {
      fix: `Run \`${merge}\`, ${todo}, commit with \`git commit -a\` there, ` +
        "and run the same `cleat merge` again",
      files,
    });
    this.path = tree.path;
    this.prompt = `Merge ${target.name} into your branch with git, ${todo}, and commit.`;
  }
}

/** The target with such parents that git merges as if the squashes of `landed` had been true merges. */
export async function withLanded(git: Git, { commit }: Branch, landed: string[]): Promise<string> {
  if (!landed.length) return commit;
  return await writeCommit(git, `${commit}^{tree}`, [commit, ...landed], "target");
}

/** The job's files merged with the target's, or `undefined` if the target has that work already. */
async function mergedTree(
  git: Git,
  job: Job,
  target: Branch,
  { landed, rewritten }: Below,
): Promise<string | undefined> {
  const { tip, label } = job;
  const theirs = await git.treeOf(target.commit);
  const ours = await withLanded(git, target, landed);
  const fork = await git.ask(["merge-base", ours, tip]);
  if (!fork) throw new Failure("merge_conflict", `${label} and ${target.name} share no history`);
  const tree = await mergeTrees(git, ours, tip);
  if (typeof tree !== "string") {
    // It was squashed elsewhere, and the target has changed those lines since.
    if (await isHeldBy(git, tip, [target.commit])) return undefined;
    const problem = `conflicts with ${target.name} in ${someOf(tree)}`;
    throw new Conflict(job, target, tree, problem, "resolve the conflicts that it marks");
  }
  const undone = await takenBack(new Changes(git), fork, tip, target.commit, rewritten);
  if (undone.length) {
    const problem = `has taken back changes to ${someOf(undone)} that ${target.name} has`;
    throw new Conflict(job, target, undone, problem, "take them back again if they are to go");
  }
  return tree === theirs ? undefined : tree;
}

/** Two commits with the same files. They are one and the same unless the merge is a squash. */
export interface Result {
  /** Comes after the job's tip. The check runs on this. */
  joined: string;
  /** Comes after the target's tip. This lands. */
  landing: string;
}

/** Resolves to `undefined` if the target has the job's work already. */
export async function combine(
  git: Git,
  job: Job,
  target: Branch,
  below: Below,
  isSquash: boolean,
): Promise<Result | undefined> {
  const { tip, label } = job;
  const isOnTop = await git.isAncestor(target.commit, tip);
  if (isOnTop && !isSquash) {
    return tip === target.commit ? undefined : { joined: tip, landing: tip };
  }
  const tree = await mergedTree(git, job, target, below);
  if (!tree) return undefined;
  const joined = isOnTop
    ? tip
    : await commit(git, tree, [target.commit, tip], `Merge ${label} into ${target.name}`);
  if (!isSquash) return { joined, landing: joined };
  // What others have is not folded into the job's commit.
  let base = target.commit;
  for (const theirs of below.published) {
    const [part, onto] = [{ ...job, tip: theirs }, { ...target, commit: base }];
    base = (await combine(git, part, onto, { landed: [], published: [] }, false))?.landing ?? base;
  }
  const isAllTheirs = base !== target.commit && tree === await git.treeOf(base);
  return { joined, landing: isAllTheirs ? base : await squash(git, tree, base, job, below.landed) };
}

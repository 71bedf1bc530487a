// Makes the commit that a merge would land. It writes only objects, so a conflict changes nothing.
import { Failure } from "../../base/error.ts";
import { someOf } from "../../base/text.ts";
import { IDENTITY, writeCommit } from "../git/commit.ts";
import { type Git, gitFailure } from "../git/git.ts";
import { isHeldBy } from "../git/merged.ts";
import type { Branch } from "../job/target.ts";
import type { Footing } from "./footing.ts";

export interface Job {
  path: string;
  /** What is checked out, for messages. */
  label: string;
  tip: string;
  footing?: Footing;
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
async function squash(git: Git, tree: string, target: string, job: Job): Promise<string> {
  const text = await git.run([
    "rev-list",
    "--reverse",
    "--no-merges",
    "--no-commit-header",
    "--encoding=UTF-8",
    "--format=%an%n%ae%n%B%x00",
    `${target}..${job.tip}`,
    ...job.footing ? [`^${job.footing.fork}`] : [],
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

/** A descendant of the target with the job's work in it, or the target itself if that has the work. */
export async function combine(
  git: Git,
  job: Job,
  target: Branch,
  isSquash: boolean,
): Promise<string> {
  const { tip, label, path, footing } = job;
  if (footing?.kind === "published" && isSquash) {
    // What others have is not folded into the job's commit.
    const commit = await combine(git, { label, path, tip: footing.fork }, target, false);
    return await combine(git, { label, path, tip }, { ...target, commit }, true);
  }
  const fork = await git.ask(["merge-base", target.commit, tip]);
  if (!fork) throw new Failure("merge_conflict", `${label} and ${target.name} share no history`);
  if (fork === tip) return target.commit;
  if (fork === target.commit && !isSquash) return tip;
  // Before git 2.40, only a commit's parents can give merge-tree another base.
  const ours = footing?.kind === "replaced"
    ? await writeCommit(git, `${target.commit}^{tree}`, [footing.fork], "target")
    : target.commit;
  const tree = fork === target.commit
    ? await git.run(["rev-parse", `${tip}^{tree}`])
    : await mergeTrees(git, ours, tip);
  if (typeof tree !== "string") {
    // It was squashed before, and the target has changed those lines since.
    if (await isHeldBy(git, tip, [target.commit])) return target.commit;
    throw new Failure(
      "merge_conflict",
      `${label} conflicts with ${target.name} in ${someOf(tree)}, so nothing was changed`,
      { fix: `In ${path}, merge or rebase onto ${target.name} and resolve that` },
    );
  }
  if (tree === await git.run(["rev-parse", `${target.commit}^{tree}`])) return target.commit;
  return isSquash
    ? await squash(git, tree, target.commit, job)
    : await commit(git, tree, [target.commit, tip], `Merge ${label} into ${target.name}`);
}

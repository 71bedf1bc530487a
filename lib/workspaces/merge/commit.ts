// What a job has left uncommitted, and the commit that `--commit` makes of it.
import type { Tree } from "../../git/admin.ts";
import { type Git, reasonIn } from "../../git/git.ts";
import { Failure } from "../../system/error.ts";
import { someOf } from "../../system/text.ts";
import type { Repository } from "../clone/repository.ts";
import { copiedFiles } from "../tree/private_files.ts";
import { stageAllBut, uncommittedIn, updateIndex } from "../tree/snapshot.ts";
import { linesOf } from "./move_checkout.ts";

/** The files that cleat has copied in and HEAD lacks. The job's .gitignore may miss them. */
async function privateFiles(git: Git, tree: Tree): Promise<Set<string>> {
  const copied = new Set(copiedFiles(tree));
  if (!copied.size) return copied;
  return copied.difference(new Set(await git.list(["ls-tree", "-r", "-z", "--name-only", "HEAD"])));
}

/** The uncommitted files that are the job's work. */
export async function workLeftIn(repository: Repository, tree: Tree): Promise<string[]> {
  const files = await uncommittedIn(repository, tree, "all");
  if (!files.length) return files;
  const secret = await privateFiles(repository.git.at(tree), tree);
  return files.filter((file) => !secret.has(file));
}

/** Refuses what `git add` would turn into a wrong commit. */
async function checkCommittable(git: Git, { path }: Tree, left: string[]): Promise<void> {
  const unmerged = await git.list(["diff-files", "-z", "--name-only", "--diff-filter=U"]);
  if (unmerged.length) {
    throw new Failure("uncommitted", `${path} has an unresolved conflict in ${someOf(unmerged)}`, {
      fix: "Resolve it, `git add` those files, and run the same merge again",
    });
  }
  // Where git lists every untracked file, it names a folder only if that is a repository.
  const inner = left.filter((file) => file.endsWith("/"));
  if (inner.length) {
    throw new Failure("uncommitted", `${someOf(inner)} in ${path} is a repository of its own`, {
      fix: "Move it away, ignore it, or add it as a submodule",
    });
  }
}

async function stageWork(git: Git, tree: Tree): Promise<void> {
  const secret = await privateFiles(git, tree);
  const secretAmong = async (...flags: string[]) =>
    secret.size ? (await git.list(["ls-files", "-z", ...flags])).filter((f) => secret.has(f)) : [];
  await updateIndex(git, {}, "--force-remove", await secretAmong("--cached"));
  await stageAllBut(git, {}, await secretAmong("--others", "--exclude-standard"));
}

/** Commits as the user would, hooks included. Resolves to the commit, or `null` if nothing was left. */
export async function commitWork(
  repository: Repository,
  tree: Tree,
  message: string,
): Promise<string | null> {
  const left = await workLeftIn(repository, tree);
  if (!left.length) return null;
  const git = repository.git.in(tree.path);
  await checkCommittable(git, tree, left);
  await stageWork(git, tree);
  // An edit inside a submodule stages nothing.
  const staged = await git.list(["diff-index", "--cached", "-z", "--name-only", "HEAD", "--"]);
  if (!staged.length) return null;
  const answer = await git.attempt(["commit", "--quiet", "--file=-"], { input: message });
  const lines = linesOf(answer);
  lines.forEach(repository.note);
  if (answer.code === 0) return await git.run(["rev-parse", "HEAD"]);
  const reason = reasonIn(answer.stderr) || `exit status ${answer.code}`;
  throw new Failure(
    "commit_failed",
    `Git or one of its hooks refused the commit (${reason}), so nothing was merged`,
    {
      fix: `The work is staged in ${tree.path}. Put that right, and run the same merge again`,
      output: lines.join("\n"),
    },
  );
}

import * as z from "zod/mini";
import { Failure } from "../../base/error.ts";
import { exists, fileInfo, readText, remove, writeAtomic } from "../../base/files.ts";
import { lazy } from "../../base/schema.ts";
import { formatRecord, parseRecord, type RecordKind } from "../../state/record.ts";
import type { Tree } from "../git/admin.ts";
import { readCommit, writeCommit } from "../git/commit.ts";
import type { Git } from "../git/git.ts";
import { copiedFiles } from "./private_files.ts";

/** All that a worktree holds, as git objects. */
export interface Contents {
  head: string;
  /** The checked-out branch's ref, or `null` when detached. */
  branch: string | null;
  indexTree: string;
  /** With the untracked files. */
  workTree: string;
}

/** Contents as a commit in the shape of a stash, so that `git stash apply` works on it too. */
export interface Snapshot extends Contents {
  id: string;
  /** The folder of private files that goes with it. */
  kept: string | null;
}

const SNAPSHOT: RecordKind<Pick<Snapshot, "branch" | "kept">> = {
  format: 1,
  defaults: { branch: null, kept: null },
  schema: lazy(() =>
    z.looseObject({ branch: z.nullable(z.string()), kept: z.nullable(z.string()) })
  ),
};

/** A copy of the index in which git looks at every file again. */
async function seedIndex(git: Git, tree: Tree, env: { GIT_INDEX_FILE: string }): Promise<string[]> {
  const [own, copy] = [`${tree.admin}/index`, env.GIT_INDEX_FILE];
  for (const path of [copy, `${copy}.lock`]) remove(path);
  const time = fileInfo(own)?.mtime;
  if (!time) return [];
  Deno.copyFileSync(own, copy);
  // With a later time on the index, git would miss an edit made in the second of the last `add`.
  Deno.utimeSync(copy, time, time);
  const entries = await git.list(["ls-files", "-z", "-v"], { env });
  for (
    const [flag, tag] of [["--no-assume-unchanged", /^[a-z]/], [
      "--no-skip-worktree",
      /^s/i,
    ]] as const
  ) {
    const hidden = entries.filter((entry) => tag.test(entry))
      .filter((entry) => !/^s/i.test(entry) || exists(`${tree.path}/${entry.slice(2)}`));
    const input = hidden.map((entry) => `${entry.slice(2)}\0`).join("");
    if (input) await git.run(["update-index", flag, "-z", "--stdin"], { env, input });
  }
  return entries.map((entry) => entry.slice(2));
}

/** Reads a worktree through an index of its own, under the workspace's lock. It changes nothing there. */
export async function readContents(
  main: Git,
  tree: Tree,
): Promise<Contents & { nested: string[] }> {
  const git = main.in(tree.path);
  const env = { GIT_INDEX_FILE: `${tree.admin}/cleat-index` };
  const [head, branch = null] = await Promise.all([
    git.commitOf("HEAD"),
    git.ask(["symbolic-ref", "-q", "HEAD"]),
  ]);
  if (!head) {
    throw new Failure(
      "cannot_save",
      `Cannot save ${tree.path}: its branch has no commit`,
      { fix: "Make one" },
    );
  }
  try {
    const tracked = new Set(await seedIndex(git, tree, env));
    const hasConflicts = await git.run(["ls-files", "--unmerged"], { env });
    const indexTree = await git.run(
      hasConflicts ? ["rev-parse", `${head}^{tree}`] : ["write-tree"],
      { env },
    );
    const hidden = new Set(copiedFiles(tree).filter((file) => !tracked.has(file)));
    const untracked = await git.list(["ls-files", "-z", "--others", "--exclude-standard"], { env });
    // Git lists a repository inside the tree as a folder, and would store none of its files.
    const nested = untracked.filter((file) => file.endsWith("/"));
    const paths = [...untracked.filter((file) => hidden.has(file)), ...nested].map((file) =>
      `:(exclude,literal)${file}`
    );
    const args = ["add", "--all", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
    await git.with("core.safecrlf=false").run(args, { env, input: [".", ...paths].join("\0") });
    return { head, branch, indexTree, workTree: await git.run(["write-tree"], { env }), nested };
  } finally {
    remove(env.GIT_INDEX_FILE);
  }
}

/** A clean checkout of a commit. */
export async function contentsAt(git: Git, head: string): Promise<Contents> {
  const tree = await git.run(["rev-parse", `${head}^{tree}`]);
  return { head, branch: null, indexTree: tree, workTree: tree };
}

export function isSameContents(a: Contents, b: Contents): boolean {
  return a.head === b.head && a.indexTree === b.indexTree && a.workTree === b.workTree;
}

export async function isClean(git: Git, contents: Contents): Promise<boolean> {
  return isSameContents(contents, await contentsAt(git, contents.head));
}

export async function writeSnapshot(
  git: Git,
  contents: Contents,
  kept: string | null = null,
): Promise<Snapshot> {
  const { head, branch, indexTree, workTree } = contents;
  const index = await writeCommit(git, indexTree, [head], "index");
  return {
    ...contents,
    kept,
    id: await writeCommit(
      git,
      workTree,
      [head, index],
      "checkpoint",
      formatRecord(SNAPSHOT, { branch, kept }),
    ),
  };
}

export async function readSnapshot(git: Git, revision: string): Promise<Snapshot | undefined> {
  const commit = await readCommit(git, revision);
  if (!commit) return undefined;
  const { id, tree: workTree, parents: [head, index] } = commit;
  const record = parseRecord(revision, commit.body, SNAPSHOT);
  return {
    ...record,
    id,
    head,
    workTree,
    indexTree: await git.run(["rev-parse", `${index}^{tree}`]),
  };
}

/** Turns a tree that holds `from` into `to`, with HEAD detached. The caller has made sure that `from` is safe. */
export async function replaceContents(
  main: Git,
  tree: Tree,
  from: Contents,
  to: Contents,
): Promise<void> {
  const git = main.in(tree.path);
  // With the untracked files in the index, git also deletes those that `to` lacks.
  await git.run(["read-tree", "--reset", from.workTree]);
  await git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", to.workTree]);
  await git.run(["read-tree", "--reset", to.indexTree]);
  await git.run(["update-ref", "-m", "cleat", "--no-deref", "HEAD", to.head]);
}

/** The latest snapshot that was made from this tree or restored into it. */
export function knownSnapshot({ admin }: Tree): string | undefined {
  return readText(`${admin}/cleat-snapshot`);
}

export function noteSnapshot({ admin }: Tree, { id }: Snapshot): void {
  writeAtomic(`${admin}/cleat-snapshot`, id);
}

import * as z from "zod/mini";
import { adminOf, type Tree } from "../../git/admin.ts";
import { readCommit, writeCommit } from "../../git/commit.ts";
import { encodeNames, withParents } from "../../git/file_names.ts";
import { type Git, reasonIn } from "../../git/git.ts";
import { formatRecord, parseRecord, recordKind, type RecordOf } from "../../state/record.ts";
import { Failure, ifReadable } from "../../system/error.ts";
import { exists, fileInfo, readText, remove, writeAtomic } from "../../system/files.ts";
import { realPath } from "../../system/path.ts";
import { openObject } from "../../system/schema.ts";
import { someOf } from "../../system/text.ts";
import { foldName } from "../../system/platform.ts";
import type { Repository } from "../clone/repository.ts";
import { copiedFiles } from "./private_files.ts";

/** What a snapshot's commit says in its message. */
const SNAPSHOT = recordKind(1, ({ texts, textOrNull }) => ({
  /** The checked-out branch's ref, or `null` when detached. */
  branch: textOrNull,
  /** The folder of private files that goes with it. */
  kept: textOrNull,
  /** The files whose edits an index flag hides, if there are any. */
  flagged: z.optional(openObject({ skipWorktree: texts, assumeUnchanged: texts })),
  /** The files that `git add -N` has marked, if there are any. No tree holds that mark. */
  intended: z.optional(texts),
}));

/** All that a worktree holds, as git objects. */
export interface Contents extends Omit<RecordOf<typeof SNAPSHOT>, "kept"> {
  head: string;
  indexTree: string;
  /** With the untracked files. */
  workTree: string;
}

/** Contents as a commit in the shape of a stash, so that `git stash apply` works on it too. */
export interface Snapshot extends Contents, RecordOf<typeof SNAPSHOT> {
  id: string;
}

export function cannotSave({ path }: Pick<Tree, "path">, cause: string, fix: string): Failure {
  return new Failure("cannot_save", `Cannot save all of ${path}: ${cause}`, { fix });
}

/** A setting such as `core.worktree` can make git look at another folder, and save that. */
export async function checkTop(main: Git, tree: Tree): Promise<void> {
  const { code, stdout, stderr } = await main.at(tree).attempt(["rev-parse", "--show-toplevel"]);
  if (code === 0 && realPath(stdout) === realPath(tree.path)) return;
  const cause = code === 0 ? `git takes ${stdout} for its top` : reasonIn(stderr);
  throw cannotSave(tree, cause, "Correct core.worktree or core.bare in the repository's config");
}

/** Runs `work` on a copy of the index. The usual place needs the workspace's lock. */
export async function withIndexCopy<T>(
  tree: Tree,
  work: (env: Record<string, string>) => Promise<T>,
  copy = `${tree.admin}/cleat-index`,
): Promise<T> {
  const own = `${tree.admin}/index`;
  for (const path of [copy, `${copy}.lock`]) remove(path);
  try {
    const time = fileInfo(own)?.mtime;
    if (time) {
      Deno.copyFileSync(own, copy);
      // With a later time on the index, git would miss an edit made in the second of the last `add`.
      Deno.utimeSync(copy, time, time);
    }
    return await work({ GIT_INDEX_FILE: copy });
  } finally {
    remove(copy);
  }
}

export function stagedTree(main: Git, tree: Tree): Promise<string> {
  return withIndexCopy(tree, (env) => main.at(tree).run(["write-tree"], { env }));
}

interface IndexEntry {
  /** As `ls-files -v` gives it: lower-case for assume-unchanged, `S` for skip-worktree. */
  tag: string;
  isSubmodule: boolean;
  isConflict: boolean;
  file: string;
}

export async function readIndexEntries(
  git: Git,
  env?: Record<string, string>,
): Promise<IndexEntry[]> {
  return (await git.list(["ls-files", "-z", "-v", "--stage"], { env })).map((line) => {
    const tab = line.indexOf("\t");
    return {
      tag: line[0],
      isSubmodule: line.startsWith("160000", 2),
      isConflict: line[tab - 1] !== "0",
      file: line.slice(tab + 1),
    };
  });
}

export async function updateIndex(
  git: Git,
  env: Record<string, string>,
  option: string,
  files: string[],
): Promise<void> {
  if (files.length) {
    await git.run(["update-index", option, "-z", "--stdin"], { env, input: encodeNames(files) });
  }
}

function add(
  git: Git,
  flags: string[],
  paths: string[],
  env?: Record<string, string>,
): Promise<string> {
  const args = ["add", ...flags, "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
  return git.run(args, { env, input: encodeNames(paths) });
}

export async function stageAllBut(
  git: Git,
  env: Record<string, string>,
  files: string[],
): Promise<void> {
  await add(git, ["--all"], [".", ...files.map((file) => `:(exclude,literal)${file}`)], env);
}

/** Makes git look at the files that a flag hides, but for those that a sparse checkout leaves out. */
export async function unhide(
  git: Git,
  env: Record<string, string>,
  entries: IndexEntry[],
): Promise<void> {
  const filesWith = (tags: string) =>
    entries.filter(({ tag }) => tags.includes(tag)).map(({ file }) => file);
  await updateIndex(git, env, "--no-assume-unchanged", filesWith("hs"));
  const mayExist = (file: string) =>
    !file.isWellFormed() || ifReadable(() => exists(`${git.dir}/${file}`));
  const skipped = filesWith("Ss").filter(mayExist);
  await updateIndex(git, env, "--no-skip-worktree", skipped);
  const unsure = skipped.filter((file) => !file.isWellFormed());
  if (!unsure.length) return;
  const absent = new Set(await git.list(["ls-files", "-z", "--deleted"], { env }));
  await updateIndex(git, env, "--skip-worktree", unsure.filter((file) => absent.has(file)));
}

async function hiddenEdits(
  git: Git,
  entries: IndexEntry[],
  indexTree: string,
  workTree: string,
): Promise<Contents["flagged"]> {
  const marked = entries.filter(({ tag }) => "hsS".includes(tag));
  if (!marked.length) return undefined;
  const edited = new Set(await git.changedFiles(indexTree, workTree));
  const [skipWorktree, assumeUnchanged] = ["Ss", "hs"].map((tags) =>
    marked.filter(({ tag, file }) => tags.includes(tag) && edited.has(file)).map(({ file }) => file)
  );
  return skipWorktree.length || assumeUnchanged.length
    ? { skipWorktree, assumeUnchanged }
    : undefined;
}

/** Hides a restored tree's edits as they were hidden, so that no checkpoint publishes them. */
export async function hideAgain(git: Git, { flagged }: Contents): Promise<void> {
  await updateIndex(git, {}, "--skip-worktree", flagged?.skipWorktree ?? []);
  await updateIndex(git, {}, "--assume-unchanged", flagged?.assumeUnchanged ?? []);
}

/**
 * Reads a worktree, and changes nothing there. In the trash git cannot enter a submodule, so the
 * caller gives those that were checked out. With `onlyShown` it leaves out what an index flag hides.
 */
export async function readContents(
  main: Git,
  tree: Tree,
  { submodules, onlyShown, indexCopy }: {
    submodules?: Submodule[];
    onlyShown?: boolean;
    indexCopy?: string;
  } = {},
): Promise<Contents & { nested: string[]; unsaved: string[]; hasConflicts: boolean }> {
  const git = main.at(tree);
  const [head, branch = null] = await Promise.all([
    git.commitOf("HEAD"),
    git.ask(["symbolic-ref", "-q", "HEAD"]),
    checkTop(main, tree),
  ]);
  if (!head) throw cannotSave(tree, "its branch has no commit", "Make one");
  return await withIndexCopy(tree, async (env) => {
    const [entries, untracked] = await Promise.all([
      readIndexEntries(git, env),
      git.list(["ls-files", "-z", "--others", "--exclude-standard"], { env }),
    ]);
    const hasConflicts = entries.some(({ isConflict }) => isConflict);
    const indexTree = hasConflicts
      ? await git.treeOf(head)
      : await git.run(["write-tree"], { env });
    if (!onlyShown) await unhide(git, env, entries);
    const moved = submodules?.filter(({ path }) => entries.some(({ file }) => file === path)) ?? [];
    for (const { path, commit } of moved) {
      await git.run(["update-index", "--cacheinfo", "160000", commit, path], { env });
    }
    await updateIndex(git, env, "--assume-unchanged", moved.map(({ path }) => path));

    const added = ["diff-files", "-z", "--name-only", "--diff-filter=A", "--ignore-submodules"];
    const marked = await git.list(added, { env });
    const intended = marked.length ? marked : undefined;
    const copied = new Set(copiedFiles(tree));
    // Git lists a repository inside the tree as a folder, and would store none of its files.
    const nested = untracked.filter((file) => file.endsWith("/"));
    const unsaved = untracked.filter((file) => copied.has(file));
    await stageAllBut(git.with("core.safecrlf=false"), env, [...unsaved, ...nested]);
    const workTree = await git.run(["write-tree"], { env });
    const flagged = onlyShown ? undefined : await hiddenEdits(git, entries, indexTree, workTree);
    return { head, branch, indexTree, workTree, flagged, intended, nested, unsaved, hasConflicts };
  }, indexCopy);
}

/** A clean checkout of a commit. */
export async function contentsAt(git: Git, head: string): Promise<Contents> {
  const tree = await git.treeOf(head);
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
  const { head, branch, indexTree, workTree, flagged, intended } = contents;
  const index = await writeCommit(git, indexTree, [head], "index");
  return {
    ...contents,
    kept,
    id: await writeCommit(
      git,
      workTree,
      [head, index],
      "checkpoint",
      formatRecord(SNAPSHOT, { branch, kept, flagged, intended }),
    ),
  };
}

export async function readSnapshot(git: Git, revision: string): Promise<Snapshot | undefined> {
  const commit = await readCommit(git, revision);
  if (!commit) return undefined;
  const { id, tree: workTree, parents: [head, index] } = commit;
  const record = parseRecord(revision, commit.body, SNAPSHOT);
  return { ...record, id, head, workTree, indexTree: await git.treeOf(index) };
}

/** The untracked and ignored files that lie at, above or below any of `added`. */
export async function untrackedAt(git: Git, added: string[]): Promise<string[]> {
  const infoOf = (path: string) => ifReadable(() => fileInfo(`${git.dir}/${path}`));
  const folders = new Set(added.flatMap((file) => withParents(file).slice(0, -1)));
  const taken = [
    ...added.filter((file) => !file.isWellFormed() || infoOf(file)),
    ...[...folders].filter((folder) => infoOf(folder)?.isDirectory === false),
  ];
  if (!taken.length) return [];
  // Where the disk ignores case or the form of an accent, a file may be in the way under another spelling.
  const places = new Set(taken.map(foldName));
  return (await git.list(["ls-files", "-z", "--others"])).filter((file) =>
    withParents(foldName(file)).some((path) => places.has(path))
  );
}

/** Git replaces an ignored file without a word, and `from` does not hold it. */
async function checkNoOverwrite(git: Git, from: Contents, to: Contents): Promise<void> {
  const [added, all] = await Promise.all([
    git.changedFiles(from.workTree, to.workTree, "--diff-filter=A"),
    git.list(["ls-tree", "-r", "-z", "--name-only", from.workTree]),
  ]);
  const saved = new Set(all);
  const inTheWay = (await untrackedAt(git, added)).filter((file) => !saved.has(file));
  if (!inTheWay.length) return;
  throw new Failure(
    "restore_conflict",
    `${git.dir} has ignored files where the saved ones belong: ${someOf(inTheWay)}`,
    { fix: "Move them away" },
  );
}

/** Turns a tree that holds `from` into `to`, with HEAD detached. The caller has made sure that `from` is safe. */
export async function replaceContents(
  main: Git,
  tree: Tree,
  from: Contents,
  to: Contents,
  isFresh: boolean,
): Promise<void> {
  const git = main.in(tree.path);
  if (!isFresh) await checkNoOverwrite(git, from, to);
  // With the untracked files in the index, git also deletes those that `to` lacks.
  await git.run(["read-tree", "--reset", from.workTree]);
  await git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", to.workTree]);
  await git.run(["read-tree", "--reset", to.indexTree]);
  if (to.intended) {
    await add(git, ["--intent-to-add", "--force"], to.intended.map((file) => `:(literal)${file}`));
  }
  await git.run(["update-ref", "-m", "cleat", "--no-deref", "HEAD", to.head]);
}

/** The latest snapshot that was made from this tree or restored into it. */
export function knownSnapshot({ admin }: Tree): string | undefined {
  return readText(`${admin}/cleat-snapshot`);
}

export function noteSnapshot({ admin }: Tree, { id }: Snapshot): void {
  writeAtomic(`${admin}/cleat-snapshot`, id);
}

/** The changed and untracked files. Without `admin`, the tree's own `.git` tells it. */
export async function uncommittedIn(
  { git }: Repository,
  { path, admin = adminOf(path) }: { path: string; admin?: string },
  untracked: "normal" | "all" = "normal",
): Promise<string[]> {
  if (!exists(`${path}/.git`)) return [];
  const changes = await (admin ? git.at({ path, admin }) : git.in(path)).list([
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    `--untracked-files=${untracked}`,
    "--ignore-submodules=none",
  ]);
  // A pattern such as `node_modules/` does not ignore a link of that name.
  const copied = new Set(admin && changes.length ? copiedFiles({ path, admin }) : []);
  const isLink = (file: string) => copied.has(file) && fileInfo(`${path}/${file}`)?.isSymlink;
  return changes.filter((line) => !(line.startsWith("?? ") && isLink(line.slice(3))))
    .map((line) => line.slice(3));
}

/** A submodule that is checked out, at any depth. */
export interface Submodule {
  /** From the top of the tree. */
  path: string;
  commit: string;
}

// What a job's work amounts to, and what a merge of it would meet. Each function takes a git whose
// objects go to a scratch folder, so nothing is written into the repository.
import { adminOf } from "../git/admin.ts";
import { writeCommit } from "../git/commit.ts";
import { encodeNames } from "../git/file_names.ts";
import { type Git, gitFailure } from "../git/git.ts";
import { fileInfo, tempPathIn } from "../system/files.ts";
import type { Worktree } from "./clone/worktrees.ts";
import { copiedFiles } from "./tree/private_files.ts";
import { withIndexCopy } from "./tree/snapshot.ts";

/** More than this is build output that nothing ignores, and too much to read at every change. */
const MAX_UNCOMMITTED = { files: 5000, bytes: 64 * 1024 * 1024 };

/** A commit of the worktree as it is, or `undefined` if too much of it is uncommitted. */
export async function commitOfFiles(
  scratch: Git,
  folder: string,
  { path, head, admin = adminOf(path) ?? `${path}/.git` }: Worktree & { admin?: string },
  uncommitted: string[],
): Promise<string | undefined> {
  const tree = { path, admin };
  const copied = new Set(copiedFiles(tree));
  // Git lists a repository inside the tree as a folder.
  const files = uncommitted.filter((file) => !file.endsWith("/") && !copied.has(file));
  if (files.length > MAX_UNCOMMITTED.files) return undefined;
  const bytes = files.reduce((sum, file) => sum + (fileInfo(`${path}/${file}`)?.size ?? 0), 0);
  if (bytes > MAX_UNCOMMITTED.bytes) return undefined;
  const git = scratch.at(tree).with("core.safecrlf=false");
  return await withIndexCopy(tree, async (env) => {
    const args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    await git.run(args, { env, input: encodeNames(files) });
    return await writeCommit(git, await git.run(["write-tree"], { env }), [head], "preview");
  }, tempPathIn(folder));
}

/** For each pair of commits, the files that conflict. Git before 2.39 cannot tell, and gives `null`. */
export async function conflictsOf(scratch: Git, pairs: string[]): Promise<(string[] | null)[]> {
  const args = ["merge-tree", "--stdin", "--name-only", "--no-messages", "-z"];
  const output = await scratch.attempt(args, { input: pairs.map((pair) => `${pair}\n`).join("") });
  if (/^usage:/m.test(output.stderr)) return pairs.map(() => null);
  if (output.code !== 0) throw gitFailure(args, output);
  return output.stdout.split("\0\0").slice(0, -1).map((merge) => {
    const [isClean, _tree, ...files] = merge.split("\0");
    // A conflict over a folder may name no file.
    return isClean === "1" || files.length ? files : ["."];
  });
}

export interface Size {
  files: number;
  added: number;
  deleted: number;
}

export async function sizeOf(scratch: Git, from: string, to: string): Promise<Size> {
  const text = await scratch.run(["diff-tree", "-r", "-M", "--shortstat", from, to], {
    env: { LC_ALL: "C" },
  });
  const [files, added, deleted] = ["file", "insertion", "deletion"]
    .map((word) => Number(text.match(new RegExp(`(\\d+) ${word}`))?.[1] ?? 0));
  return { files, added, deleted };
}

// The files that a ref holds only in part: what a clean filter strips, LFS content, converted line
// ends, and a private mode.
import { ifReadable } from "../../system/error.ts";
import { isSameFile, removeAll } from "../../system/disk.ts";
import { fileInfo } from "../../system/files.ts";
import type { Tree } from "../../git/admin.ts";
import { encodeNames } from "../../git/file_names.ts";
import type { Git } from "../../git/git.ts";
import { type Contents, withIndexCopy } from "../tree/snapshot.ts";

/** The `filter` attribute of each file. */
export async function filtersOf(git: Git, files: string[]): Promise<Map<string, string>> {
  const attributes = await git.list(["check-attr", "-z", "--stdin", "filter"], {
    input: encodeNames(files),
  });
  return new Map(files.map((file, i) => [file, attributes[i * 3 + 2]]));
}

/** The files whose line ends a checkout of `contents` would change. */
async function withOtherLineEnds(git: Git, tree: Tree, contents: Contents): Promise<Set<string>> {
  const settings = await git.ask(["config", "--get-regexp", "^core\\.(autocrlf|eol)$"]) ?? "";
  const mayAddReturns = / (true|yes|on|1|crlf)$/im.test(settings);
  const lines = await withIndexCopy(tree, async (env) => {
    await git.run(["read-tree", contents.workTree], { env });
    return await git.list(["ls-files", "-z", "--eol"], { env });
  });
  return new Set(lines.flatMap((line) => {
    const [, stored, onDisk, rule, file] = line.match(/^i\/(\S*) +w\/(\S*) +([^\t]*)\t(.*)/s)!;
    const gainsReturns = /^(lf|mixed)$/.test(onDisk) && (mayAddReturns || rule.includes("crlf"));
    return onDisk && (onDisk !== stored || gainsReturns) ? file : [];
  }));
}

/**
 * The files of `contents` that a checkout would not bring back as they are. `stable` is a commit that a branch holds.
 * With `mayNeedKey` a filter may work only in this worktree, so no filtered change is trusted to it.
 */
export async function inexactFiles(
  main: Git,
  tree: Tree,
  contents: Contents,
  stable: string,
  mayNeedKey: boolean,
): Promise<string[]> {
  const git = main.at(tree);
  const infoOf = (file: string) => ifReadable(() => fileInfo(`${tree.path}/${file}`));
  const mayBePlain = (file: string) => !file.isWellFormed() || infoOf(file)?.isFile;
  const changed = new Set(await git.changedFiles(stable, contents.workTree, "--diff-filter=d"));
  const plain = (await git.list(["ls-tree", "-r", "-z", contents.workTree])).filter((line) =>
    line.startsWith("100")
  )
    .map((line) => line.slice(line.indexOf("\t") + 1));
  const filters = await filtersOf(git, plain);
  const isLfs = (file: string) => filters.get(file) === "lfs";
  const isFiltered = (file: string) => !/^(unspecified|unset|lfs)$/.test(filters.get(file)!);
  const converted = await withOtherLineEnds(git, tree, contents);
  const isAltered = (file: string) => isFiltered(file) || (converted.has(file) && !isLfs(file));
  const isPrivate = (file: string) => !isLfs(file) && !((infoOf(file)?.mode ?? 0o004) & 0o004);
  const suspects = plain.filter((file) =>
    (changed.has(file) || isAltered(file) || isPrivate(file)) && mayBePlain(file)
  );

  // `git lfs prune` deletes the content of what only cleat's refs hold.
  const isCertain = (file: string) =>
    isLfs(file) || (mayNeedKey && isFiltered(file) && changed.has(file)) ||
    (!file.isWellFormed() && isAltered(file));
  const unsure = suspects.filter((file) => !isCertain(file) && file.isWellFormed());
  const scratch = `${tree.admin}/cleat-checkout`;
  await removeAll(scratch);
  try {
    await withIndexCopy(tree, async (env) => {
      if (!unsure.length) return;
      await git.run(["read-tree", contents.workTree], { env });
      // What a failing filter leaves out then counts as different.
      await git.attempt(["checkout-index", "-z", "--stdin", `--prefix=${scratch}/`], {
        env,
        input: encodeNames(unsure),
      });
    });
    const differs = (file: string) =>
      !isSameFile(`${tree.path}/${file}`, `${scratch}/${file}`) ||
      // Wider than it was, the file might show a key to others.
      ((fileInfo(`${scratch}/${file}`)!.mode ?? 0) & ~(infoOf(file)!.mode ?? 0) & 0o004) !== 0;
    return [...suspects.filter(isCertain), ...unsure.filter(differs)];
  } finally {
    await removeAll(scratch);
  }
}

// An LFS file that was staged, and then edited or deleted, has its staged content only in LFS's store.
// `git lfs prune` sees neither the trash nor cleat's refs, so a removal keeps a copy of that content.
import type { Tree } from "../../git/admin.ts";
import { encodeNames } from "../../git/file_names.ts";
import type { Repository } from "../clone/repository.ts";
import { filesBelow } from "../tree/private_files.ts";
import { type Contents, withIndexCopy } from "../tree/snapshot.ts";
import { filtersOf } from "./inexact.ts";
import { stagedFolder } from "./kept.ts";

export async function keepStagedLfs(
  repository: Repository,
  tree: Tree,
  { head, indexTree, workTree }: Contents,
  id: string,
): Promise<void> {
  // What the store has lost already must not stop the removal.
  const git = repository.git.at(tree).with("lfs.skipdownloaderrors=true");
  const stagedUnlike = async (other: string) =>
    new Set(await git.changedFiles(other, indexTree, "--diff-filter=d"));
  if (indexTree === workTree) return;
  const onlyStaged = [...(await stagedUnlike(head)).intersection(await stagedUnlike(workTree))];
  const filters = await filtersOf(git, onlyStaged);
  const files = onlyStaged.filter((file) => filters.get(file) === "lfs");
  if (!files.length) return;
  const folder = stagedFolder(repository, id);
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  await withIndexCopy(
    tree,
    (env) =>
      git.run(["checkout-index", "-f", "-z", "--stdin", `--prefix=${folder}/`], {
        env,
        input: encodeNames(files),
      }),
  );
}

/** Sends the copies through LFS's filter, which puts them into its store again. */
export async function restoreStagedLfs(
  repository: Repository,
  tree: Tree,
  id: string,
): Promise<void> {
  const folder = stagedFolder(repository, id);
  for (const file of filesBelow(folder)) {
    const args = ["hash-object", `--path=${file}`, "--", `${folder}/${file}`];
    const { code } = await repository.git.at(tree).attempt(args);
    if (code) repository.note(`Git LFS did not take the staged ${file} back. It is in ${folder}`);
  }
}

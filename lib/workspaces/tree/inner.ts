// The repositories inside a tree: its submodules, and clones in its ignored folders.
import { adminOf, type Tree } from "../../git/admin.ts";
import type { Git } from "../../git/git.ts";
import { parseTreePath } from "../../git/tree_paths.ts";
import { walk } from "../../system/disk.ts";
import { exists, fileInfo, readText, tempPathIn, writeAtomic } from "../../system/files.ts";
import { basename, dirname, resolve } from "../../system/path.ts";
import type { Repository } from "../clone/repository.ts";
import { readIndexEntries, unhide, withIndexCopy } from "./snapshot.ts";

/** The git dirs in a `modules` folder, at any depth. */
export function moduleDirs(admin: string): string[] {
  const top = `${admin}/modules`;
  const isInner = (folder: string) =>
    !folder.endsWith("/modules") && exists(`${top}/${dirname(folder)}/objects`) &&
    exists(`${top}/${dirname(folder)}/HEAD`);
  return [...walk(top, isInner)].map(({ folder }) => `${top}/${folder}`).filter((dir) =>
    exists(`${dir}/HEAD`) && exists(`${dir}/objects`)
  );
}

/** The repository in the folder `name` of a tree, which may lie in the trash. */
export function innerTree(tree: Tree, name: string): Tree {
  const path = `${tree.path}/${name}`;
  if (!fileInfo(`${path}/.git`)?.isFile) return { path, admin: `${path}/.git` };
  const link = readText(`${path}/.git`)!.replace(/^gitdir: /, "").trimEnd();
  const module = link.match(/\/worktrees\/[^/]+\/(modules\/.*)/)?.[1];
  return { path, admin: module ? `${tree.admin}/${module}` : resolve(path, link) };
}

/** Whether it has changes, also behind an index flag. One that git cannot read counts as changed. */
async function hasChanges({ git: main, stateDir }: Repository, inner: Tree): Promise<boolean> {
  const git = main.at(inner).with("core.splitIndex=false").withoutHooks();
  // A submodule's own setting still names the folder where it was.
  const place = { GIT_WORK_TREE: inner.path };
  const args = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=all"];
  const { code, stdout } = await git.attempt(args, { env: place });
  if (code !== 0 || stdout !== "") return true;
  const entries = await readIndexEntries(git, place);
  if (entries.every(({ tag }) => tag === "H")) return false;
  return await withIndexCopy(inner, async (index) => {
    const env = { ...place, ...index };
    await unhide(git, env, entries);
    return await git.run(args, { env }) !== "";
  }, tempPathIn(stateDir));
}

/** What only this git dir has, if anything. */
async function ownHistory(main: Git, admin: string): Promise<string | undefined> {
  const finds = async (...revisions: string[]) => {
    const args = [`--work-tree=${admin}`, "rev-list", "-1", "--ignore-missing", ...revisions, "--"];
    const { code, stdout } = await main.at({ path: admin, admin }).attempt(args);
    return code !== 0 || stdout !== "";
  };
  // A shallow clone of a tag has no remote branch, yet its last commit was fetched.
  const fetched = readText(`${admin}/shallow`)?.match(/^[0-9a-f]+$/gm) ?? [];
  if (!await finds("HEAD", "--branches", "--reflog", "--not", "--remotes", ...fetched)) return;
  return await finds("refs/stash") ? "a stash" : "commits that no remote has";
}

/** Why work would go with a tree: that of a submodule, checked out or not, or of a clone in it. */
export async function innerWork(
  repository: Repository,
  tree: Tree,
  submodules: string[],
  clones: string[],
): Promise<string | undefined> {
  const labels = new Map(
    moduleDirs(tree.admin).map((dir) => [dir, `the submodule ${basename(dir)}`]),
  );
  for (const name of [...submodules, ...clones]) {
    const inner = innerTree(tree, name);
    if (!exists(inner.path)) continue;
    const label = `the ${submodules.includes(name) ? "submodule" : "repository"} ${name}`;
    if (await hasChanges(repository, inner)) return `${label} has changes`;
    labels.set(inner.admin, label);
  }
  for (const [admin, label] of labels) {
    const own = await ownHistory(repository.git, admin);
    if (own) return `${label} has ${own}`;
  }
}

/** A submodule and its git dir name each other by relative paths. */
export async function relinkSubmodules(git: Git, { path, admin }: Tree): Promise<void> {
  const { namespace, name } = parseTreePath(path)!;
  for (const module of moduleDirs(admin)) {
    const config = ["config", "--file", `${module}/config`, "core.worktree"];
    const [, ...rest] = (await git.ask(config))?.split(`/${namespace}/${name}/`) ?? [];
    const inner = `${path}/${rest.join(`/${namespace}/${name}/`)}`;
    const target = rest.length && adminOf(inner);
    if (!target || target === module) continue;
    await git.run([...config, inner]);
    writeAtomic(`${inner}/.git`, `gitdir: ${module}\n`, { mode: 0o644 });
  }
}

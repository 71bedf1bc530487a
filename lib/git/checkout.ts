import { ifReadable } from "../system/error.ts";
import { exists, fileInfo, readText } from "../system/files.ts";
import { dirname, isInside, realPath, resolve } from "../system/path.ts";
import { tryJson } from "../system/schema.ts";

/** A git working tree, found from its files alone: a process for each row of `ls` is too slow. */
export interface Checkout {
  root: string;
  gitDir: string;
}

function gitDirOf(root: string): string | undefined {
  const dotGit = resolve(root, ".git");
  const info = fileInfo(dotGit);
  if (!info?.isFile) return info && fileInfo(`${dotGit}/HEAD`) && dotGit;
  const target = readText(dotGit)?.match(/^gitdir: (.+)$/m)?.[1];
  return target && resolve(root, target);
}

export function findCheckout(dir: string): Checkout | undefined {
  for (let root = realPath(dir);; root = dirname(root)) {
    const gitDir = ifReadable(() => gitDirOf(root));
    if (gitDir) return { root, gitDir };
    if (dirname(root) === root) return undefined;
  }
}

/** `dir`, and then each checkout that it is a submodule of, from the inside out. */
export function withSuperprojects(dir: string): string[] {
  const inner = findCheckout(dir);
  const outer = inner && findCheckout(dirname(inner.root));
  const isSubmodule = outer && isInside(inner.gitDir, `${outer.gitDir}/modules`);
  return [dir, ...isSubmodule ? withSuperprojects(outer.root) : []];
}

/** The git dir that all worktrees share, for a directory in one of them or in a bare repository. */
export function commonDirOf(dir: string): string | undefined {
  const checkout = findCheckout(dir);
  const isGitDir = (path: string) =>
    ["HEAD", "objects", "refs"].every((e) => exists(`${path}/${e}`));
  for (let path = realPath(dir); path !== (checkout?.root ?? dirname(path)); path = dirname(path)) {
    if (ifReadable(() => isGitDir(path))) return path;
  }
  return checkout && commonDirBehind(checkout.gitDir);
}

/** The same for a git dir, which may be a worktree's own. */
export function commonDirBehind(gitDir: string): string {
  return realPath(resolve(gitDir, readText(`${gitDir}/commondir`)?.trimEnd() ?? "."));
}

/** Below a git dir. Its `main` is the only way back to a checkout whose git dir lies elsewhere. */
export const HOME_FILE = "cleat/home.json";

/** Where that file last saw the main checkout and the folders of its workspaces. */
export function lastSeenHome(commonDir: string): { main: string; folders: string[] } | undefined {
  const text = ifReadable(() => readText(`${commonDir}/${HOME_FILE}`));
  const { main, folders } = tryJson(text ?? "") as Record<string, unknown> ?? {};
  if (typeof main !== "string" || !Array.isArray(folders) || !folders.length) return undefined;
  return { main, folders: folders.map(String) };
}

export function isMainOf(root: string, commonDir: string): boolean {
  const gitDir = ifReadable(() => gitDirOf(root));
  return !!gitDir && realPath(gitDir) === commonDir;
}

function* mainCandidates(commonDir: string): Generator<unknown> {
  yield lastSeenHome(commonDir)?.main;
  yield dirname(commonDir);
  // A submodule's git dir names its checkout.
  for (const file of ["config.worktree", "config"]) {
    const tree = readText(`${commonDir}/${file}`)?.match(/^\s*worktree = "?(.+?)"?$/m)?.[1];
    yield tree && realPath(resolve(commonDir, tree.replace(/\\(.)/g, "$1")));
  }
}

/** The folder whose `.git` leads to `commonDir`. Where there is none, the git dir stands for it. */
export function mainOf(commonDir: string): string {
  for (const root of mainCandidates(commonDir)) {
    if (typeof root === "string" && isMainOf(root, commonDir)) return root;
  }
  return commonDir;
}

/**
 * The project that `dir` is in, as the commands name it: the real path of the main checkout, or
 * outside git of the directory. It runs no git, and needs to read `dir` and the folders above it.
 */
export function projectOf(dir: string): string {
  const commonDir = commonDirOf(dir);
  const root = findCheckout(dir)?.root;
  if (!commonDir) return realPath(dir);
  return root && isMainOf(root, commonDir) ? root : mainOf(commonDir);
}

import { tolerate } from "./error.ts";
import { fileInfo, readText } from "./files.ts";
import { basename, dirname, isInside, realPath, resolve } from "./path.ts";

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
    const gitDir = tolerate(() => {}, () => gitDirOf(root));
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

/** The real path of the main checkout that `dir` belongs to, or of `dir` itself outside git. */
export function projectOf(dir: string): string {
  const checkout = findCheckout(dir);
  if (!checkout) return realPath(dir);
  const link = readText(`${checkout.gitDir}/commondir`)?.trimEnd();
  if (!link) return checkout.root;
  const commonDir = realPath(resolve(checkout.gitDir, link));
  if (basename(commonDir) === ".git") return dirname(commonDir);
  // A submodule's git dir lies elsewhere and names its checkout. A bare repository has none.
  const tree = readText(`${commonDir}/config`)?.match(/^\s*worktree = (.+)$/m)?.[1];
  return tree ? realPath(resolve(commonDir, tree)) : commonDir;
}

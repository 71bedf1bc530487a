import { findCheckout, projectOf } from "../git/checkout.ts";
import { namesakeOf, treeAround } from "../git/tree_paths.ts";
import { ifReadable } from "../system/error.ts";
import { basename, dirname, isInside } from "../system/path.ts";
import type { Episode } from "./episodes/episode.ts";

function projectAndTreeOf(cwd: string): (string | undefined)[] {
  const root = findCheckout(cwd)?.root;
  const tree = root === cwd ? undefined : treeAround(cwd);
  const isRemoved = tree && !(root && isInside(root, tree));
  return isRemoved ? [namesakeOf(dirname(dirname(tree))), tree] : [projectOf(cwd), root];
}

/** The project, and the conversation's name or else its worktree's: `shop/fix-auth`. */
export function jobOf({ cwd, name }: Pick<Episode, "cwd" | "name">): string | null {
  if (!cwd) return name;
  const [project, root] = ifReadable(() => projectAndTreeOf(cwd)) ??
    [cwd];
  const own = name ?? (root && root !== project ? basename(root) : null);
  return (basename(project!) || project) + (own ? `/${own}` : "");
}

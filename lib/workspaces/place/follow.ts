// Ties workspaces to their clone again after either has moved. No tree is moved, since an agent may
// be inside, and conversations and virtual environments know their folder by its path.
import { adminOf, type Tree } from "../../git/admin.ts";
import { parseTreePath } from "../../git/tree_paths.ts";
import { exists, writeAtomic } from "../../system/files.ts";
import { dirname } from "../../system/path.ts";
import { keyForName } from "../clone/layout.ts";
import { carryLocalState } from "../clone/local_state.ts";
import { withRepositoryLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { relinkSubmodules } from "../tree/inner.ts";
import { findHome, readHome, rememberHome } from "./home.ts";

/** `git worktree repair` is of no use here: in a copy of a clone it takes the original's trees. */
async function relink(repository: Repository, tree: Tree): Promise<void> {
  const { path, admin } = tree;
  const { namespace, name } = parseTreePath(path)!;
  const old = adminOf(path);
  if (old) {
    carryLocalState(repository, keyForName(namespace, name), dirname(dirname(old)));
    await relinkSubmodules(repository.git, tree);
    writeAtomic(`${path}/.git`, `gitdir: ${admin}\n`, { mode: 0o644 });
  }
  writeAtomic(`${admin}/gitdir`, `${path}/.git\n`, { mode: 0o644 });
  if (exists(path)) {
    repository.note(`Found ${path} after a move, and linked it to this clone again`);
  }
}

/** The trees whose links a move has cut, each where it is now. It changes nothing. */
export function findStrays({ main, commonDir, folder, note }: Repository): Tree[] {
  const { strays, orphans } = findHome(main, commonDir, folder);
  for (const path of orphans) {
    note(
      `${path} has lost its clone, and this is an older copy of that. ` +
        "Run cleat in the original, or if that is gone `git worktree repair` here",
    );
  }
  return strays;
}

/** Call it with no lock held. */
export async function followMove(repository: Repository): Promise<void> {
  const { main, commonDir, folder } = repository;
  const record = readHome(commonDir);
  if (!findStrays(repository).length && (!record || record.main === main)) return;
  await withRepositoryLock(repository, async (locked) => {
    const { strays, formerMains } = findHome(main, commonDir, folder);
    rememberHome(locked, formerMains);
    for (const tree of strays) await relink(locked, tree);
  });
}

// Where git writes when a linked worktree commits. An agent's sandbox must allow those folders.
import { exists } from "../system/files.ts";
import { dirname } from "../system/path.ts";
import { run } from "../system/run.ts";
import { commonDirBehind, findCheckout } from "./checkout.ts";
import { Git } from "./git.ts";

async function refFolders(git: Git, common: string): Promise<string[]> {
  const branch = await git.ask(["symbolic-ref", "-q", "HEAD"]);
  // Whoever may write a folder can move every branch in it, so it must hold cleat's branches alone.
  // With reftable, one folder holds them all.
  if (!branch?.startsWith("refs/heads/cleat/") || exists(`${common}/reftable`)) return [];
  // A ref is replaced through a lock file beside it, so its own file would not be enough.
  const [refs, logs] = [common, `${common}/logs`].map((top) => dirname(`${top}/${branch}`));
  // Packing the refs removes their folders, and no git command brings one back without a new ref.
  // Like git, a subprocess may write here, which `resume` itself may not.
  if (!exists(refs)) await run(["mkdir", "-p", refs]);
  return [refs, logs];
}

/** The folders outside the worktree at `tree` that a commit writes to, bar any with the user's branches. */
export async function commitFolders(tree: string): Promise<string[]> {
  const admin = findCheckout(tree)?.gitDir;
  const common = admin && commonDirBehind(admin);
  if (!common || common === admin) return [];
  return [admin, `${common}/objects`, ...await refFolders(new Git(tree), common)].filter(exists);
}

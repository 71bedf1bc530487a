// Takes a key, a folder and a branch for a new workspace.
import { Failure, messageOf } from "../../system/error.ts";
import { isReservedOnWindows } from "../../system/file_name.ts";
import { exists } from "../../system/files.ts";
import { dirname, realPath } from "../../system/path.ts";
import { fileTraits } from "../../system/platform.ts";
import { amendLocalState, dropLocalState } from "../clone/local_state.ts";
import { readClaims } from "../clone/all_claims.ts";
import { type Claim, differsOnlyInCase, isCaseTwin } from "../clone/claim.ts";
import { treeAt } from "../../git/admin.ts";
import { branchNow } from "../clone/reflog.ts";
import type { Repository } from "../clone/repository.ts";
import { branchOf, nameInKey, refs } from "../clone/layout.ts";
import { dropClaim, holdsWork } from "../remove/release.ts";
import { readSnapshot } from "../tree/snapshot.ts";
import type { RemovalRecord } from "../remove/record.ts";
import { branchTaken, pathTaken } from "../tree/tree.ts";
import {
  follow,
  isOn,
  mentionNews,
  resolveStart,
  type Start,
  type StartingPoint,
} from "./start.ts";
import { readBranches } from "../clone/target.ts";

/** Refuses a name that this system or this disk cannot hold. */
async function checkName(repository: Repository, { identity, key }: Claim): Promise<void> {
  const device = branchOf(identity).split("/").find(isReservedOnWindows);
  // Windows is the one system without modes.
  if (device && !fileTraits().hasModes) {
    throw new Failure("invalid_name", `Windows cannot have a folder or a branch named ${device}`, {
      fix: "Use another name",
    });
  }
  // Only a disk that ignores case finds HEAD so. There a new ref would hide a packed one.
  if (!exists(`${repository.commonDir}/head`)) return;
  const twin = (await readClaims(repository)).keys.find((each) => isCaseTwin(each, key));
  if (twin) throw differsOnlyInCase(nameInKey(twin));
}

/** Refuses a folder or a branch that someone else has put where a new claim's would go. */
export async function checkFree(repository: Repository, claim: Claim): Promise<void> {
  const { git, commonDir } = repository;
  const { path, branch, givenBranch } = claim;
  await checkName(repository, claim);
  if (exists(path) || treeAt(commonDir, path)) throw pathTaken(path);
  // Git would file the worktree under its real path, where cleat does not look for it.
  if (realPath(path) !== path) {
    throw new Failure("path_taken", `A link leads ${dirname(path)} to ${dirname(realPath(path))}`, {
      fix: `Delete the link. To use another disk, make ${dirname(dirname(path))} the link`,
    });
  }
  if (givenBranch) {
    const checkout = (await readBranches(git)).local.get(branch)?.checkout;
    if (!checkout) return;
    throw new Failure("branch_taken", `The branch ${branch} is checked out at ${checkout}`, {
      fix: "Switch that to another branch, or give --base for a new one that starts there",
    });
  }
  const namespace = `refs/heads/${branch.split("/")[0]}`;
  const taken = (await git.run(["for-each-ref", "--format=%(refname)", namespace])).split("\n")
    .find((ref) => ref === namespace || `${ref}/`.startsWith(`refs/heads/${branch}/`));
  if (taken) throw branchTaken(branch, `${taken} exists, and is not cleat's`);
}

export async function claimLocally(
  repository: Repository,
  claim: Claim,
  start: Start,
): Promise<Claim> {
  const { git } = repository;
  const ref = `refs/heads/${claim.branch}`;
  const isThere = claim.givenBranch && await git.commitOf(ref);
  await follow(repository, claim.branch, start);
  amendLocalState(repository, claim, { isNew: true });
  try {
    await git.updateRefs(
      `create ${refs.claim(claim.key)} ${claim.id}`,
      ...isThere ? [] : [`create ${ref} ${start.tip}`],
    );
  } catch (error) {
    dropLocalState(repository, claim.key);
    throw /refs\/heads\/.*exists/.test(messageOf(error))
      ? branchTaken(claim.branch, "it was made meanwhile")
      : error;
  }
  return claim;
}

/** The start of a finished job that comes back from the trash. Its branch goes where it stood. */
export async function startOf({ git }: Repository, entry: RemovalRecord): Promise<Start> {
  const { base, head, givenBranch, pr, target } = entry;
  const wasOnOwn = entry.branch === `refs/heads/${givenBranch ?? branchOf(entry.identity)}`;
  const tip = head && wasOnOwn ? await git.commitOf(head) : undefined;
  return { base, tip: tip ?? base, givenBranch, pr, target };
}

/**
 * Refuses a request for another branch than the workspace has. Resolves to whether the claim stands:
 * one with no tree and no saved work gives way, if its branch is the user's.
 */
export async function stands(
  repository: Repository,
  claim: Claim,
  wanted: StartingPoint,
): Promise<boolean> {
  const { git, commonDir } = repository;
  if (await isOn(repository, claim, wanted)) {
    if ((wanted.pr ?? wanted.branch) !== undefined) await mentionNews(repository, claim);
    return true;
  }
  const isEmpty = claim.givenBranch && !treeAt(commonDir, claim.path) &&
    !await holdsWork(git, await readSnapshot(git, refs.checkpoint(claim.key)));
  if (!isEmpty) {
    throw new Failure(
      "binding_mismatch",
      `The workspace ${claim.identity.workspaceName} is on the branch ${claim.branch}`,
      { fix: "Use another name, or finish and remove this one first" },
    );
  }
  await dropClaim(repository, claim);
  return false;
}

/** The branch for a new tree of the claim. One that was deleted is made again. */
export async function provideBranch(repository: Repository, claim: Claim): Promise<string> {
  const { name, tip } = await branchNow(repository.git, claim);
  if (tip) return name;
  const start = claim.givenBranch ? await resolveStart(repository, { branch: name }) : undefined;
  if (start) await follow(repository, name, start);
  await repository.git.updateRefs(`create refs/heads/${name} ${start?.tip ?? claim.base}`);
  return name;
}

// From an identity or a path to its job.
import { findCheckout } from "../git/checkout.ts";
import { parseTreePath } from "../git/tree_paths.ts";
import { Failure } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { basename, dirname, realPath } from "../system/path.ts";
import { noWorkspace } from "./checkpoint.ts";
import { checkClaim, type Claim, differsOnlyInCase, isCaseTwin, readClaim } from "./clone/claim.ts";
import { Identity, type IdentityFields, namespaceOf } from "./clone/identity.ts";
import {
  checkUsable,
  keyForName,
  keyOfWorkspace,
  parseExternalName,
  restoreCommand,
  type WorkspaceKey,
} from "./clone/layout.ts";
import { foldersOf, type Repository } from "./clone/repository.ts";
import { claimAt } from "./clone/worktrees.ts";
import { readEntries } from "./remove/record.ts";

export async function findClaim(
  repository: Repository,
  workspace: IdentityFields | string,
): Promise<Claim | undefined> {
  if (typeof workspace !== "string") {
    checkUsable(namespaceOf(workspace), workspace.workspaceName);
    const claim = await readClaim(repository, keyOfWorkspace(workspace));
    if (claim) checkClaim(repository, claim, workspace);
    return claim;
  }
  const given = realPath(workspace);
  const { folder, namespace, name } = parseTreePath(given) ?? {};
  const isInFolder = foldersOf(repository).includes(folder!);
  const path = exists(given) && !isInFolder ? findCheckout(given)?.root ?? given : given;
  // A path in `folder` stands for the workspace of that name, wherever that was made.
  const claim = isInFolder && !exists(given)
    ? await readClaim(repository, keyForName(namespace!, name!))
    : await claimAt(repository, path);
  // A disk that ignores case leads to the folder under any spelling.
  if (claim && isCaseTwin(claim.path, `${realPath(dirname(workspace))}/${basename(workspace)}`)) {
    throw differsOnlyInCase(claim.identity.workspaceName);
  }
  if (claim || !exists(path)) return claim;
  throw new Failure(
    "not_ours",
    `${path} is not a workspace that cleat made, so cleat leaves it alone`,
  );
}

/** The key of a workspace that may have no claim any more. */
export async function findWorkspaceKey(
  repository: Repository,
  workspace: IdentityFields | string,
): Promise<WorkspaceKey> {
  const claim = await findClaim(repository, workspace);
  if (claim || typeof workspace !== "string") {
    return claim?.key ?? keyOfWorkspace(workspace as IdentityFields);
  }
  const parts = parseTreePath(realPath(workspace));
  if (!parts || !foldersOf(repository).includes(parts.folder)) throw noWorkspace(workspace);
  return keyForName(parts.namespace, parts.name);
}

/** The job that is at `path`, or was. */
export async function identityAt(repository: Repository, path: string): Promise<IdentityFields> {
  const claim = await findClaim(repository, path);
  if (claim) return claim.identity;
  const parts = parseTreePath(realPath(path));
  if (!parts) throw noWorkspace(path);
  const { namespace, name } = parts;
  const key = keyForName(namespace, name);
  const known = await readClaim(repository, key) ?? readEntries(repository, key).at(-1);
  if (known) return known.identity;
  if (parseExternalName(name)?.namespace !== namespace) {
    return Identity.fromName(namespace, repository.repo, name);
  }
  throw new Failure("not_found", `${path} is gone, and its external id with it`, {
    fix: `To make it again: ${restoreCommand(path)}`,
  });
}

// The fleet as a whole: listing its jobs, and retiring one.
import { asFailure, Failure, type OnProblem } from "../../system/error.ts";
import { amendLocalState, localStateOf } from "../clone/local_state.ts";
import { checkClaim, readClaim } from "../clone/claim.ts";
import { withWorkspaceLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { type IdentityFields, namespaceOf } from "../clone/identity.ts";
import { checkUsable, keyOfWorkspace } from "../clone/layout.ts";
import { saveCommit } from "../tree/saved_refs.ts";
import { readChange } from "./change.ts";
import { checkRemote, fetchChanges, readRemoteHead, swapRemoteHead } from "./remote.ts";

/** A job that some machine has claimed on a remote. */
export interface RemoteWorkspace extends IdentityFields {
  /** The branch that each machine makes for it. */
  branch: string;
  /** The commit that it started from. */
  base: string;
  /** The commit of its latest checkpoint. */
  checkpoint: string | null;
}

/** Every change on a remote. */
export async function listRemote(
  repository: Repository,
  remote: string,
  onProblem: OnProblem,
): Promise<RemoteWorkspace[]> {
  await checkRemote(repository, remote);
  const prefix = (await fetchChanges(repository, remote, "*"))!;
  const found: RemoteWorkspace[] = [];
  for (const ref of await repository.git.lines(["for-each-ref", "--format=%(refname)", prefix])) {
    try {
      const { claim: { identity, branch, base }, snapshot } = await readChange(
        repository,
        remote,
        ref.slice(prefix.length),
        ref,
      );
      found.push({ ...identity, branch, base, checkpoint: snapshot?.id ?? null });
    } catch (error) {
      onProblem(asFailure(error));
    }
  }
  return found;
}

/** What `retire` did. */
export interface Retirement {
  /** False if the remote did not have the change. */
  retired: boolean;
  /** The local ref that now holds its last checkpoint. */
  savedRef: string | null;
}

/** Deletes a change from the remote, after keeping its last checkpoint here. */
export async function retire(
  unlocked: Repository,
  identity: IdentityFields,
  remote: string,
): Promise<Retirement> {
  checkUsable(namespaceOf(identity), identity.workspaceName);
  await checkRemote(unlocked, remote);
  const key = keyOfWorkspace(identity);
  return await withWorkspaceLock(unlocked, key, async (repository) => {
    const head = await readRemoteHead(repository, remote, key);
    const change = head ? await readChange(repository, remote, key, head) : undefined;
    if (change) checkClaim(repository, change.claim, identity);
    const savedRef = change?.snapshot
      ? await saveCommit(repository, { key }, change.snapshot.id)
      : null;
    if (change && await swapRemoteHead(repository, remote, key, change.head, null)) {
      throw new Failure(
        "busy",
        `A worker has just published ${identity.workspaceName}, so it was not retired`,
        { retryable: true },
      );
    }
    const local = await readClaim(repository, key);
    if (local && (localStateOf(repository, local).remote ?? remote) === remote) {
      amendLocalState(repository, local, {
        remote: null,
        isRetired: true,
        remoteHead: null,
        unanswered: [],
      });
    }
    return { retired: !!change, savedRef };
  });
}

import { Failure } from "../../system/error.ts";
import { corruptRecord } from "../../state/record.ts";
import { type Claim, claimIn } from "../clone/claim.ts";
import { readCommit } from "../../git/commit.ts";
import type { Repository } from "../clone/repository.ts";
import { refs, type WorkspaceKey } from "../clone/layout.ts";
import { readSnapshot, type Snapshot } from "../tree/snapshot.ts";
import { commandLine } from "../../system/shell.ts";

// A change is one ref on the remote, so that one compare-and-swap decides everything. It points to
// the claim, or to a commit whose parents are the claim and the latest checkpoint.

/** A change as the remote has it. */
export interface Change {
  head: string;
  claim: Claim;
  snapshot?: Snapshot;
}

export async function readChange(
  repository: Repository,
  remote: string,
  key: WorkspaceKey,
  revision: string,
): Promise<Change> {
  const { git } = repository;
  const source = `${refs.change(key)} on ${remote}`;
  const tip = await readCommit(git, revision);
  const [first, checkpoint] = tip?.parents ?? [];
  const claim = checkpoint ? await readCommit(git, first) : tip;
  if (!claim) throw corruptRecord(source, "it is not a commit");
  const snapshot = checkpoint ? await readSnapshot(git, checkpoint) : undefined;
  return { head: tip!.id, claim: claimIn(repository, claim, key, source), snapshot };
}

export function staleHead(
  { identity, path }: Claim,
  remote: string,
  cause: string,
  ref: string,
): Failure {
  return new Failure(
    "stale_head",
    `${identity.workspaceName} ${cause} on ${remote}. Your files are untouched, and saved in ${ref}`,
    {
      fix: `To go on from the remote's state, run \`${
        commandLine("posix", ["cleat", "workspace", "remove", path])
      }\` and ensure again`,
    },
  );
}

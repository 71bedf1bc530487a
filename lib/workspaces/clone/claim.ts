// A claim is the commit that makes a worktree cleat's. It records the job, its branch, path and target.
import { treeAt } from "../../git/admin.ts";
import { type Commit, readCommit, writeCommit } from "../../git/commit.ts";
import { isUsable } from "../../git/tree_paths.ts";
import {
  corruptRecord,
  formatRecord,
  parseRecord,
  recordKind,
  type RecordOf,
} from "../../state/record.ts";
import { Failure } from "../../system/error.ts";
import { listDir } from "../../system/files.ts";
import { fields, lazy, openEnum, openObject, type Schema } from "../../system/schema.ts";
import { fieldsOf, type IdentityFields, namespaceOf, type Scheme } from "./identity.ts";
import {
  branchOf,
  entryPrefixOf,
  keyOfWorkspace,
  refs,
  trashIn,
  type WorkspaceKey,
} from "./layout.ts";
import { foldersOf, type Repository } from "./repository.ts";

export const identitySchema: Schema<IdentityFields, IdentityFields> = lazy(() => {
  const { text } = fields();
  return openObject({
    workspaceName: text,
    workspaceId: text,
    changeId: text,
    idempotencyKey: text,
    fingerprint: text,
    scheme: openEnum<Scheme>(),
  });
});

/** What a job works on besides its base, and where it is to land. */
export const originFields = lazy(() => {
  const { textOrNull, numberOrNull } = fields();
  return {
    /** A branch of the user's, in place of one that cleat makes. cleat never deletes it. */
    givenBranch: textOrNull,
    /** The pull request that its branch began at. */
    pr: numberOrNull,
    /** The branch that it was made from, or for a given branch or a request the default one. */
    target: textOrNull,
  };
});

/** Only a claim with a given branch is written as format 2, so that earlier releases leave it alone. */
const CLAIM = recordKind(2, ({ text, flagOrFalse }) => ({
  identity: identitySchema(),
  /** The repo in the identity was cleat's guess, which changes when the origin does. */
  repoIsDerived: flagOrFalse,
  /** Two workers never make the same commit, so each can tell whose claim won. */
  nonce: text,
  ...originFields(),
}));

type ClaimRecord = RecordOf<typeof CLAIM>;
export type Origin = Pick<ClaimRecord, keyof ReturnType<typeof originFields>>;

/** The decision that a job has a workspace: a commit on top of the base. */
export interface Claim extends ClaimRecord {
  id: string;
  base: string;
  key: WorkspaceKey;
  branch: string;
  path: string;
}

/** A workspace stays in the folder where it was made, also while it is in that folder's trash. */
function pathFor(repository: Repository, key: WorkspaceKey, branch: string): string {
  const { commonDir, folder, formerFolders } = repository;
  const folders = formerFolders.length ? foldersOf(repository) : [];
  const isTrashed = (each: string) =>
    listDir(trashIn(each)).some((id) => id.startsWith(entryPrefixOf(key)));
  const found = folders.find((each) => treeAt(commonDir, `${each}/${branch}`)) ??
    folders.find(isTrashed);
  return `${found ?? folder}/${branch}`;
}

function placed(repository: Repository, record: ClaimRecord, id: string, base: string): Claim {
  const branch = branchOf(record.identity);
  return {
    ...record,
    // A claim is never written again, and its identity is printed.
    identity: fieldsOf(record.identity),
    id,
    base,
    key: keyOfWorkspace(record.identity),
    branch: record.givenBranch ?? branch,
    path: pathFor(repository, keyOfWorkspace(record.identity), branch),
  };
}

function isDerived({ repo }: Repository, { workspaceId }: IdentityFields): boolean {
  return workspaceId.startsWith(`${repo}/`);
}

export function isCaseTwin(a: string, b: string): boolean {
  return a !== b && a.toLowerCase() === b.toLowerCase();
}

export function differsOnlyInCase(existing: string): Failure {
  return new Failure(
    "path_taken",
    `The workspace ${existing} exists, and this disk does not tell names apart by case`,
    { fix: `Spell it ${existing}, or use another name` },
  );
}

/** A claim may come from another machine, and its name becomes a path here. */
export function claimIn(
  repository: Repository,
  commit: Commit,
  key: WorkspaceKey,
  source: string,
): Claim {
  const record = parseRecord(source, commit.body, CLAIM);
  const { identity } = record;
  const own = keyOfWorkspace(identity);
  // Git keeps a ref in a file, so a disk that ignores case finds it under any spelling.
  if (isCaseTwin(own, key)) throw differsOnlyInCase(identity.workspaceName);
  if (
    !isUsable(namespaceOf(identity), identity.workspaceName) || own !== key ||
    !commit.parents[0]
  ) {
    throw corruptRecord(source, "it is not a claim on this workspace");
  }
  return placed(repository, record, commit.id, commit.parents[0]);
}

export async function readClaim(
  repository: Repository,
  key: WorkspaceKey,
): Promise<Claim | undefined> {
  const commit = await readCommit(repository.git, refs.claim(key));
  return commit && claimIn(repository, commit, key, refs.claim(key));
}

/** Makes the commit. It counts once a ref points to it. */
export async function draftClaim(
  repository: Repository,
  identity: IdentityFields,
  base: string,
  { givenBranch, pr, target }: Origin,
): Promise<Claim> {
  const record = {
    identity: fieldsOf(identity),
    repoIsDerived: isDerived(repository, identity),
    nonce: crypto.randomUUID(),
    givenBranch,
    pr,
    target,
  };
  const id = await writeCommit(
    repository.git,
    `${base}^{tree}`,
    [base],
    `claim ${branchOf(identity)}`,
    formatRecord({ ...CLAIM, format: givenBranch ? 2 : 1 }, record),
  );
  return placed(repository, record, id, base);
}

/** Refuses a request for another change than the one that holds the key. */
export function checkClaim(
  repository: Repository,
  { identity: held, repoIsDerived }: Claim,
  wanted: IdentityFields,
): void {
  if (held.scheme !== wanted.scheme) {
    throw new Failure(
      "scheme_mismatch",
      `${held.workspaceName} was made ${held.scheme}, and this request is ${wanted.scheme}`,
      { fix: "Ask for it the way it was made, or use another name" },
    );
  }
  const hasOnlyOriginChanged = held.scheme === "from-name" &&
    held.workspaceName === wanted.workspaceName &&
    repoIsDerived && isDerived(repository, wanted);
  if (held.changeId === wanted.changeId || hasOnlyOriginChanged) return;
  throw new Failure(
    "binding_mismatch",
    `${held.workspaceName} is bound to ${held.changeId}, not ${wanted.changeId}`,
    { fix: "Give the same --repo, or use another name" },
  );
}

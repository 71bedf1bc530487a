import { isNamespace, isSafeSegment, MAX_SEGMENT_BYTES } from "../../git/tree_paths.ts";
import { Failure, quoted } from "../../system/error.ts";
import { sha256Hex } from "../../system/hash.ts";
import { byteLength } from "../../system/text.ts";

/** The rule by which an identity was derived. */
export type Scheme = "from-name" | "from-external";

/** The identifiers of one job. They are only ever derived together, so they agree. */
export interface IdentityFields {
  /** The name of the worktree's folder. */
  readonly workspaceName: string;
  /** `owner/repo/workspaceName`. */
  readonly workspaceId: string;
  /** The same for every attempt at one unit of work. */
  readonly changeId: string;
  /** For retrying a request to create it, with any service. */
  readonly idempotencyKey: string;
  /** A hex SHA-256 under `from-external`, and empty under `from-name`. */
  readonly fingerprint: string;
  /** Which rule gave these. */
  readonly scheme: Scheme;
}

export const DEFAULT_NAMESPACE = "cleat";
const MAX_TEXT_BYTES = 512;
const SEGMENT_RULE =
  `up to ${MAX_SEGMENT_BYTES} of A-Z a-z 0-9 . _ + -, not only dots, and no leading -`;

type Part = "namespace" | "repo" | "name" | "key" | "external_id" | "generation";

function demand(isValid: boolean, what: Part, value: string, rule: string): void {
  if (isValid) return;
  throw new Failure(
    `invalid_${what}`,
    `${quoted(value)} is no valid ${what.replace("_", " ")}`,
    { fix: `Use ${rule}` },
  );
}

function checkOwner(namespace: string, repo: string): void {
  demand(
    isNamespace(namespace),
    "namespace",
    namespace,
    "up to 32 of a-z 0-9 _ -, starting with a letter or digit",
  );
  const parts = repo.split("/");
  // A URL given by mistake may hold a password.
  const shown = repo.replace(/[^/]*@/, "");
  demand(
    parts.length === 2 && parts.every(isSafeSegment),
    "repo",
    shown,
    `owner/name, each ${SEGMENT_RULE}`,
  );
}

function checkText(what: Part, text: string): void {
  // A lone surrogate would hash like U+FFFD.
  demand(
    text !== "" && byteLength(text) <= MAX_TEXT_BYTES && text.isWellFormed(),
    what,
    text,
    `1 to ${MAX_TEXT_BYTES} bytes of text`,
  );
}

/**
 * The identity of a workspace. Workers that derive it from the same job get the same one, without
 * talking to each other. Needs no permissions.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Identity } from "@cleat/cleat";
 *
 * assert.equal(Identity.fromName("cleat", "acme/app", "fix-auth").changeId, "cleat:acme/app:fix-auth");
 *
 * const first = Identity.fromExternal("ci", "acme/app", "login", "TICKET-7", "1");
 * const renamed = Identity.fromExternal("ci", "acme/app", "sign-in", "TICKET-7", "1");
 * assert.equal(renamed.changeId, first.changeId);
 * ```
 */
export class Identity implements IdentityFields {
  /** The name of the worktree's folder. */
  readonly workspaceName: string;
  /** `owner/repo/workspaceName`. */
  readonly workspaceId: string;
  /** The same for every attempt at one unit of work. */
  readonly changeId: string;
  /** For retrying a request to create it, with any service. */
  readonly idempotencyKey: string;
  /** A hex SHA-256 under `from-external`, and empty under `from-name`. */
  readonly fingerprint: string;
  /** Which rule gave these. */
  readonly scheme: Scheme;

  private constructor(namespace: string, repo: string, name: string, fingerprint: string) {
    this.workspaceName = name;
    this.workspaceId = `${repo}/${name}`;
    this.changeId = `${namespace}:${repo}:${fingerprint || name}`;
    this.idempotencyKey = `${namespace}-create:${repo}:${fingerprint || name}`;
    this.fingerprint = fingerprint;
    this.scheme = fingerprint ? "from-external" : "from-name";
  }

  /** From a name alone, so that a folder's path gives the identity back. Throws on an unsafe input. */
  static fromName(namespace: string, repo: string, workspaceName: string): Identity {
    checkOwner(namespace, repo);
    demand(isSafeSegment(workspaceName), "name", workspaceName, SEGMENT_RULE);
    return new Identity(namespace, repo, workspaceName, "");
  }

  /**
   * From an orchestrator's unit of work and its attempt at it. `workspaceKey` only makes the folder
   * readable. Throws on an empty, over-long or unsafe input.
   */
  static fromExternal(
    namespace: string,
    repo: string,
    workspaceKey: string,
    externalId: string,
    generation: string = "1",
  ): Identity {
    checkOwner(namespace, repo);
    demand(isSafeSegment(workspaceKey), "key", workspaceKey, SEGMENT_RULE);
    checkText("external_id", externalId);
    checkText("generation", generation);
    const fields = ["cleat-workspace-1", repo, externalId, generation];
    const fingerprint = sha256Hex(
      fields.map((field) => `${byteLength(field)}:${field}\n`).join(""),
    );
    const name = `${namespace}.${workspaceKey.slice(0, 80)}-${fingerprint.slice(0, 16)}`;
    return new Identity(namespace, repo, name, fingerprint);
  }
}

export function fieldsOf(identity: IdentityFields): IdentityFields {
  const { workspaceName, workspaceId, changeId, idempotencyKey, fingerprint, scheme } = identity;
  return { workspaceName, workspaceId, changeId, idempotencyKey, fingerprint, scheme };
}

export function namespaceOf({ changeId }: IdentityFields): string {
  return changeId.split(":")[0];
}

/** Refuses fields that no one rule gives together, as after one of them was edited. */
export function checkCoherent(identity: IdentityFields): void {
  const { workspaceName: name, changeId, fingerprint } = identity;
  const [namespace, repo] = String(changeId).split(":");
  const last = fingerprint || name;
  const wanted: IdentityFields = {
    workspaceName: name,
    workspaceId: `${repo}/${name}`,
    changeId: `${namespace}:${repo}:${last}`,
    idempotencyKey: `${namespace}-create:${repo}:${last}`,
    fingerprint,
    scheme: fingerprint ? "from-external" : "from-name",
  };
  const isNamed = fingerprint === "" || (/^[\da-f]{64}$/.test(fingerprint) &&
    String(name).startsWith(`${namespace}.`) && name.endsWith(`-${fingerprint.slice(0, 16)}`));
  const fields = Object.keys(wanted) as (keyof IdentityFields)[];
  const odd = isNamed ? fields.find((field) => identity[field] !== wanted[field]) : "fingerprint";
  if (!odd) return;
  throw new Failure("invalid_identity", `The identity's ${odd} does not go with its other parts`, {
    fix: "Make it with Identity.fromName or Identity.fromExternal",
  });
}

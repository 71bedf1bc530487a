import { isUsable, treesFolder } from "../../git/tree_paths.ts";
import { Failure, quoted } from "../../system/error.ts";
import { basename, dirname } from "../../system/path.ts";
import { DEFAULT_NAMESPACE, type IdentityFields, namespaceOf } from "./identity.ts";

/**
 * `<namespace>/<key>`: what a workspace's refs, local state and lock are filed under. Identities that
 * would share a change or a folder share a key, so a clash of schemes is always seen.
 */
export type WorkspaceKey = string;

/** The parts of a name that has the shape of a from-external workspace's. */
export function parseExternalName(name: string): { namespace: string; hash: string } | undefined {
  const [, namespace, hash] = name.match(/^([^.]+)\..*-([0-9a-f]{16})$/) ?? [];
  return namespace ? { namespace, hash } : undefined;
}

export function keyForName(namespace: string, name: string): WorkspaceKey {
  const external = parseExternalName(name);
  const hash = name.match(/^([0-9a-f]{16})[0-9a-f]{48}$/)?.[1] ??
    (external?.namespace === namespace && external.hash);
  return `${namespace}/${hash ? `x-${hash}` : `n-${name}`}`;
}

export function keyOfWorkspace(identity: IdentityFields): WorkspaceKey {
  return keyForName(namespaceOf(identity), identity.workspaceName);
}

/** For a message. Of a from-external workspace a key has only the hash. */
export function nameInKey(key: WorkspaceKey): string {
  return key.replace(/^[^/]*\/[nx]-/, "");
}

export function checkUsable(namespace: string, name: string): void {
  if (isUsable(namespace, name)) return;
  const given = quoted(`${namespace}/${name}`);
  throw new Failure("invalid_name", `${given} cannot be a workspace's branch`, {
    fix: 'Use letters, digits and . _ + -, with no "..", no dot at either end and no ".lock"',
  });
}

export function branchOf(identity: IdentityFields): string {
  return `${namespaceOf(identity)}/${identity.workspaceName}`;
}

/** For a submodule that would lie in the outer checkout, so it goes beside that: `app+lib.cleat`. */
export function innerTreesFolder(main: string, outermost: string): string {
  return treesFolder(outermost + main.slice(outermost.length).replaceAll("/", "+"));
}

export function trashIn(folder: string): string {
  return `${folder}/.trash`;
}

/** How the ids of a workspace's trash entries start. */
export function entryPrefixOf(key: WorkspaceKey): string {
  return `${key.replace(/\/(n-)?/, ".")}@`;
}

/** cleat's refs. No default fetch or push touches them. */
export const refs = {
  /** Marks the branch and the folder as cleat's, and holds the identity and the base. */
  claim: (key: WorkspaceKey): string => `refs/cleat/claims/${key}`,
  /** What `ensure --restore` brings back. */
  checkpoint: (key: WorkspaceKey): string => `refs/cleat/checkpoints/${key}`,
  /** Keeps a tree's index and reflog from git's gc between its move and its save. */
  moving: (key: WorkspaceKey): string => `refs/cleat/moving/${key}`,
  /** Work that is no longer in a tree. Only `trash --empty --force` deletes these. */
  saved: (key: WorkspaceKey, commit: string): string =>
    `refs/cleat/saved/${key}/${commit.slice(0, 12)}`,
  /** What this machine last pushed, to tell later whether its tree has changed since. */
  published: (key: WorkspaceKey): string => `refs/cleat/published/${key}`,
  /** On the remote: the claim, or the latest checkpoint. */
  change: (key: WorkspaceKey): string => `refs/cleat/changes/${key}`,
};

/** The command that brings back the workspace at `path`. */
export function restoreCommand(path: string): string {
  const [namespace, name] = [basename(dirname(path)), basename(path)];
  const isExternal = parseExternalName(name)?.namespace === namespace;
  const flag = namespace === DEFAULT_NAMESPACE ? "" : ` --namespace ${namespace}`;
  return `cleat workspace ensure ${
    isExternal ? "--key <key> --external-id <id>" : name
  }${flag} --restore`;
}

/** The folder of workspaces whose trash `path` lies in. */
export function folderOfTrashed(path: string): string | undefined {
  return path.match(/^(.*?)\/\.trash\/[^/]+@\d{14}-[0-9a-f]{4}(\/|$)/)?.[1];
}

// The workspace that a caller means, by `<job>` or by an identity, with its repository.
import { noSuchJob } from "../conversations/conversations.ts";
import {
  folderName,
  isPath,
  jobAt,
  JobText,
  type Place,
  qualified,
} from "../conversations/job_name.ts";
import { commonDirOf, projectOf, withSuperprojects } from "../git/checkout.ts";
import { isUsable, parseTreePath } from "../git/tree_paths.ts";
import { asFailure, usage } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { resolve } from "../system/path.ts";
import { someOf } from "../system/text.ts";
import { DEFAULT_NAMESPACE, Identity } from "../workspaces/clone/identity.ts";
import { checkUsable, parseExternalName } from "../workspaces/clone/layout.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { type Caller, conversationsFor, directoryOfCaller, openRepository } from "./caller.ts";
import { findWorkspace, hasNoWorkspace, treesMeant } from "./find_workspace.ts";

/** The flags that say which job is meant, in place of a name or beside it. */
export interface Which {
  key?: string;
  externalId?: string;
  generation?: string;
  namespace?: string;
  repo?: string;
}

export function identityOf(repo: string, name: string | undefined, which: Which = {}): Identity {
  const { key, externalId, generation, namespace = DEFAULT_NAMESPACE } = which;
  if (name !== undefined && (key ?? externalId ?? generation) === undefined) {
    // `../x` and `/x` are paths, and no slash may make them safe.
    const hasDots = name.split("/").some((part) => /^\.*$/.test(part));
    return Identity.fromName(namespace, which.repo ?? repo, hasDots ? name : folderName(name));
  }
  if (name === undefined && key !== undefined && externalId !== undefined) {
    return Identity.fromExternal(namespace, which.repo ?? repo, key, externalId, generation);
  }
  throw usage("Give either a name, or --key and --external-id");
}

/** Where a workspace of that name is, or would be. */
function pathIn({ folder }: Workspaces, namespace: string, name: string): string {
  checkUsable(namespace, name);
  return `${folder}/${namespace}/${name}`;
}

/** The workspace of that name in this repository, or in one that it is a submodule of. */
async function findHere(
  caller: Caller,
  name: string,
  given?: string,
): Promise<[Workspaces, string] | undefined> {
  // The name of a from-external workspace starts with its namespace.
  const spaces = given ? [given] : [parseExternalName(name)?.namespace ?? [], DEFAULT_NAMESPACE];
  const cwd = directoryOfCaller(caller);
  for (const dir of commonDirOf(cwd) ? withSuperprojects(cwd) : []) {
    const workspaces = await openRepository(caller, dir);
    const folders = [workspaces.folder, ...workspaces.formerFolders];
    const namespace = spaces.flat().find((space) =>
      isUsable(space, name) && folders.some((folder) => exists(`${folder}/${space}/${name}`))
    );
    if (!namespace) continue;
    if (dir !== cwd) {
      caller.note(
        `${name} is a workspace of ${projectOf(dir)}, so run any \`ensure\` for it from there`,
      );
    }
    return [workspaces, pathIn(workspaces, namespace, name)];
  }
}

/** Whether the trash of the caller's repository has a workspace of that name. */
async function wasHere(caller: Caller, text: string): Promise<boolean> {
  const cwd = directoryOfCaller(caller);
  const trash = commonDirOf(cwd) ? await (await openRepository(caller, cwd)).trash() : [];
  return trash.some(({ name }) => name === folderName(text));
}

function mentionOthers({ stateDir, cwd, note }: Caller, text: string): void {
  const jobs = treesMeant(stateDir, new JobText(text, cwd)).map((tree) => jobAt(tree, null));
  if (jobs.length) note(`To remove the workspace of another project: ${someOf(jobs)}`);
}

/**
 * The workspace that another form of `<job>` leads to. A script that removes or merges twice must
 * not reach another project the second time.
 */
async function findByJob(
  caller: Caller,
  text: string,
  isRemoval: boolean,
): Promise<[Workspaces, string] | undefined> {
  const cwd = directoryOfCaller(caller);
  const known = await conversationsFor(caller);
  const isInGit = !!commonDirOf(cwd);
  const find = (isBareNameHere: boolean) =>
    findWorkspace(known, new JobText(text, known.cwd, { isBareNameHere }));
  let place: Place | undefined;
  try {
    place = find(isInGit && isRemoval);
  } catch (error) {
    if (asFailure(error).code !== "ambiguous" || !await wasHere(caller, text)) throw error;
    place = find(true);
  }
  if (!place?.tree) {
    if (isRemoval) mentionOthers(caller, text);
    else if (place) throw hasNoWorkspace(text, place);
    return undefined;
  }
  const { namespace, name } = parseTreePath(place.tree)!;
  // A title leads into any project, and may be the same as the name.
  if (folderName(text) === name && isInGit && place.project !== projectOf(cwd)) {
    if (isRemoval) return void mentionOthers(caller, text);
    if (await wasHere(caller, text)) return undefined;
    caller.note(`This project has no ${name}, so this is ${qualified(place.project, name)}`);
  }
  const workspaces = await openRepository(caller, place.project);
  return [workspaces, pathIn(workspaces, namespace, name)];
}

/** Reads `<job>`, and gives its workspace's path. Without it `which` gives an identity. */
export async function whichWorkspace(
  caller: Caller,
  text: string | undefined,
  which: Which = {},
  { isRemoval = false } = {},
): Promise<[Workspaces, string | Identity]> {
  const { namespace, key, externalId, generation, repo } = which;
  if ((text ?? key ?? externalId) === undefined) {
    throw usage("Give a job, `.` for the workspace that you are in, or --key and --external-id");
  }
  if (text === undefined || (key ?? externalId ?? generation ?? repo) !== undefined) {
    const workspaces = await openRepository(caller, directoryOfCaller(caller));
    return [workspaces, identityOf(workspaces.repo, text, which)];
  }
  if (isPath(text, caller.cwd)) {
    const path = caller.cwd ? resolve(caller.cwd, text) : text;
    return [await openRepository(caller, path), path];
  }
  const name = folderName(text);
  const found = await findHere(caller, name, namespace) ??
    (namespace ? undefined : await findByJob(caller, text, isRemoval));
  if (found) return found;
  const cwd = directoryOfCaller(caller);
  if (!commonDirOf(cwd)) throw noSuchJob(text);
  const workspaces = await openRepository(caller, cwd);
  return [workspaces, pathIn(workspaces, namespace ?? DEFAULT_NAMESPACE, name)];
}

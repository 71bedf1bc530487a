import { noSuchJob, readConversations } from "../conversations/conversations.ts";
import { folderName, isPath, qualified } from "../conversations/job_name.ts";
import { commonDirOf, projectOf, withSuperprojects } from "../git/checkout.ts";
import { Git } from "../git/git.ts";
import { isUsable, parseTreePath } from "../git/tree_paths.ts";
import { findWorkspace, hasNoWorkspace } from "../jobs/find_workspace.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { usage } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { DEFAULT_NAMESPACE, Identity } from "../workspaces/clone/identity.ts";
import { checkUsable, parseExternalName } from "../workspaces/clone/layout.ts";
import { Workspaces } from "../workspaces/workspaces.ts";
import { text } from "./command.ts";
import type { Context } from "./context.ts";
import { enterAll, projectHere } from "./job_args.ts";

/** The flags that say which job is meant, in place of a name or beside it. */
export interface Which {
  key?: string;
  externalId?: string;
  generation?: string;
  namespace?: string;
  repo?: string;
}

const namespaceFlag = text(
  "N",
  `Keeps one orchestrator's jobs from another's (default ${DEFAULT_NAMESPACE})`,
);

export const whichFlags = {
  key: text("K", "With --external-id: a readable part for the folder's name"),
  externalId: text("X", "Your own id for the unit of work"),
  generation: text("G", "The attempt (default 1). A new one starts over"),
  namespace: namespaceFlag,
  repo: text("O/R", "The repository (default: from the origin URL or the folder)"),
};

/** For completion: the refs below these folders of `refs/`, less their first `strip` parts. */
function refNames(context: Context, strip: number, ...folders: string[]): Promise<string[]> {
  context.enter("episodes");
  const format = `--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=${strip})%(end)`;
  return new Git(".").lines(["for-each-ref", format, ...folders.map((name) => `refs/${name}`)])
    .catch(() => []);
}

export function localBranches(context: Context): Promise<string[]> {
  return refNames(context, 2, "heads");
}

export const startFlags = {
  base: text(
    "REF",
    "What a new workspace starts from (default HEAD)",
    (context) => refNames(context, 2, "heads", "remotes", "tags"),
  ),
  branch: text(
    "B",
    "Work on this branch, of this clone or of a remote",
    async (context) => [...await localBranches(context), ...await refNames(context, 3, "remotes")],
  ),
  pr: text("N", "Start from this pull request or merge request: its number, or its address"),
};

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

export function openRepository(context: Context, dir: string): Promise<Workspaces> {
  const stateDir = resolveStateDir(context.flags.stateDir);
  return Workspaces.open(dir, { stateDir, onNote: context.note });
}

export async function enterRepository(context: Context, dir = "."): Promise<Workspaces> {
  const workspaces = await openRepository(context, dir);
  enterAll(context, [workspaces]);
  return workspaces;
}

/** Where a workspace of that name is, or would be. */
function pathIn({ folder }: Workspaces, namespace: string, name: string): string {
  checkUsable(namespace, name);
  return `${folder}/${namespace}/${name}`;
}

/** The workspace of that name in this repository, or in one that it is a submodule of. */
async function findHere(
  context: Context,
  name: string,
  given?: string,
): Promise<[Workspaces, string] | undefined> {
  // The name of a from-external workspace starts with its namespace.
  const spaces = given ? [given] : [parseExternalName(name)?.namespace ?? [], DEFAULT_NAMESPACE];
  for (const dir of commonDirOf(".") ? withSuperprojects(".") : []) {
    const workspaces = await openRepository(context, dir);
    const folders = [workspaces.folder, ...workspaces.formerFolders];
    const namespace = spaces.flat().find((space) =>
      isUsable(space, name) && folders.some((folder) => exists(`${folder}/${space}/${name}`))
    );
    if (!namespace) continue;
    if (dir !== ".") {
      context.note(
        `${name} is a workspace of ${projectOf(dir)}, so run any \`ensure\` for it from there`,
      );
    }
    return [workspaces, pathIn(workspaces, namespace, name)];
  }
}

/** The workspace that another form of `<job>` leads to. */
async function findByJob(
  context: Context,
  text: string,
  isRemoval: boolean,
): Promise<[Workspaces, string] | undefined> {
  const stateDir = resolveStateDir(context.flags.stateDir);
  await projectHere(context);
  const place = findWorkspace(readConversations(stateDir, context.warn), text);
  if (!place) return undefined;
  if (!place.tree) {
    if (isRemoval) return undefined;
    throw hasNoWorkspace(text, place);
  }
  const { namespace, name } = parseTreePath(place.tree)!;
  const job = qualified(place.project, name);
  if (folderName(text) === name && commonDirOf(".") && place.project !== projectOf(".")) {
    // A script that removes or merges twice must not reach another project the second time.
    const trash = await (await openRepository(context, ".")).trash();
    if (trash.some((entry) => entry.name === name)) return undefined;
    if (isRemoval) return void context.note(`To remove the workspace of another project: ${job}`);
    context.note(`This project has no ${name}, so this is ${job}`);
  }
  const workspaces = await openRepository(context, place.project);
  return [workspaces, pathIn(workspaces, namespace, name)];
}

/** Reads `<job>`, and gives its workspace's path. Without it the flags give an identity. */
export async function enterWorkspace(
  context: Context,
  text: string | undefined,
  which: Which,
  { isRemoval = false } = {},
): Promise<[Workspaces, string | Identity]> {
  const { namespace, key, externalId, generation, repo } = which;
  if ((text ?? key ?? externalId) === undefined) {
    throw usage("Give a job, `.` for the workspace that you are in, or --key and --external-id");
  }
  if (text === undefined || (key ?? externalId ?? generation ?? repo) !== undefined) {
    const workspaces = await enterRepository(context);
    return [workspaces, identityOf(workspaces.repo, text, which)];
  }
  if (isPath(text)) return [await enterRepository(context, text), text];
  const name = folderName(text);
  const found = await findHere(context, name, namespace) ??
    (namespace ? undefined : await findByJob(context, text, isRemoval));
  if (found) {
    enterAll(context, [found[0]]);
    return found;
  }
  if (!commonDirOf(".")) throw noSuchJob(text);
  const workspaces = await enterRepository(context);
  return [workspaces, pathIn(workspaces, namespace ?? DEFAULT_NAMESPACE, name)];
}

export const WHICH = "(<name> | --key K --external-id X [--generation G])";
export const WHICH_TREE = WHICH.replace("<name>", "<job>");

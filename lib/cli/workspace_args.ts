import { projectOf, withSuperprojects } from "../git/checkout.ts";
import { Git } from "../git/git.ts";
import { isUsable, likelyFolder } from "../git/tree_paths.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { usage } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { DEFAULT_NAMESPACE, Identity } from "../workspaces/clone/identity.ts";
import { checkUsable, parseExternalName } from "../workspaces/clone/layout.ts";
import { Workspaces } from "../workspaces/workspaces.ts";
import { text } from "./command.ts";
import type { Context } from "./context.ts";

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

/** A folder cannot hold the slash of `feat/login`. */
function folderName(name: string): string {
  return name.replaceAll("/", "+");
}

export function identityOf(repo: string, name: string | undefined, which: Which = {}): Identity {
  const { key, externalId, generation, namespace = DEFAULT_NAMESPACE } = which;
  if (name !== undefined && (key ?? externalId ?? generation) === undefined) {
    // `../x` and `/x` are paths, and no slash may make them safe.
    const isPath = name.split("/").some((part) => /^\.*$/.test(part));
    return Identity.fromName(namespace, which.repo ?? repo, isPath ? name : folderName(name));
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

/** Keeps write access only to these repositories. */
export function enterAll(context: Context, all: Workspaces[]): void {
  const write = all.flatMap((
    { gitDir, folder, formerFolders },
  ) => [gitDir, folder, ...formerFolders]);
  context.enter("workspace", { write });
}

export async function enterRepository(context: Context, dir = "."): Promise<Workspaces> {
  const workspaces = await openRepository(context, dir);
  enterAll(context, [workspaces]);
  return workspaces;
}

/** Reads `<ws>`, a name or a path, and gives the path. Without it the flags give an identity. */
export async function enterWorkspace(
  context: Context,
  ws: string | undefined,
  which: Which,
): Promise<[Workspaces, string | Identity]> {
  const { namespace: given, key, externalId, generation, repo } = which;
  if ((ws ?? key ?? externalId) === undefined) {
    throw usage(
      "Give a workspace's name, `.` for the one that you are in, or --key and --external-id",
    );
  }
  if (ws === undefined || (key ?? externalId ?? generation ?? repo) !== undefined) {
    const workspaces = await enterRepository(context);
    return [workspaces, identityOf(workspaces.repo, ws, which)];
  }
  if (/^(\.\.?($|[\\/])|[\\/]|\w:[\\/])/.test(ws) || (ws.includes("/") && exists(`${ws}/.git`))) {
    return [await enterRepository(context, ws), ws];
  }
  const name = folderName(ws);
  // The name of a from-external workspace starts with its namespace.
  const own = parseExternalName(name)?.namespace;
  const spaces = given ? [given] : [own ?? DEFAULT_NAMESPACE, DEFAULT_NAMESPACE];
  const owner = withSuperprojects(".").find((dir) =>
    spaces.some((space) =>
      isUsable(space, name) && exists(`${likelyFolder(projectOf(dir))}/${space}/${name}`)
    )
  );
  if (owner && owner !== ".") {
    context.note(
      `${name} is a workspace of ${projectOf(owner)}, so run any \`ensure\` for it from there`,
    );
  }
  const workspaces = await enterRepository(context, owner);
  const folders = [workspaces.folder, ...workspaces.formerFolders];
  const namespace = given ??
    (own && folders.some((folder) => exists(`${folder}/${own}/${name}`)) ? own : DEFAULT_NAMESPACE);
  checkUsable(namespace, name);
  return [workspaces, `${workspaces.folder}/${namespace}/${name}`];
}

export const WHICH = "(<name> | --key K --external-id X [--generation G])";
export const WHICH_TREE = WHICH.replace("<name>", "<ws>");

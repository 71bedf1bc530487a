import { Git } from "../git/git.ts";
import { openRepository } from "../jobs/caller.ts";
import { type Which, whichWorkspace } from "../jobs/which_workspace.ts";
import { DEFAULT_NAMESPACE, type Identity } from "../workspaces/clone/identity.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { text } from "./command.ts";
import type { Context } from "./context.ts";
import { callerOf, enterAll } from "./job_args.ts";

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

export async function enterRepository(context: Context, dir = "."): Promise<Workspaces> {
  const workspaces = await openRepository(callerOf(context), dir);
  enterAll(context, [workspaces]);
  return workspaces;
}

/** `context.enter` for a command that takes a workspace. */
export async function enterWorkspace(
  context: Context,
  text: string | undefined,
  which: Which,
  options?: { isRemoval: boolean },
): Promise<[Workspaces, string | Identity]> {
  const found = await whichWorkspace(callerOf(context), text, which, options);
  enterAll(context, [found[0]]);
  return found;
}

export const WHICH = "(<name> | --key K --external-id X [--generation G])";
export const WHICH_TREE = WHICH.replace("<name>", "<job>");

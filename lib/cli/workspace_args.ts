import { Git } from "../git/git.ts";
import { openRepository } from "../jobs/caller.ts";
import { type Which, whichWorkspace } from "../jobs/which_workspace.ts";
import { DEFAULT_NAMESPACE, type Identity } from "../workspaces/clone/identity.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { forScripts, text } from "./command.ts";
import type { Context } from "./context.ts";
import { callerOf, enterAll } from "./job_args.ts";

export const whichFlags = {
  externalId: forScripts(
    text("X", "In place of a name: your own id for the job, such as a ticket's"),
  ),
  key: forScripts(text("K", "With --external-id: a readable part for the workspace's name")),
  generation: forScripts(
    text("G", "With --external-id: the attempt (default 1). A new one starts over"),
  ),
  namespace: forScripts(
    text("N", `Keep one orchestrator's jobs apart from another's (default ${DEFAULT_NAMESPACE})`),
  ),
  repo: forScripts(text("O/R", "The repository's owner and name (default: from the origin's URL)")),
};

export const remoteFlag = forScripts(
  text("R", "The git remote through which machines share their jobs"),
);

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
    "Start a new workspace from this commit or branch (default HEAD)",
    (context) => refNames(context, 2, "heads", "remotes", "tags"),
  ),
  branch: text(
    "B",
    "Work on this existing branch, and fetch it if need be",
    async (context) => [...await localBranches(context), ...await refNames(context, 3, "remotes")],
  ),
  pr: text("N", "Start from the pull request or merge request with this number or address"),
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

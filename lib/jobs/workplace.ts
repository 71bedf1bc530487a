// The directory that `open` starts an agent in.
import { adapters } from "../agents/all.ts";
import { ownHooksOf } from "../agents/own_hooks.ts";
import type { NameKey, NameRecord } from "../conversations/names/records.ts";
import { findCheckout, projectOf } from "../git/checkout.ts";
import { commitFolders } from "../git/commit_folders.ts";
import { workspaceAround } from "../git/tree_paths.ts";
import { skipProblem } from "../state/record.ts";
import { asFailure, Failure, hasCode, isIoError, quoted, unlessBug } from "../system/error.ts";
import { exists, fileInfo } from "../system/files.ts";
import { basename, dirname, isInside, realPath } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import { commandLine } from "../system/shell.ts";
import { someOf } from "../system/text.ts";
import type { IdentityFields } from "../workspaces/clone/identity.ts";
import { keyForName, keyOfWorkspace } from "../workspaces/clone/layout.ts";
import type { StartingPoint } from "../workspaces/create/start.ts";
import { checkVacant } from "../workspaces/occupants.ts";
import { portOf } from "../workspaces/tree/ports.ts";
import { variablesFor } from "../workspaces/tree/user_command.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";

export interface WantedJob extends StartingPoint {
  identity: IdentityFields;
}

interface Request {
  key: NameKey;
  /** Where the user is. */
  cwd: string;
  /** Where the conversation began that is resumed or forked. */
  home?: string;
  /** The agent that was asked for, if one was. */
  agent?: string;
  handOver?: boolean;
  existing?: NameRecord;
  job?: WantedJob;
  workspaces?: Workspaces;
}

/** Outside a workspace, the values of an agent that runs this command would mislead. */
export function workspaceVariables(stateDir: string, cwd: string): Record<string, string> {
  const project = projectOf(cwd);
  const path = workspaceAround(cwd, project);
  const admin = path && findCheckout(path)?.gitDir;
  if (admin) return variablesFor(project, path, portOf(stateDir, { path, admin }));
  const inherited = Object.keys(variablesFor("", "")).filter(processEnv);
  return Object.fromEntries(inherited.map((name) => [name, ""]));
}

/** What a sandbox must let an agent write, so that it can commit in its workspace. */
export async function gitFoldersOf(
  cwd: string,
  note: (message: string) => void,
): Promise<string[]> {
  const tree = workspaceAround(cwd, projectOf(cwd));
  try {
    return tree ? await commitFolders(tree) : [];
  } catch (error) {
    unlessBug(error);
    note(`The agent's sandbox may keep it from committing: ${asFailure(error).message}`);
    return [];
  }
}

/** The folder of `tree` that matches `dir` in `top`. It may be a link back to the main checkout. */
function counterpart(dir: string, top: string, tree: string): string | undefined {
  const folder = realPath(tree + dir.slice(top.length));
  return isInside(folder, tree) && fileInfo(folder)?.isDirectory ? folder : undefined;
}

function isPlaceOf(path: string, identity: IdentityFields): boolean {
  return keyForName(basename(dirname(path)), basename(path)) === keyOfWorkspace(identity);
}

/** Gives a conversation its workspace back. Only one that is gone or asked for can fail this. */
async function returnTo(
  { job, workspaces }: Request,
  home: string,
  old: string,
  note: (message: string) => void,
): Promise<string> {
  const isGone = !exists(old);
  const wanted = job && isPlaceOf(old, job.identity) ? job.identity : old;
  try {
    const { path } = await workspaces!.ensure(wanted, { ...job, restore: isGone });
    if (isGone) note(`Brought back the workspace ${path}`);
    // Some agents know a conversation by its directory.
    const folder = path + home.slice(old.length);
    if (!exists(folder) && isInside(realPath(folder), path)) {
      Deno.mkdirSync(folder, { recursive: true });
    }
    return counterpart(home, old, path) ?? path;
  } catch (error) {
    if (isGone || job) throw error;
    note(asFailure(error).message);
    return home;
  }
}

export function notIsolated(where: string): Failure {
  return new Failure("not_isolated", `${where}, and a conversation cannot move to a workspace`, {
    fix: "Use a new name, or leave out the flags for a workspace",
  });
}

async function choose(request: Request, note: (message: string) => void): Promise<string> {
  const { key, cwd, home, existing, job } = request;
  const old = home && workspaceAround(home, key.project);
  if (existing && job && !(old && isPlaceOf(old, job.identity))) {
    const problem = `${quoted(key.name)} began in ${home}`;
    if (!old || job.identity.scheme !== "from-name") throw notIsolated(problem);
    note(`${problem}, and goes on there`);
  }
  if (old && request.workspaces && (existing || !job)) {
    return await returnTo(request, home, old, note);
  }
  if (!job) return home ?? cwd;
  const { path } = await request.workspaces!.ensure(job.identity, job);
  const top = findCheckout(cwd)?.root ?? cwd;
  const folder = counterpart(cwd, top, path);
  if (!folder) {
    note(`The workspace has no folder ${cwd.slice(top.length + 1)}, so this starts at its top`);
  }
  return folder ?? path;
}

/** Some clients read a project's hooks only at the top of the checkout, so they start there. */
function whereHooksRun(cwd: string, request: Request, note: (message: string) => void): string {
  const top = findCheckout(cwd)?.root ?? cwd;
  const agent = request.agent ?? request.existing?.agent;
  const missing = adapters.find((adapter) =>
    (agent ?? adapter.name) === adapter.name &&
    adapter.wiring.findsProjectFile?.(cwd, top) === false &&
    ownHooksOf(adapter, top, ({ message }) => note(message)).some(({ isShared }) => isShared)
  );
  if (!missing) return cwd;
  const reason = `${missing.label} reads the project's hooks only at the top of the checkout`;
  // Some agents know a conversation by its directory.
  if (request.home && !request.handOver) {
    note(`${reason}, and this conversation began below it, so they do not run. Use a new name`);
    return cwd;
  }
  note(`${reason}, so this starts in ${top}`);
  return top;
}

/** A workspace has only what is committed. */
function mentionMissingHooks(project: string, tree: string, note: (message: string) => void): void {
  const hooksIn = (dir: string) =>
    new Set(
      adapters.flatMap((adapter) => ownHooksOf(adapter, dir, skipProblem))
        .filter(({ isShared, isCertain }) => isShared && isCertain)
        .map(({ words }) => commandLine("posix", words)),
    );
  const missing = [...hooksIn(project).difference(hooksIn(tree))];
  if (!missing.length) return;
  note(
    `The workspace lacks your checkout's hook ${someOf(missing)}, so that does not run there. ` +
      "Commit it with the agent's settings, and merge that into the workspace",
  );
}

export async function workplaceFor(
  stateDir: string,
  request: Request,
  note: (message: string) => void,
): Promise<string> {
  const cwd = whereHooksRun(await choose(request, note), request, note);
  const tree = workspaceAround(cwd, request.key.project);
  if (tree) mentionMissingHooks(request.key.project, tree, note);
  const { agent, token: providerSession } = request.existing ?? {};
  try {
    const asker = agent && providerSession ? { agent, providerSession } : undefined;
    if (tree) checkVacant(stateDir, tree, { asker });
  } catch (error) {
    // This is only a warning, so doubt about who is there does not stop the launch.
    if (!(error instanceof Failure || isIoError(error))) throw error;
    if (hasCode(error, "occupied")) note(`${error.problem} already. You will share its files`);
  }
  return cwd;
}

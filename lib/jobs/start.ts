// What `open` and `Jobs.start` make of a `<job>` and its options, before anything is launched.
import {
  type Conversations,
  noSuchJob,
  readConversations,
} from "../conversations/conversations.ts";
import {
  type EpisodeRecord,
  isLive,
  type ListedEpisode,
} from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { isPath, placeOf } from "../conversations/job_name.ts";
import { shown } from "../conversations/list.ts";
import type { NameKey, NameRecord } from "../conversations/names/records.ts";
import { asFailure, quoted, usage } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { isInside, realPath, resolve } from "../system/path.ts";
import { commandLine } from "../system/shell.ts";
import { checkStart, type StartingPoint } from "../workspaces/create/start.ts";
import { type Caller, directoryOfCaller, openRepository } from "./caller.ts";
import type { Started } from "./detach.ts";
import { checkPrompts, needsWorkspaces, type OpenRequest } from "./open.ts";
import { findOpenTarget, type OpenTarget } from "./open_target.ts";
import { followProject } from "./project.ts";
import { projectToRestoreIn, restoreJob } from "./resume.ts";
import { tellJob, type Told } from "./tell.ts";
import { identityOf, type Which } from "./which_workspace.ts";
import { labelOf } from "./recipient.ts";
import { notIsolated } from "./workplace.ts";

/** How to start a job, or go on with one. `base`, `branch` and `pr` imply `workspace`. */
export interface JobOptions extends StartingPoint {
  /** The agent for a new name. By default `git config cleat.agent`, or the first on PATH. */
  agent?: string;
  /** Work in the worktree of this name, and make it if need be. */
  workspace?: boolean;
  /** Run this one prompt, headless. */
  prompt?: string;
  /** With `prompt`: end the agent after this long. Its `exitCode` is then 124. */
  timeoutMs?: number;
  /** Start the agent's own interface with this prompt, or tell it to the agent that runs. */
  say?: string;
  /** Arguments for the agent. They are used again until you give others. */
  args?: string[];
  /** Start from a copy of the conversation that has this name. */
  forkFrom?: string;
  /** Move the job to `agent`, with a brief of the conversation so far. */
  handOver?: boolean;
}

type Options = JobOptions & Which;

export interface Start {
  conversations: Conversations;
  /** The job's conversation, if no more is asked than to `tell` it the text, `go` to it or `resume` it. */
  only?: { action: "tell" | "go" | "resume"; episode: ListedEpisode };
  /** A conversation that has no name has no `request`. */
  isNameless: boolean;
  /** What to launch under the name. */
  request(): Promise<OpenRequest>;
}

function isExternal({ key, externalId, generation }: Which): boolean {
  return (key ?? externalId ?? generation) !== undefined;
}

function wantsWorkspace({ workspace, base, branch, pr, namespace, repo }: Options): boolean {
  return !!workspace || (base ?? branch ?? pr ?? namespace ?? repo) !== undefined;
}

/** A folder's name or a title may be any word, so they do not stand in the way of a job that is plainly new. */
async function targetFor(
  conversations: Conversations,
  given: string,
  options: Options,
): Promise<OpenTarget | undefined> {
  const target = await findOpenTarget(conversations, given);
  if (!target) {
    const { cwd } = conversations;
    if (cwd && isPath(given, cwd) && exists(resolve(cwd, given))) throw noSuchJob(given);
    return undefined;
  }
  if (target.key) return target;
  const { job, title, workspace } = shown(target.episode!);
  const isWord = !given.includes("/") && [job, title, workspace].includes(given);
  const isNew = options.prompt !== undefined || (wantsWorkspace(options) && workspace !== given);
  return isWord && isNew ? undefined : target;
}

function actionOn(episode: ListedEpisode, isNameless: boolean, options: Options): Start["only"] {
  const { agent = episode.agent, handOver, say, prompt, args } = options;
  const needsLaunch = handOver || (prompt ?? args) !== undefined || agent !== episode.agent;
  if (!needsLaunch && isLive(episode)) {
    // What was meant for a workspace must not be done in the main checkout.
    const isInTree = [episode.launchDir, episode.cwd].some((dir) => dir && placeOf(dir).tree);
    if (wantsWorkspace(options) && !isInTree) {
      throw notIsolated(`${labelOf(episode)} is running in ${episode.cwd}`);
    }
    return { action: say === undefined ? "go" : "tell", episode };
  }
  if (!isNameless) return undefined;
  if (!needsLaunch && say === undefined) return { action: "resume", episode };
  throw usage(
    `That is a conversation of ${episode.agent} with no name, so it can only be opened as it is. ` +
      `Name it first: cleat name bind <name> --episode ${shortId(episode.id)}`,
  );
}

function startsAnew({ name, agent, token, mergedAt }: NameRecord): string {
  const back = commandLine("posix", ["cleat", "resume", token]);
  return `${quoted(name)} was merged on ${mergedAt!.slice(0, 10)}, so this starts a new job. ` +
    `To go back to the earlier ${agent} conversation: ${back}`;
}

async function requestFor(
  caller: Caller,
  { name, project, cwd }: { name?: string; project: string; cwd: string },
  merged: NameRecord | undefined,
  options: Options,
): Promise<OpenRequest> {
  const { agent, forkFrom, handOver, say, prompt, timeoutMs, args, base, branch, pr } = options;
  const isAnew = !!merged && !handOver;
  if (isAnew) caller.note(startsAnew(merged));
  // A job that has had a workspace must not go on in the main checkout unasked.
  const isIsolated = wantsWorkspace(options) || isExternal(options) || isAnew;
  const own = isIsolated ? await openRepository(caller, cwd) : undefined;
  const identity = own && identityOf(own.repo, isExternal(options) ? undefined : name, options);
  const key = { project, name: name ?? identity!.workspaceName };
  const workspaces = own ??
    (needsWorkspaces(caller.stateDir, key, forkFrom)
      ? await openRepository(caller, cwd)
      : undefined);
  caller.willWrite?.(workspaces ? [workspaces] : []);
  const job = identity && { identity, base, branch, pr };
  return { key, cwd, agent, forkFrom, handOver, say, prompt, timeoutMs, job, workspaces, args };
}

/** For a name that is new here, `meantProject` may choose another project that has it. */
export async function readStart(
  caller: Caller,
  given: string | undefined,
  options: Options,
  meantProject: (key: NameKey) => string = ({ project }) => project,
): Promise<Start> {
  const { stateDir, note, warn } = caller;
  checkPrompts(options);
  checkStart(options);
  if (given === undefined && !isExternal(options)) {
    throw usage("Give the job a name, as in `cleat open fix-auth`");
  }
  const from = realPath(directoryOfCaller(caller));
  const here = (await followProject(stateDir, from, note, true)).path;
  const conversations = readConversations(stateDir, warn, from);
  let project = here;
  let target: OpenTarget | undefined;
  if (given !== undefined && !isExternal(options) && options.forkFrom === undefined) {
    target = await targetFor(conversations, given, options);
    if (!target && !options.handOver) {
      project = meantProject({ project, name: given });
      if (project !== here) target = await findOpenTarget(conversations, given, project);
    }
  }
  const { key, episode, merged, tree } = target ?? {};
  project = key?.project ?? project;
  const cwd = project === here && (!tree || isInside(from, tree)) ? from : tree ?? project;
  const isNameless = !!episode && !key;
  return {
    conversations,
    only: episode && actionOn(conversations.reachable(episode), isNameless, options),
    isNameless,
    request: () => requestFor(caller, { name: key?.name ?? given, project, cwd }, merged, options),
  };
}

/** What `say` does to a job that runs. */
export async function tellInstead(
  { stateDir, warn }: Caller,
  episode: ListedEpisode,
  say: string,
): Promise<Started & Told> {
  const told = await tellJob(stateDir, episode.id, say, {}, warn);
  return { episode: shown(episode), window: null, attach: null, ...told };
}

/** Brings back the workspaces that have gone, before these conversations are resumed. */
export async function restoreJobs(caller: Caller, episodes: EpisodeRecord[]): Promise<void> {
  const { stateDir } = caller;
  const gone = [];
  for (const episode of episodes) {
    const project = projectToRestoreIn(stateDir, episode);
    if (!project) continue;
    const workspaces = await openRepository(caller, project);
    gone.push({ episode, project, workspaces });
  }
  caller.willWrite?.(gone.map(({ workspaces }) => workspaces));
  for (const { episode, project, workspaces } of gone) {
    // Its launch then fails by itself, and costs the others nothing.
    await restoreJob(stateDir, episode, project, workspaces, caller.note).catch((error) => {
      if (episodes.length === 1) throw error;
      caller.warn(asFailure(error));
    });
  }
}

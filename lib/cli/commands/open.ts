import { quoted, usage } from "../../system/error.ts";
import { exists } from "../../system/files.ts";
import { isInside, realPath } from "../../system/path.ts";
import { commandLine } from "../../system/shell.ts";
import { printable } from "../../system/text.ts";
import {
  type Conversations,
  noSuchJob,
  readConversations,
} from "../../conversations/conversations.ts";
import { isLive } from "../../conversations/episodes/episode.ts";
import { shortId } from "../../conversations/episodes/episode_id.ts";
import { isPath, qualified } from "../../conversations/job_name.ts";
import { shown } from "../../conversations/list.ts";
import { namesakesOf } from "../../conversations/names/bind.ts";
import { type NameKey, namePath, type NameRecord } from "../../conversations/names/records.ts";
import { commonDirOf } from "../../git/checkout.ts";
import { resolveStateDir } from "../../state/state_dir.ts";
import { runInWindow, type Started } from "../../jobs/detach.ts";
import { checkPrompts, needsWorkspaces, openName, startName } from "../../jobs/open.ts";
import { findOpenTarget, type OpenTarget } from "../../jobs/open_target.ts";
import { followProject } from "../../jobs/project.ts";
import { resumeEpisode, resumeInWindow } from "../../jobs/resume.ts";
import { checkStart, type StartingPoint } from "../../workspaces/create/start.ts";
import { command, text, timeSpan } from "../command.ts";
import type { Context } from "../context.ts";
import { enterAll, enterToResume } from "../job_args.ts";
import { agentFlag, episodeArg, nameArg } from "../parameters.ts";
import { programOn } from "../program.ts";
import { age, tilde } from "../words.ts";
import {
  identityOf,
  openRepository,
  startFlags,
  type Which,
  whichFlags,
} from "../workspace_args.ts";
import { arrive, goFromHere } from "./go.ts";

interface Flags extends Which, StartingPoint {
  agent?: string;
  workspace: boolean;
  detach: boolean;
  inWindow?: string;
  forkFrom?: string;
  handOver: boolean;
  say?: string;
  prompt?: string;
  timeout?: number;
}

/** For a name that is new here: the project whose name the user means. */
function meantProject(context: Context, stateDir: string, key: NameKey, mayAsk: boolean): string {
  const others = exists(namePath(stateDir, key))
    ? []
    : namesakesOf(stateDir, key.name).filter(({ mergedAt }) => !mergedAt);
  const choices = [key, ...others.filter(({ project }) => exists(project)).slice(0, 9)];
  const canAsk = mayAsk && Deno.stdin.isTerminal() && Deno.stdout.isTerminal();
  // A folder outside git is seldom a project of its own, but only where the user happens to be.
  const isOutside = !commonDirOf(key.project) && choices.length === 2;
  if (mayAsk && !canAsk && isOutside && commonDirOf(choices[1].project)) return choices[1].project;
  for (const { project, agent } of others.slice(0, 9)) {
    const way = exists(project)
      ? `. That one is ${qualified(project, key.name)}`
      : `, which is gone. If that is this project, run \`cleat name adopt ${project}\``;
    context.note(
      `${quoted(key.name)} is new here, and names a ${agent} conversation in ${
        tilde(project)
      }${way}`,
    );
  }
  if (!canAsk || choices.length < 2) return key.project;
  context.print(
    ...choices.map(({ project }, i) =>
      printable(`${i + 1}  ${i ? `Resume the one in ${tilde(project)}` : "Start a new one here"}`)
    ),
  );
  const answer = prompt("Which do you mean? (Enter for 1)");
  const choice = answer === null ? undefined : choices[Number(answer.trim() || 1) - 1];
  if (!choice) throw usage(`Give a number from 1 to ${choices.length}`);
  return choice.project;
}

function wantsWorkspace({ workspace, base, branch, pr, namespace, repo }: Flags): boolean {
  return workspace || (base ?? branch ?? pr ?? namespace ?? repo) !== undefined;
}

/** A folder's name or a title may be any word, so they do not stand in the way of a job that is plainly new. */
async function targetFor(
  conversations: Conversations,
  given: string,
  flags: Flags,
): Promise<OpenTarget | undefined> {
  const target = await findOpenTarget(conversations, given);
  if (!target) {
    if (isPath(given) && exists(given)) throw noSuchJob(given);
    return undefined;
  }
  if (target.key) return target;
  const { job, title, workspace } = shown(target.episode!);
  const isWord = !given.includes("/") && [job, title, workspace].includes(given);
  const isNew = flags.prompt !== undefined || (wantsWorkspace(flags) && workspace !== given);
  return isWord && isNew ? undefined : target;
}

/** Goes to a job that runs, or resumes a conversation that has no name. Resolves to whether it did. */
async function reopen(
  context: Context,
  conversations: Conversations,
  { key, episode: found }: OpenTarget,
  { agent, handOver, say, prompt, detach }: Flags,
): Promise<boolean> {
  const { stateDir } = conversations;
  const episode = conversations.reachable(found!);
  const id = shortId(episode.id);
  const asksMore = handOver || (say ?? prompt ?? context.trailing) !== undefined ||
    (agent ?? episode.agent) !== episode.agent;
  if (key && (asksMore || !isLive(episode))) return false;
  if (asksMore) {
    throw usage(
      `That is a conversation of ${episode.agent} with no name, so it can only be opened as it is. ` +
        `Name it first: cleat name bind <name> --episode ${id}`,
    );
  }
  if (isLive(episode)) {
    const way = detach ? undefined : await goFromHere(context, conversations, episode);
    // Where cleat cannot take the user there, the refusal says who has the job.
    if (way && way.arrival.via !== "none") {
      context.enter("episodes");
      await arrive(context, episode, way);
      return true;
    }
    if (key) return false;
  }
  await enterToResume(context, [episode]);
  if (detach) {
    const started = await resumeInWindow(stateDir, episode, programOn(stateDir));
    context.result(started, () => [printable(startedLine(id, started))]);
  } else {
    await context.endLike(await resumeEpisode(stateDir, episode, context.note));
  }
  return true;
}

function startsAnew({ name, agent, token, mergedAt }: NameRecord): string {
  const back = commandLine("posix", ["cleat", "resume", token]);
  return `${quoted(name)} was merged ${age(mergedAt!)} ago, so this starts a new job. ` +
    `To go back to the earlier ${agent} conversation: ${back}`;
}

function startedLine(name: string, { episode, window, attach }: Started): string {
  const who = episode ? ` (${episode.agent}, id ${shortId(episode.id)})` : "";
  if (!episode || episode.state === "closed") return `Ran ${name}${who}, which has finished`;
  const way = attach ?? commandLine("posix", ["cleat", "go", name]);
  return `Started ${name}${who} in the window ${window}. To see it: ${way}`;
}

/** The window would close over a failure before anyone could read it. */
async function serveWindow(context: Context, id: string): Promise<void> {
  const failure = await runInWindow(context.enter("episodes"), id, context.note);
  if (!failure) return;
  context.note(failure);
  prompt("Enter closes this window");
}

export const open = command<Flags, [string?]>({
  brief: "Start a job under a name, or go back to its conversation",
  details:
    "It runs in the agent's own interface, in its first directory. The name binds at the first\n" +
    "prompt. Arguments after -- go to the agent, and are used again until you give others.\n" +
    "Every flag that describes a workspace implies -w.",
  usage: [
    "<job> [-w] [-d] [--base REF | --branch B | --pr N] [--say TEXT] [-- ARGS...]",
    "<job> --agent A --hand-over [-d] [--say TEXT | --prompt TEXT]",
    "[<name>] --key K --external-id X --prompt TEXT [--timeout TIME] [-- ARGS...]",
  ],
  examples: [
    'cleat open fix-auth -w -d --agent codex --say "Fix the token refresh"',
    "cleat open fix-auth -- --model opus",
    'cleat open review --pr 42 --prompt "Review the change" --timeout 10m',
  ],
  args: [episodeArg],
  flags: {
    agent: {
      ...agentFlag,
      brief: "The agent for a new name (default: git config cleat.agent, or the first on PATH)",
    },
    workspace: { brief: "Work in the worktree of this name, and make it if need be", short: "w" },
    detach: { brief: "Start it in a new tmux window, and return once it is launched", short: "d" },
    inWindow: { ...text("ID", "Run the launch that -d has prepared"), hidden: true },
    ...startFlags,
    forkFrom: { ...nameArg, placeholder: "NAME", brief: "Start from a copy of that conversation" },
    handOver: { brief: "Move the job to --agent, with a brief of the conversation so far" },
    say: text("TEXT", "Start the agent's own interface with this prompt"),
    prompt: text("TEXT", "Run this one prompt, headless"),
    timeout: timeSpan("With --prompt: end the agent after this long, and exit 124"),
    ...whichFlags,
  },
  trailing: true,
  collects: true,
  async run(context, flags, given) {
    if (flags.inWindow !== undefined) return await serveWindow(context, flags.inWindow);
    const { agent, forkFrom, handOver, say, prompt, timeout: timeoutMs, base, branch, pr } = flags;
    checkPrompts({ say, prompt, timeoutMs });
    checkStart({ base, branch, pr });
    const isExternal = (flags.key ?? flags.externalId ?? flags.generation) !== undefined;
    if (given === undefined && !isExternal) throw usage("Give a name");
    const stateDir = resolveStateDir(context.flags.stateDir);
    const here = (await followProject(stateDir, realPath("."), context.note, true)).path;
    const conversations = readConversations(stateDir, context.warn);
    let project = here;
    let target: OpenTarget | undefined;
    if (given !== undefined && !isExternal && forkFrom === undefined) {
      target = await targetFor(conversations, given, flags);
      if (!target && !handOver) {
        project = meantProject(context, stateDir, { project, name: given }, prompt === undefined);
        if (project !== here) target = await findOpenTarget(conversations, given, project);
      }
    }
    if (target?.episode && await reopen(context, conversations, target, flags)) return;
    const name = target?.key?.name ?? given;
    project = target?.key?.project ?? project;
    const start = target?.tree ?? project;
    const cwd = project === here && (!target?.tree || isInside(realPath("."), start))
      ? realPath(".")
      : start;
    if (target?.merged && !handOver) context.note(startsAnew(target.merged));
    // A job that has had a workspace must not go on in the main checkout unasked.
    const isIsolated = wantsWorkspace(flags) || isExternal || (!!target?.merged && !handOver);

    const own = isIsolated ? await openRepository(context, cwd) : undefined;
    const identity = own && identityOf(own.repo, isExternal ? undefined : name, flags);
    const key = { project, name: name ?? identity!.workspaceName };
    const workspaces = own ??
      (needsWorkspaces(stateDir, key, forkFrom) ? await openRepository(context, cwd) : undefined);
    enterAll(context, workspaces ? [workspaces] : []);
    const job = identity && { identity, base, branch, pr };
    const request = {
      key,
      cwd,
      agent,
      forkFrom,
      handOver,
      say,
      prompt,
      timeoutMs,
      job,
      workspaces,
      args: context.trailing,
    };
    if (!flags.detach) {
      return await context.endLike(await openName(stateDir, request, context.note));
    }
    const started = await startName(stateDir, request, programOn(stateDir), context.note);
    context.result(started, () => [printable(startedLine(key.name, started))]);
  },
});

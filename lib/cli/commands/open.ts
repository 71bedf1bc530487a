import { quoted, usage } from "../../system/error.ts";
import { exists } from "../../system/files.ts";
import { commandLine } from "../../system/shell.ts";
import { printable } from "../../system/text.ts";
import { shortId } from "../../conversations/episodes/episode_id.ts";
import { qualified } from "../../conversations/job_name.ts";
import { namesakesOf } from "../../conversations/names/bind.ts";
import { type NameKey, namePath } from "../../conversations/names/records.ts";
import { commonDirOf } from "../../git/checkout.ts";
import { runInWindow, type Started } from "../../jobs/detach.ts";
import { runForReply } from "../../jobs/headless.ts";
import { openName, startName } from "../../jobs/open.ts";
import { resumeEpisode, resumeInWindow } from "../../jobs/resume.ts";
import { readStart, type Start, tellInstead } from "../../jobs/start.ts";
import type { Which } from "../../jobs/which_workspace.ts";
import { hasAnswered } from "../../watch/hosts/known.ts";
import { hostsOf } from "../../watch/hosts/list.ts";
import type { StartingPoint } from "../../workspaces/create/start.ts";
import { command, text, timeSpan } from "../command.ts";
import type { Context } from "../context.ts";
import { farJobOf } from "../hosts/far_job.ts";
import { callerOf, enterToResume } from "../job_args.ts";
import { agentFlag, episodeArg, nameArg } from "../parameters.ts";
import { programOn } from "../program.ts";
import { receiptOf } from "../receipt.ts";
import { tilde } from "../words.ts";
import { startFlags, whichFlags } from "../workspace_args.ts";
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
  const canAsk = mayAsk && context.hasTerminal;
  // A folder outside git is seldom a project of its own, but only where the user happens to be.
  const isOutside = !commonDirOf(key.project) && choices.length === 2;
  if (mayAsk && !canAsk && isOutside && commonDirOf(choices[1].project)) return choices[1].project;
  for (const { project, agent } of others.slice(0, 9)) {
    const way = exists(project)
      ? `. To reach that job, call it ${qualified(project, key.name)}`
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
      printable(`${i + 1}  ${i ? `Resume the job in ${tilde(project)}` : "Start a new job here"}`)
    ),
  );
  const answer = prompt("Which do you mean? (Enter for 1)");
  const choice = answer === null ? undefined : choices[Number(answer.trim() || 1) - 1];
  if (!choice) throw usage(`Give a number from 1 to ${choices.length}`);
  return choice.project;
}

/** Tells or goes to a job that runs, or resumes a conversation that has no name. Resolves to whether it did. */
async function reopen(
  context: Context,
  { conversations, only, isNameless }: Start,
  { detach, say }: Flags,
): Promise<boolean> {
  if (!only) return false;
  const { stateDir } = conversations;
  const { action, episode } = only;
  if (action === "tell") {
    context.enter("episodes");
    const told = await tellInstead(callerOf(context), episode, say!);
    context.result(told, () => [printable(receiptOf(told.episode?.job ?? episode.agent, told))]);
    return true;
  }
  if (action === "go") {
    const way = detach ? undefined : await goFromHere(context, conversations, episode);
    // Where cleat cannot take the user there, the refusal says who has the job.
    if (way && way.arrival.via !== "none") {
      context.enter("episodes");
      await arrive(context, episode, way);
      return true;
    }
    if (!isNameless) return false;
  }
  await enterToResume(context, [episode]);
  if (detach) {
    const started = await resumeInWindow(stateDir, episode, programOn(stateDir));
    context.result(started, () => [printable(startedLine(shortId(episode.id), started))]);
  } else {
    await context.endLike(await resumeEpisode(stateDir, episode, context.note));
  }
  return true;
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
    "The first `open` under a name starts an agent. A later one resumes that conversation in the folder where it began, or takes you to the agent if it is still running.\n\nArguments after -- go to the agent, and are used again until you give others. --base, --branch and --pr imply -w.",
  usage: ["<job> [flags] [-- ARGUMENTS FOR THE AGENT...]"],
  examples: [
    'cleat open fix-auth -w -d --say "Fix the token refresh"',
    "cleat open fix-auth",
    "cleat open docs --agent codex -- --model gpt-5",
    "cleat open fix-auth -d --agent codex --hand-over",
    'cleat open review --pr 42 --prompt "Review the change" --timeout 10m',
  ],
  args: [episodeArg],
  flags: {
    agent: {
      ...agentFlag,
      brief: "The agent for a new name (default: git config cleat.agent, or the first on PATH)",
    },
    workspace: { brief: "Give the job its own git worktree and branch", short: "w" },
    detach: {
      brief: "Start the agent in a new window or tab, and stay here",
      short: "d",
    },
    inWindow: { ...text("ID", "Run the launch that -d has prepared"), hidden: true },
    ...startFlags,
    forkFrom: {
      ...nameArg,
      placeholder: "NAME",
      brief: "Start from a copy of the conversation that has this name",
    },
    handOver: { brief: "Move the job to --agent, with a brief of the conversation so far" },
    say: text("TEXT", "The first prompt, or a message if the job is running"),
    prompt: text("TEXT", "Run this one prompt without the agent's interface, and exit"),
    timeout: timeSpan("With --prompt: end the agent after this long, and exit 124"),
    ...whichFlags,
  },
  trailing: true,
  collects: true,
  async run(context, flags, given) {
    if (flags.inWindow !== undefined) return await serveWindow(context, flags.inWindow);
    const far = farJobOf(context, given);
    if (far && (hasAnswered(far.stateDir, far.host) || hostsOf().includes(far.host))) {
      throw usage(
        `${quoted(given!)} means a job on ${far.host}, and \`open\` starts agents only here. ` +
          `To go there: ${commandLine("posix", ["cleat", "go", given!])}`,
      );
    }
    const caller = callerOf(context);
    const { stateDir } = caller;
    const isHeadless = flags.prompt !== undefined;
    const start = await readStart(
      caller,
      given,
      { ...flags, timeoutMs: flags.timeout, args: context.trailing },
      (key) => meantProject(context, stateDir, key, !isHeadless),
    );
    if (await reopen(context, start, flags)) return;
    const request = await start.request();
    if (flags.detach) {
      const started = await startName(stateDir, request, programOn(stateDir), context.note);
      context.result(started, () => [printable(startedLine(request.key.name, started))]);
    } else if (isHeadless && context.flags.json) {
      const { status, reply, episode } = await runForReply(caller, request);
      context.result({ reply, exitCode: status.code, episode }, () => []);
      await context.endLike(status);
    } else {
      await context.endLike(await openName(stateDir, request, context.note));
    }
  },
});

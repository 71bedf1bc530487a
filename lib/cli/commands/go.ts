import { type Conversations, readConversations } from "../../conversations/conversations.ts";
import { type ListedEpisode, publicEpisode } from "../../conversations/episodes/episode.ts";
import { shown } from "../../conversations/list.ts";
import { firstInLine, type GoResult, goTo } from "../../jobs/go.ts";
import { compareText, printable } from "../../system/text.ts";
import { hasCode } from "../../system/error.ts";
import { downLines, hostsOf, listHosts } from "../../watch/hosts/list.ts";
import { byNeed } from "../../watch/listing.ts";
import { command, flagWords } from "../command.ts";
import type { Context } from "../context.ts";
import { attach, canAttach, farRow } from "../hosts/actions.ts";
import type { FarJob } from "../hosts/far_job.ts";
import { forward } from "../hosts/forward.ts";
import { enterJobs } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";
import { programOn } from "../program.ts";

async function goFar(context: Context, far: FarJob): Promise<void> {
  if (context.hasTerminal && await canAttach(far)) {
    return await context.endLike(await attach(far));
  }
  if (!context.flags.json) context.print(`On ${far.host}:`);
  await forward(context, far, ["go", far.job, ...flagWords(context)]);
}

/** The far job that is first in line, unless one of this machine is. Each machine names its own first. */
async function firstIfFar(context: Context, here: Conversations): Promise<FarJob | undefined> {
  const views = await listHosts(here.stateDir, hostsOf());
  downLines(views).forEach(context.note);
  const line = views.flatMap(({ episodes, next }) =>
    episodes.filter(({ id }) => id === next?.id).map((row) => ({ ...row, seenAt: next?.seenAt }))
  );
  if (!line.length) return undefined;
  try {
    const own = firstInLine(here);
    line.unshift({ ...publicEpisode(own), seenAt: own.seenAt });
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
  }
  const [first] = line.sort((a, b) => compareText(a.seenAt ?? "", b.seenAt ?? "") || byNeed(a, b));
  return first.host ? farRow(here.stateDir, first) : undefined;
}

export function goFromHere(
  context: Context,
  conversations: Conversations,
  episode: ListedEpisode,
): Promise<GoResult> {
  const { hasTerminal, note } = context;
  const cleat = programOn(conversations.stateDir);
  return goTo(conversations, episode, { hasTerminal, cleat, note });
}

export async function arrive(
  context: Context,
  episode: ListedEpisode,
  { arrival, message, takeOver }: GoResult,
): Promise<void> {
  if (takeOver) return await context.endLike(await takeOver());
  context.result(
    { ...arrival, episode: shown(episode) },
    () => message ? [printable(message)] : [],
  );
}

export const go = command<object, [string?]>({
  brief: "Go to an agent's window, or to the next that needs you",
  details:
    "With no job, it takes you to the next agent that is waiting, or that has finished a turn which you have not seen. If the job's agent is no longer running, it resumes the conversation. In a terminal that cleat cannot steer, it says where the agent is.",
  examples: ["cleat go", "cleat go fix-auth"],
  args: [episodeArg],
  far: goFar,
  async run(context, _flags, which) {
    const stateDir = await enterJobs(context);
    const conversations = readConversations(stateDir, context.warn);
    const far = which === undefined && await firstIfFar(context, conversations);
    if (far) return await goFar(context, far);
    const episode = which === undefined
      ? firstInLine(conversations)
      : conversations.reachable(await conversations.find(which));
    await arrive(context, episode, await goFromHere(context, conversations, episode));
  },
});

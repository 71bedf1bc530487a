import { type Conversations, readConversations } from "../../conversations/conversations.ts";
import type { ListedEpisode } from "../../conversations/episodes/episode.ts";
import { shown } from "../../conversations/list.ts";
import { firstInLine, type GoResult, goTo } from "../../jobs/go.ts";
import { printable } from "../../system/text.ts";
import { command } from "../command.ts";
import type { Context } from "../context.ts";
import { enterJobs } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";
import { programOn } from "../program.ts";

export function goFromHere(
  context: Context,
  conversations: Conversations,
  episode: ListedEpisode,
): Promise<GoResult> {
  const hasTerminal = !context.flags.json && Deno.stdin.isTerminal() && Deno.stdout.isTerminal();
  const cleat = programOn(conversations.stateDir);
  return goTo(conversations, episode, { hasTerminal, cleat, note: context.note });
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
  brief: "Go to an agent's terminal, or resume it",
  details:
    "With no argument, to the next agent that waits for you or has a finished turn that is unseen. It\nfinds a tmux pane itself. For another terminal it runs the command in CLEAT_GO, or else says where\nthe agent is.",
  examples: ["cleat go", "cleat go fix-auth"],
  args: [episodeArg],
  async run(context, _flags, which) {
    const stateDir = await enterJobs(context);
    const conversations = readConversations(stateDir, context.warn);
    const episode = which === undefined
      ? firstInLine(conversations)
      : conversations.reachable(await conversations.find(which));
    await arrive(context, episode, await goFromHere(context, conversations, episode));
  },
});

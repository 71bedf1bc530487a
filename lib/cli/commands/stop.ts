import { readConversations } from "../../conversations/conversations.ts";
import { shortId } from "../../conversations/episodes/episode_id.ts";
import { readClosed } from "../../conversations/episodes/query.ts";
import { jobOf } from "../../conversations/job_name.ts";
import { shown } from "../../conversations/list.ts";
import { checkRecorded } from "../../conversations/lookup.ts";
import { stopEpisode, type Stopped } from "../../jobs/stop.ts";
import { unlessCorrupt } from "../../state/record.ts";
import { printable } from "../../system/text.ts";
import { command, required } from "../command.ts";
import { episodeArg } from "../parameters.ts";

const OUTCOMES: Record<Stopped, string> = {
  politely: "Stopped",
  firmly: "Killed, after it ignored the request to end:",
  dismissed: "It was not running, and is off the list of `cleat resume`:",
};

export const stop = command<object, [string]>({
  brief: "End an agent, or take a dead one off the list to resume",
  details:
    "It ends the agent and what that has started, background jobs included: with SIGTERM, and after 5\nseconds with SIGKILL. It signals only what is provably the agent's, and no server that others share.\n`cleat resume <episode>` still brings the conversation back.",
  examples: ["cleat stop fix-auth"],
  args: [required(episodeArg)],
  async run(context, _flags, which) {
    const stateDir = context.enter("episodes");
    const conversations = readConversations(stateDir, context.warn);
    const episode = conversations.reachable(checkRecorded(await conversations.find(which)));
    const stopped = await stopEpisode(conversations, episode);
    const { agent, id } = episode;
    const job = jobOf(episode);
    context.result(
      {
        stopped,
        episode: shown(unlessCorrupt(() => readClosed(stateDir, id), context.warn) ?? episode),
      },
      () => [
        printable(
          `${OUTCOMES[stopped]} ${agent}${job ? ` in ${job}` : ""} (id ${shortId(id)})`,
        ),
      ],
    );
  },
});

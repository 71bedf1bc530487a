import { printable } from "../../base/text.ts";
import { shortId } from "../../episodes/episode_id.ts";
import { readClosed } from "../../episodes/query.ts";
import { stopEpisode, type Stopped } from "../../workflows/control/stop.ts";
import { findRunning } from "../../workflows/history/lookup.ts";
import { shown } from "../../workflows/history/testimony.ts";
import { jobOf } from "../../workflows/watch/listing.ts";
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
    "It asks with SIGTERM, and kills after 5 seconds. It signals only a process that is provably the\nagent's, and no server that others share. `cleat resume <episode>` still brings the conversation back.",
  examples: ["cleat stop fix-auth"],
  args: [required(episodeArg)],
  async run(context, _flags, which) {
    const dir = context.enter("episodes");
    const episode = findRunning(dir, which, context.warn);
    const stopped = await stopEpisode(dir, episode);
    const { agent, id } = episode;
    const job = jobOf(episode);
    context.result(
      { stopped, episode: shown(readClosed(dir, id) ?? episode) },
      () => [
        printable(
          `${OUTCOMES[stopped]} ${agent}${job ? ` in ${job}` : ""} (id ${shortId(id)})`,
        ),
      ],
    );
  },
});

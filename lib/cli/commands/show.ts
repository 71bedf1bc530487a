import { findEpisode } from "../../workflows/history/lookup.ts";
import { shownAlone } from "../../workflows/history/testimony.ts";
import { command, required } from "../command.ts";
import { episodeArg } from "../parameters.ts";
import { fieldLines } from "../table.ts";

export const show = command<object, [string]>({
  brief: "Show one episode in full",
  examples: ["cleat show fix-auth", "cleat show 0mxl4k2p9"],
  args: [required(episodeArg)],
  run(context, _flags, which) {
    const dir = context.enter("episodes");
    const record = findEpisode(dir, which, context.warn);
    const episode = shownAlone(dir, record);
    context.result(episode, () => fieldLines(episode));
  },
});

import { directoryIfAny } from "../../base/path.ts";
import { findEpisode } from "../../workflows/history/lookup.ts";
import { shownAlone } from "../../workflows/history/testimony.ts";
import { followProject } from "../../workflows/launch/project.ts";
import { command, required } from "../command.ts";
import { episodeArg } from "../parameters.ts";
import { fieldLines } from "../table.ts";

export const show = command<object, [string]>({
  brief: "Show one episode in full",
  examples: ["cleat show fix-auth", "cleat show 0mxl4k2p9"],
  args: [required(episodeArg)],
  async run(context, _flags, which) {
    const dir = context.enter("episodes");
    if (directoryIfAny()) await followProject(dir, ".", context.note);
    const record = findEpisode(dir, which, context.warn);
    const episode = shownAlone(dir, record);
    context.result(episode, () => fieldLines(episode));
  },
});

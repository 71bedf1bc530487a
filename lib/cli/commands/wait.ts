import { AWAITABLE, complaintAbout, waitFor } from "../../watch/wait.ts";
import { choices, command, required, timeSpan } from "../command.ts";
import { openTable } from "../episode_columns.ts";
import { enterJobs } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";

export const wait = command<{ until?: string[]; any: boolean; timeout?: number }, string[]>({
  brief: "Wait until agents no longer work",
  details:
    "Fails with `timeout`, with `lost` for an agent that died, and with `closed` for one that ended\nwithout reaching --until. After a turn or a run that failed it prints the table and exits 1, unless\n--until has `failed`.",
  examples: ["cleat wait fix-auth review --timeout 10m", "cleat wait fix-auth --until idle,closed"],
  args: [required(episodeArg)],
  variadic: true,
  flags: {
    until: choices(AWAITABLE, "Wait for one of these states"),
    any: { brief: "One of them is enough" },
    timeout: timeSpan("Give up after this long, such as 10m"),
  },
  async run(context, { until, any, timeout: timeoutMs }, ...which) {
    const episodes = await waitFor(
      await enterJobs(context),
      which,
      { until, any, timeoutMs },
      context.warn,
    );
    context.result(episodes, () => openTable(episodes));
    const complaints = episodes.flatMap((episode) => complaintAbout(episode, until) ?? []);
    complaints.forEach(context.note);
    if (complaints.length) context.process.exitCode = 1;
  },
});

import * as z from "zod/mini";
import type { Episode } from "../../conversations/episodes/episode.ts";
import { Failure } from "../../system/error.ts";
import { after, LONGEST_TIMER_MS } from "../../system/time.ts";
import { answerLimitMs } from "../../watch/hosts/call.ts";
import { episodeSchema } from "../../watch/hosts/protocol.ts";
import { AWAITABLE, complaintAbout, waitFor, type WaitOptions } from "../../watch/wait.ts";
import { choices, command, flagWords, required, timeSpan } from "../command.ts";
import type { Context } from "../context.ts";
import { openTable } from "../episode_columns.ts";
import { farJobOf } from "../hosts/far_job.ts";
import { askJson } from "../hosts/forward.ts";
import { enterJobs } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";

/** Each machine waits for its own jobs. */
async function waitAnywhere(
  context: Context,
  which: string[],
  options: WaitOptions,
): Promise<Episode[]> {
  const stateDir = await enterJobs(context);
  const here = (jobs: string[]) => waitFor(stateDir, jobs, options, context.warn);
  const farJobs = which.map((job) => farJobOf(context, job));
  if (!farJobs.some(Boolean)) return await here(which);
  const words = ["wait", ...flagWords(context).filter((word) => word !== "--json")];
  const waits = farJobs.map((far, i) =>
    far ? askJson(far, words, () => z.array(episodeSchema())) : here([which[i]])
  );
  const done = options.any ? Promise.race(waits) : Promise.all(waits).then((all) => all.flat());
  // The far cleat keeps the time, but a connection that has stalled would not pass that on.
  const limitMs = (options.timeoutMs ?? Infinity) + answerLimitMs();
  const episodes = await (limitMs > LONGEST_TIMER_MS ? done : Promise.race([done, after(limitMs)]));
  if (episodes === "late") {
    throw new Failure("timeout", `Gave up waiting for ${which.join(" and ")}`, { retryable: true });
  }
  return [...new Map(episodes.map((e) => [`${e.host}:${e.id}`, e])).values()];
}

export const wait = command<{ until?: string[]; any: boolean; timeout?: number }, string[]>({
  brief: "Wait until agents have finished or need you",
  details:
    "It prints the jobs as they then are. It exits 1 if a turn has failed, if an agent has died or has ended without reaching --until, or if the time is up. An outcome that --until names is no failure.",
  examples: ["cleat wait fix-auth review --timeout 10m", "cleat wait fix-auth --until idle,closed"],
  args: [required(episodeArg)],
  variadic: true,
  flags: {
    until: choices(AWAITABLE, `Wait for one of these states: ${AWAITABLE.join(", ")}`),
    any: { brief: "Return as soon as one of the jobs is there" },
    timeout: timeSpan("Give up after this long, such as 10m"),
  },
  async run(context, { until, any, timeout: timeoutMs }, ...which) {
    const episodes = await waitAnywhere(context, which, { until, any, timeoutMs });
    context.result(episodes, () => openTable(episodes));
    const complaints = episodes.flatMap((episode) => complaintAbout(episode, until) ?? []);
    complaints.forEach(context.note);
    if (complaints.length) context.process.exitCode = 1;
  },
});

import { shortId } from "../../conversations/episodes/episode_id.ts";
import { stopJob, type Stopped, type StoppedJob } from "../../jobs/stop.ts";
import { asFailure, quoted, usage } from "../../system/error.ts";
import { printable } from "../../system/text.ts";
import { command, required } from "../command.ts";
import { callerOf } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";
import { stopFar } from "../hosts/actions.ts";
import { farJobOf } from "../hosts/far_job.ts";

const OUTCOMES: Record<Stopped, string> = {
  politely: "Stopped",
  firmly: "Killed, after it ignored the request to end:",
  dismissed: "It was not running, and is off the list of `cleat resume`:",
};

function lineOf({ stopped, episode: { agent, job, id } }: StoppedJob): string {
  return printable(`${OUTCOMES[stopped]} ${agent}${job ? ` in ${job}` : ""} (id ${shortId(id)})`);
}

export const stop = command<object, string[]>({
  brief: "End agents, or take dead ones off the list to resume",
  details:
    "It ends the agent and what that has started, background jobs included: with SIGTERM, and after 5\nseconds with SIGKILL. It signals only what is provably the agent's, and no server that others share.\n`cleat resume <job>` still brings the conversation back. If one job fails, it goes on with the others.",
  examples: ["cleat stop fix-auth", "cleat stop fix-auth docs"],
  args: [required(episodeArg)],
  variadic: true,
  async run(context, _flags, ...jobs) {
    context.enter("episodes");
    const caller = callerOf(context);
    const stopOne = (job: string) => {
      const far = farJobOf(context, job);
      return far ? stopFar(far) : stopJob(caller, job);
    };
    if (!jobs.length) throw usage("Give the job to stop, as `cleat ls` shows it");
    if (jobs.length === 1) {
      const data = await stopOne(jobs[0]);
      return context.result(data, () => [lineOf(data)]);
    }
    const results: object[] = [];
    const lines: string[] = [];
    for (const job of new Set(jobs)) {
      try {
        const data = await stopOne(job);
        results.push({ job, ...data });
        lines.push(lineOf(data));
      } catch (error) {
        const { code, message, retryable } = asFailure(error);
        results.push({ job, error: { code, message, retryable } });
        if (!context.flags.json) context.note(`Did not stop ${quoted(job)}: ${message}`);
        context.process.exitCode = 1;
      }
    }
    context.result(results, () => lines);
  },
});

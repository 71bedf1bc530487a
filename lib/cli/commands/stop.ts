import { shortId } from "../../conversations/episodes/episode_id.ts";
import { stopJob, type StoppedJob } from "../../jobs/stop.ts";
import { asFailure, quoted, usage } from "../../system/error.ts";
import { printable } from "../../system/text.ts";
import { command, required } from "../command.ts";
import { callerOf } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";
import { stopFar } from "../hosts/actions.ts";
import { farJobOf } from "../hosts/far_job.ts";

function lineOf({ stopped, episode: { agent, job, id } }: StoppedJob): string {
  const who = `${agent}${job ? ` in ${job}` : ""} (id ${shortId(id)})`;
  return printable(
    {
      politely: `Stopped ${who}`,
      firmly: `Killed ${who}, which ignored the request to end`,
      dismissed: `${who} was not running. \`cleat resume --all\` will leave it out`,
    }[stopped],
  );
}

export const stop = command<object, string[]>({
  brief: "End a job's agent",
  details:
    "It ends the agent and everything that the agent has started, including background jobs. Whatever ignores SIGTERM is killed after 5 seconds. Shared servers such as tmux go on.\n\nThe conversation and the workspace stay, and `cleat resume <job>` brings the agent back. If the agent is already dead, `stop` takes it off the list that `cleat resume` offers.",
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

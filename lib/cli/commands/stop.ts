import { readConversations } from "../../conversations/conversations.ts";
import { isLive } from "../../conversations/episodes/episode.ts";
import { shortId } from "../../conversations/episodes/episode_id.ts";
import { readClosed } from "../../conversations/episodes/query.ts";
import { jobOf } from "../../conversations/job_name.ts";
import { shown } from "../../conversations/list.ts";
import { checkRecorded } from "../../conversations/lookup.ts";
import { stopEpisode, type Stopped } from "../../jobs/stop.ts";
import { unlessCorrupt } from "../../state/record.ts";
import { asFailure, quoted, usage } from "../../system/error.ts";
import { printable } from "../../system/text.ts";
import { command, required } from "../command.ts";
import type { Context } from "../context.ts";
import { enterJobs } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";

const OUTCOMES: Record<Stopped, string> = {
  politely: "Stopped",
  firmly: "Killed, after it ignored the request to end:",
  dismissed: "It was not running, and is off the list of `cleat resume`:",
};

interface Outcome {
  data: { stopped: Stopped; episode: ReturnType<typeof shown> };
  line: string;
}

async function stopJob(stateDir: string, which: string, { warn, note }: Context): Promise<Outcome> {
  const conversations = readConversations(stateDir, warn);
  const episode = conversations.reachable(checkRecorded(await conversations.find(which)));
  const stopped = await stopEpisode(conversations, episode);
  const { agent, id } = episode;
  for (const other of conversations.open) {
    if (!other.handedTo || !isLive(other) || other.id === id || other.cwd !== episode.cwd) continue;
    note(
      `${other.agent}, which handed a job over there, still runs. To end it: cleat stop ${
        shortId(other.id)
      }`,
    );
  }
  const job = jobOf(episode);
  const closed = unlessCorrupt(() => readClosed(stateDir, id), warn);
  return {
    data: { stopped, episode: shown(closed ?? episode) },
    line: printable(`${OUTCOMES[stopped]} ${agent}${job ? ` in ${job}` : ""} (id ${shortId(id)})`),
  };
}

export const stop = command<object, string[]>({
  brief: "End agents, or take dead ones off the list to resume",
  details:
    "It ends the agent and what that has started, background jobs included: with SIGTERM, and after 5\nseconds with SIGKILL. It signals only what is provably the agent's, and no server that others share.\n`cleat resume <job>` still brings the conversation back. If one job fails, it goes on with the others.",
  examples: ["cleat stop fix-auth", "cleat stop fix-auth docs"],
  args: [required(episodeArg)],
  variadic: true,
  async run(context, _flags, ...jobs) {
    const stateDir = await enterJobs(context);
    if (!jobs.length) throw usage("Give the job to stop, as `cleat ls` shows it");
    if (jobs.length === 1) {
      const { data, line } = await stopJob(stateDir, jobs[0], context);
      return context.result(data, () => [line]);
    }
    const results: object[] = [];
    const lines: string[] = [];
    for (const job of new Set(jobs)) {
      try {
        const { data, line } = await stopJob(stateDir, job, context);
        results.push({ job, ...data });
        lines.push(line);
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

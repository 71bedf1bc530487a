import { readConversations } from "../../conversations/conversations.ts";
import { type Episode, isLive } from "../../conversations/episodes/episode.ts";
import { shortId } from "../../conversations/episodes/episode_id.ts";
import { markSeen } from "../../conversations/episodes/seen.ts";
import { lastReply, shown } from "../../conversations/list.ts";
import { markdownOf, turnOf } from "../../conversations/markdown.ts";
import { noTranscript, transcriptOf } from "../../conversations/transcripts.ts";
import { writeAll } from "../../system/files.ts";
import { endingOf } from "../../watch/ending.ts";
import { statusOf, whatOf } from "../../watch/listing.ts";
import { wrap } from "../cells.ts";
import { command, required } from "../command.ts";
import { enterJobs } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";
import { fieldLines, screen } from "../table.ts";
import { age, tilde } from "../words.ts";
import { forward } from "../hosts/forward.ts";

function stateOf(episode: Episode): string {
  const time = age(episode.since ?? episode.lastSeenAt);
  if (!isLive(episode)) return `${endingOf(episode)}, ${time} ago`;
  const detail = whatOf({ ...episode, summary: null });
  return `${statusOf(episode)} for ${time}${detail ? `: ${detail}` : ""}`;
}

function render(episode: Episode, reply: string | undefined): string[] {
  const { id, cwd, transcript, providerSession } = episode;
  const fields = fieldLines({
    job: episode.job,
    title: episode.summary,
    agent: episode.agent,
    state: stateOf(episode),
    "exit status": episode.exitCode,
    started: `${age(episode.startedAt)} ago`,
    directory: cwd && tilde(cwd),
    branch: episode.branch,
    pid: isLive(episode) ? episode.pid : null,
    // A conversation that only its client has stored has no id of cleat's.
    id: id === providerSession ? null : shortId(id),
    "agent's id": providerSession,
    transcript: transcript && tilde(transcript),
  });
  if (!reply) return fields;
  return [...fields, "", "Last reply:", ...wrap(reply.replaceAll("\t", "  "), screen().columns)];
}

export const show = command<{ transcript: boolean }, [string]>({
  brief: "Show a conversation's state and last reply, or its transcript",
  examples: ["cleat show fix-auth", "cleat show fix-auth --transcript"],
  args: [required(episodeArg)],
  flags: { transcript: { brief: "Print the conversation, as Markdown" } },
  far(context, job, words) {
    if (!context.flags.json && !words.includes("--transcript")) context.print(`On ${job.host}:`);
    return forward(context, job, ["show", ...words]);
  },
  async run(context, flags, which) {
    const stateDir = await enterJobs(context);
    const found = await readConversations(stateDir, context.warn).find(which);
    const episode = shown(found);
    if (!flags.transcript) {
      // The JSON has no reply, and a script that polls it must not clear what the user has yet to read.
      if (!context.flags.json) markSeen(stateDir, found, context.warn);
      return context.result(episode, () => render(episode, lastReply(found)));
    }
    const { agent, providerSession: id } = episode;
    const transcript = id && await transcriptOf(stateDir, agent, id, context.warn);
    if (!transcript) throw noTranscript(agent, id);
    markSeen(stateDir, found, context.warn);
    if (context.flags.json) {
      const turns = Iterator.from(transcript.entries()).flatMap(turnOf).toArray();
      return context.result({ ...episode, turns }, () => []);
    }
    for (const piece of markdownOf(agent, transcript)) writeAll(Deno.stdout, piece);
  },
});

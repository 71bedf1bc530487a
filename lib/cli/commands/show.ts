import { readConversations } from "../../conversations/conversations.ts";
import { shown } from "../../conversations/list.ts";
import { markdownOf, turnOf } from "../../conversations/markdown.ts";
import { noTranscript, transcriptOf } from "../../conversations/transcripts.ts";
import { followProject } from "../../jobs/project.ts";
import { writeAll } from "../../system/files.ts";
import { directoryIfAny } from "../../system/path.ts";
import { command, required } from "../command.ts";
import { episodeArg } from "../parameters.ts";
import { fieldLines } from "../table.ts";

export const show = command<{ transcript: boolean }, [string]>({
  brief: "Show all that is known of a conversation, or its transcript",
  examples: ["cleat show fix-auth", "cleat show 0mxl4k2p9 --transcript"],
  args: [required(episodeArg)],
  flags: { transcript: { brief: "Print the conversation, as Markdown" } },
  async run(context, flags, which) {
    const stateDir = context.enter("episodes");
    if (directoryIfAny()) await followProject(stateDir, ".", context.note);
    const episode = shown(await readConversations(stateDir, context.warn).find(which));
    if (!flags.transcript) return context.result(episode, () => fieldLines(episode));
    const { agent, providerSession: id } = episode;
    const transcript = id && await transcriptOf(stateDir, agent, id, context.warn);
    if (!transcript) throw noTranscript(agent, id);
    if (context.flags.json) {
      const turns = Iterator.from(transcript.entries()).flatMap(turnOf).toArray();
      return context.result({ ...episode, turns }, () => []);
    }
    for (const piece of markdownOf(agent, transcript)) writeAll(Deno.stdout, piece);
  },
});

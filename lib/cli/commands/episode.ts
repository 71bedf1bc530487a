import { readConversations } from "../../conversations/conversations.ts";
import type { EpisodeRecord } from "../../conversations/episodes/episode.ts";
import { shown, withName } from "../../conversations/list.ts";
import { checkRecorded } from "../../conversations/lookup.ts";
import { startOrEnd } from "../../hook/by_hand.ts";
import { relink as relinkEpisode } from "../../jobs/relink.ts";
import { usage } from "../../system/error.ts";
import { command, group, required } from "../command.ts";
import type { Context } from "../context.ts";
import { enterJobs } from "../job_args.ts";
import { agentFlag, episodeArg, sessionFlag } from "../parameters.ts";

interface Flags {
  agent?: string;
  providerSession?: string;
}

const flags = { agent: agentFlag, providerSession: sessionFlag };

async function send(context: Context, eventName: "start" | "end", given: Flags): Promise<void> {
  const stateDir = context.enter("episodes");
  print(context, stateDir, await startOrEnd(stateDir, eventName, given, context.warn));
}

function print(context: Context, stateDir: string, episode: EpisodeRecord | undefined): void {
  context.result(
    episode ? shown(withName(stateDir, episode, context.warn)) : null,
    () => [episode?.id ?? "No such episode is open."],
  );
}

const start = command<Flags>({
  brief: "Open an episode, and print its id",
  details:
    "An episode is one row of `cleat ls`. With no flags, it stands for work that you do yourself.",
  examples: ["cleat episode start", "cleat episode start --agent builder --provider-session job-7"],
  flags,
  run: (context, given) => send(context, "start", given),
});

const end = command<Flags, [string?]>({
  brief: "Close an episode",
  details:
    "It changes only the record: `cleat stop` ends an agent. With no job and no flags, it closes the episode for your own work. Closing one that is not open does nothing.",
  examples: [
    "cleat episode end fix-auth",
    "cleat episode end --agent builder --provider-session job-7",
  ],
  flags,
  args: [episodeArg],
  async run(context, given, which) {
    if (which === undefined) return await send(context, "end", given);
    if (given.agent ?? given.providerSession) {
      throw usage("Give a job or --agent and --provider-session, not both");
    }
    const stateDir = await enterJobs(context);
    const found = await readConversations(stateDir, context.warn).find(which);
    const { agent, providerSession, state } = checkRecorded(found);
    const meant = { agent, providerSession: providerSession ?? "" };
    print(
      context,
      stateDir,
      state === "closed" ? undefined : await startOrEnd(stateDir, "end", meant, context.warn),
    );
  },
});

const relink = command<{ providerSession: string }, [string]>({
  brief: "Tell cleat that an agent has changed a conversation's id",
  details: "The conversation keeps its row, its name and the record of what it was told.",
  examples: ["cleat episode relink fix-auth --provider-session 8d35b725"],
  args: [required(episodeArg)],
  flags: { providerSession: required(sessionFlag) },
  async run(context, { providerSession }, which) {
    const stateDir = await enterJobs(context);
    const found = checkRecorded(await readConversations(stateDir, context.warn).find(which));
    print(context, stateDir, await relinkEpisode(stateDir, found, providerSession));
  },
});

export const episode = group({
  brief: "Add a row to `cleat ls`, close one, or give it another id",
  sections: { COMMANDS: { start, end, relink } },
  examples: ["cleat episode start"],
});

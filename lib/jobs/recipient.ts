// The two ends of a message: whether an agent can take one, how to wake it, and who sends it.
import type { Adapter, Inbound } from "../agents/adapter.ts";
import { adapterOf } from "../agents/all.ts";
import { configDirOf, readConfig } from "../agents/config_file.ts";
import { protocolOf } from "../agents/hooks.ts";
import type { Conversations } from "../conversations/conversations.ts";
import { isLive, type ListedEpisode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { jobOf } from "../conversations/job_name.ts";
import type { LaunchRecord } from "../conversations/launches/launch_record.ts";
import { hasBell, ringBell } from "../conversations/messages/bell.ts";
import { envWith, homeOnRecord } from "../conversations/transcripts.ts";
import { skipProblem } from "../state/record.ts";
import { Failure } from "../system/error.ts";
import { resolve } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import { lineageOf } from "../system/processes.ts";
import { commandLine } from "../system/shell.ts";

export function labelOf(episode: ListedEpisode): string {
  return episode.name ? jobOf(episode) ?? episode.name : shortId(episode.id);
}

/** The launch that a row stands for, while its agent has sent no event. */
export function silentLaunchOf(
  { launches }: Conversations,
  episode: ListedEpisode,
): LaunchRecord | undefined {
  // An episode that an event has opened has a mailbox.
  const isRow = episode.isStandIn || episode.mailbox === null;
  return launches.find(({ childPid, episodeId }) =>
    isRow && childPid === episode.pid && (episode.isStandIn || episodeId === episode.id)
  );
}

function homeOf(
  stateDir: string,
  adapter: Adapter,
  { providerSession }: ListedEpisode,
): ReturnType<typeof homeOnRecord> {
  return homeOnRecord(stateDir, adapter, providerSession ?? "", skipProblem);
}

/** `undefined` if the user's config has no entry of cleat's. The agent may have its hooks from elsewhere. */
function isWired({ wiring }: Adapter, configDir: string): boolean | undefined {
  const path = resolve(configDir, wiring.userFile);
  const entries = wiring.readWiring({ path, text: readConfig(path), isShared: false }, []);
  return entries.length ? entries.some(({ options }) => options.messages) : undefined;
}

/** Throws unless the agent can take a message. Returns a setting of its client that holds messages back. */
export function checkRecipient(
  conversations: Conversations,
  episode: ListedEpisode,
): Inbound | undefined {
  const { agent, launchDir, cwd } = episode;
  const [label, adapter] = [labelOf(episode), adapterOf(agent)];
  if (!isLive(episode)) {
    const cause = episode.state === "lost" ? "has died" : "is not running";
    throw new Failure("not_running", `${label} ${cause}`, {
      fix: `Bring it back with \`${commandLine("posix", ["cleat", "resume", label, "-d"])}\``,
    });
  }
  const configDir = adapter &&
    configDirOf(adapter, envWith(homeOf(conversations.stateDir, adapter, episode)));
  const wired = adapter && isWired(adapter, configDir!);
  const listens = silentLaunchOf(conversations, episode) ? wired : episode.takesMessages;
  if (!listens || wired === false) {
    const [cause, fix] = wired
      ? ["it started before `cleat install --messages`", "Start it again"]
      : adapter
      ? [
        `${adapter.label} is not wired for them`,
        `Run \`cleat install ${agent} --messages\`, and start it again`,
      ]
      : ["its hooks do not ask for them", "Add --messages to its calls of `cleat hook`"];
    throw new Failure("no_messages", `${label} takes no messages: ${cause}`, { fix });
  }
  const inbound = adapter?.inbound?.(configDir!, launchDir ?? cwd ?? configDir!);
  if (!inbound?.refuses) return inbound;
  throw new Failure("no_messages", `${label} takes no messages: ${inbound.reason}`);
}

/** Wakes an idle agent if `isMyTurn`, or resolves to why that cannot be done. */
export async function wake(
  stateDir: string,
  episode: ListedEpisode,
  address: string,
  isMyTurn: () => Promise<boolean>,
): Promise<string | undefined> {
  const { agent, providerSession, transcript } = episode;
  const adapter = adapterOf(agent);
  if (hasBell(stateDir, address)) {
    if (await isMyTurn()) ringBell(stateDir, address);
    return undefined;
  }
  if (!adapter?.wake) return `${adapter?.label ?? agent} cannot be woken`;
  const home = homeOf(stateDir, adapter, episode);
  const env = { ...Deno.env.toObject(), ...home && { [home.variable]: home.value } };
  return await adapter.wake({ providerSession: providerSession!, transcript, env, isMyTurn });
}

/** The agent that runs this command: the nearest one above it, or else one whose variables it has. */
export function callingAgent({ open, system }: Conversations): ListedEpisode | undefined {
  const live = open.filter((episode) => isLive(episode) && !episode.isElsewhere);
  const hasMarks = (episode: ListedEpisode) =>
    Object.entries(protocolOf(episode.agent).commandVariables?.(episode) ?? {})
      .some(([name, value]) => value !== null && processEnv(name) === String(value));
  const table = system.processes();
  for (const pid of table ? lineageOf(table, Deno.pid) : []) {
    const here = live.filter((episode) => episode.pid === pid);
    if (here.length) {
      return here.find(hasMarks) ?? here.find(({ state }) => state === "working") ?? here[0];
    }
  }
  return live.find(hasMarks);
}

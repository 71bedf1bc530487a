import { adapterOf } from "../agents/all.ts";
import { isShared } from "../agents/programs.ts";
import type { Conversations } from "../conversations/conversations.ts";
import { closeFinished, markStopping } from "../conversations/episodes/amend.ts";
import { type Episode, isLive, type ListedEpisode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { readClosed } from "../conversations/episodes/query.ts";
import {
  conversationOf,
  dropUnstarted,
  listLaunches,
  livenessOfLaunch,
} from "../conversations/launches/launch_record.ts";
import { shown } from "../conversations/list.ts";
import { checkRecorded } from "../conversations/lookup.ts";
import { addressOf, Mailbox } from "../conversations/messages/mailbox.ts";
import { describeUnread } from "../conversations/messages/unread.ts";
import { ifIntact, unlessCorrupt } from "../state/record.ts";
import { Failure, quoted } from "../system/error.ts";
import { livenessOf, lookAtSystem } from "../system/liveness.ts";
import { terminalOf } from "../system/process_details.ts";
import { outputOf } from "../system/processes.ts";
import { someOf } from "../system/text.ts";
import { sleep } from "../system/time.ts";
import { type Caller, conversationsFor } from "./caller.ts";
import { endAgent, type RunningAgent } from "./end_agent.ts";
import { labelOf } from "./recipient.ts";

const POLITE_MS = 5000;
const LAUNCHER_MS = 5000;
const CHECK_MS = 50;
/** Output, not keys: the main screen and the cursor come back, and mouse, focus and key reports end. */
const PLAIN_SCREEN = "\x1b[<u\x1b[?1000;1002;1003;1004;1006;1049l\x1b[?25h";

/** `dismissed`: it was not running, and `resume` no longer offers it. */
export type Stopped = "politely" | "firmly" | "dismissed";

/** What `stop` has done. */
export interface StoppedJob {
  /** How the agent ended. */
  stopped: Stopped;
  /** Its episode, as that is now. */
  episode: Episode;
}

function refusal({ id }: ListedEpisode, cause: string): Failure {
  return new Failure("cannot_stop", `Cannot stop ${shortId(id)}: ${cause}`, {
    fix: `End it where it runs, or close only its record with \`cleat episode end ${shortId(id)}\``,
  });
}

/** The episode's process, if that is beyond doubt the agent's, and no one else's. */
function provenAgent(
  episode: ListedEpisode,
  others: ListedEpisode[],
  { system, launches }: Conversations,
): RunningAgent {
  const { pid, agent, providerSession } = episode;
  if (episode.isElsewhere) {
    throw refusal(episode, "it runs in another container or on another machine");
  }
  if (pid === null) throw refusal(episode, "cleat knows no process for it");
  const table = system.processes();
  if (!table) throw refusal(episode, "the list of processes cannot be read (see `cleat doctor`)");
  const process = table.get(pid);
  // The list gives a pid the benefit of the doubt for its program's name. A signal must not.
  const isSame = process &&
    livenessOf(episode, agent, { ...system, commandOf: () => "" }) === "alive";
  const isLaunched = launches.some((launch) =>
    launch.childPid === pid && launch.launcherPid === process?.parent
  );
  if (
    !isSame || pid === 1 || (adapterOf(agent) && !isLaunched && !process.command.includes(agent))
  ) {
    throw refusal(episode, `nothing proves that pid ${pid} is ${agent}`);
  }
  if (isShared(process)) throw refusal(episode, `pid ${pid} is a server that others share`);
  const sharers = others.filter((other) => other.pid === pid);
  if (!sharers.length) return { agent, providerSession, root: process, table };
  throw refusal(
    episode,
    `pid ${pid} also runs ${someOf(sharers.map(({ id }) => `the conversation ${shortId(id)}`))}`,
  );
}

async function end(
  conversations: Conversations,
  episode: ListedEpisode,
): Promise<Stopped> {
  const { stateDir, open, onProblem } = conversations;
  const others = open.filter((other) => other.id !== episode.id && isLive(other));
  const running = provenAgent(episode, others, conversations);
  const { pid } = running.root;
  const tty = terminalOf(pid);
  const restoreScreen = () =>
    tty && outputOf(["sh", "-c", 'printf %s "$1" >"$0"', tty, PLAIN_SCREEN]);
  const { leavesScreen } = adapterOf(episode.agent)?.launch ?? {};
  await markStopping(stateDir, episode);
  // Afterwards this would wipe out the prompt that the shell has printed on the agent's screen.
  if (leavesScreen) restoreScreen();
  const { killed = [], left = [pid] } = await endAgent(stateDir, running, others, POLITE_MS) ?? {};
  if (left.includes(pid)) throw refusal(episode, `no signal has ended pid ${pid}`);
  if (left.length) {
    const pids = someOf(left.map((each) => `pid ${each}`));
    onProblem(new Failure("cannot_stop", `No signal has ended ${pids}, which the agent started`));
  }
  if (killed.includes(pid) && !leavesScreen) restoreScreen();
  return killed.includes(pid) ? "firmly" : "politely";
}

/** The `open` that started the agent holds its name a moment longer, and would refuse the next one. */
async function launcherLeaves(stateDir: string, { providerSession }: ListedEpisode): Promise<void> {
  const isHeld = () =>
    listLaunches(stateDir).some((launch) =>
      conversationOf(launch) === providerSession &&
      // A launcher that was killed has left its record for good.
      livenessOfLaunch({ ...launch, childPid: null }, lookAtSystem()) !== "gone"
    );
  for (const until = performance.now() + LAUNCHER_MS; performance.now() < until && isHeld();) {
    await sleep(CHECK_MS);
  }
}

/** Ends an episode's agent, and leaves the conversation off the list of those to resume. */
export async function stopEpisode(
  conversations: Conversations,
  episode: ListedEpisode,
): Promise<Stopped> {
  const { stateDir } = conversations;
  const mailbox = new Mailbox(stateDir, addressOf(episode));
  const unread = ifIntact(() => mailbox.waiting) ?? [];
  const how = isLive(episode) ? await end(conversations, episode) : "dismissed";
  await mailbox.empty();
  // A hand-over has passed them on.
  if (unread.length && !episode.handedTo) {
    const texts = someOf(unread.map(({ text }) => quoted(text)));
    const message = `${describeUnread(unread.length, labelOf(episode))}: ${texts}`;
    conversations.onProblem(new Failure("closed", message));
  }
  await closeFinished(stateDir, episode, "stopped");
  if (how !== "dismissed") await launcherLeaves(stateDir, episode);
  dropUnstarted(stateDir, ({ episodeId }) => episodeId === episode.id);
  return how;
}

export async function stopJob(caller: Caller, which: string): Promise<StoppedJob> {
  const { stateDir, note, warn } = caller;
  const conversations = await conversationsFor(caller);
  const episode = conversations.reachable(checkRecorded(await conversations.find(which)));
  const stopped = await stopEpisode(conversations, episode);
  const { id } = episode;
  for (const other of conversations.open) {
    if (!other.handedTo || !isLive(other) || other.id === id || other.cwd !== episode.cwd) continue;
    note(
      `${other.agent}, which had this job before its hand-over, still runs. To end it: cleat stop ${
        shortId(other.id)
      }`,
    );
  }
  const closed = unlessCorrupt(() => readClosed(stateDir, id), warn);
  return { stopped, episode: shown({ ...closed ?? episode, name: closed?.name ?? episode.name }) };
}

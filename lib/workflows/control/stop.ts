import { isShared } from "../../agents/programs.ts";
import { adapterOf } from "../../agents/registry.ts";
import { Failure, messageOf, tolerate } from "../../base/error.ts";
import { fateOf, lookAtSystem } from "../../base/fate.ts";
import { terminalOf } from "../../base/process_details.ts";
import {
  outputOf,
  type ProcessTable,
  readProcessTable,
  type RunningProcess,
} from "../../base/processes.ts";
import { someOf } from "../../base/text.ts";
import { sleep } from "../../base/time.ts";
import { closeFinished, markStopping } from "../../episodes/amend.ts";
import { isLive, type Reading } from "../../episodes/episode.ts";
import { shortId } from "../../episodes/episode_id.ts";
import { conversationOf, fateOfLaunch, listTickets } from "../../names/ticket.ts";
import { openEpisodes } from "../history/lookup.ts";

const POLITE_MS = 5000;
const FIRM_MS = 5000;
const CHECK_MS = 50;
/** Output, not keys: the main screen and the cursor come back, and mouse, focus and key reports end. */
const PLAIN_SCREEN = "\x1b[<u\x1b[?1000;1002;1003;1004;1006;1049l\x1b[?25h";

/** `dismissed`: it was not running, and `resume` no longer offers it. */
export type Stopped = "politely" | "firmly" | "dismissed";

function refusal({ id }: Reading, cause: string): Failure {
  return new Failure("cannot_stop", `Cannot stop ${shortId(id)}: ${cause}`, {
    fix: `End it where it runs, or close only its record with \`cleat episode end ${shortId(id)}\``,
  });
}

/** The episode's process, if that is beyond doubt the agent's, and no one else's. */
function provenProcess(dir: string, episode: Reading): RunningProcess {
  const { pid, agent } = episode;
  if (episode.isElsewhere) {
    throw refusal(episode, "it runs in another container or on another machine");
  }
  if (pid === null) throw refusal(episode, "cleat knows no process for it");
  const process = readProcessTable(true)?.get(pid);
  // The list gives a pid the benefit of the doubt for its program's name. A signal must not.
  const isSame = process &&
    fateOf(episode, agent, { ...lookAtSystem(), commandOf: () => "" }) === "alive";
  if (!isSame || pid === 1 || (adapterOf(agent) && !process.command.includes(agent))) {
    throw refusal(episode, `nothing proves that pid ${pid} is ${agent}`);
  }
  if (isShared(process)) throw refusal(episode, `pid ${pid} is a server that others share`);
  const sharers = openEpisodes(dir).filter((e) =>
    e.pid === pid && e.id !== episode.id && isLive(e)
  );
  if (!sharers.length) return process;
  throw refusal(
    episode,
    `pid ${pid} also runs ${someOf(sharers.map(({ id }) => `the conversation ${shortId(id)}`))}`,
  );
}

function stillRuns({ pid, startedAt }: RunningProcess, table: ProcessTable | undefined): boolean {
  return !table || Math.abs((table.get(pid)?.startedAt ?? 0) - startedAt) < 2000;
}

async function endsWithin(process: RunningProcess, ms: number): Promise<boolean> {
  for (const until = performance.now() + ms; performance.now() < until; await sleep(CHECK_MS)) {
    if (!stillRuns(process, readProcessTable())) return true;
  }
  return false;
}

/** Kills the process, and what it would have ended itself: all below it but shared servers and other agents' processes. */
function killTree(root: RunningProcess, spared: (number | null)[]): void {
  const table = readProcessTable(true);
  if (!table || !stillRuns(root, table)) return;
  const doomed = new Set([root.pid]);
  for (const parent of doomed) {
    for (const each of table.values()) {
      const isSpared = each.pid === Deno.pid || isShared(each) || spared.includes(each.pid);
      if (each.parent === parent && !isSpared) doomed.add(each.pid);
    }
  }
  for (const pid of doomed) tolerate(() => {}, () => Deno.kill(pid, "SIGKILL"));
}

async function end(dir: string, episode: Reading): Promise<Stopped> {
  const process = provenProcess(dir, episode);
  await markStopping(dir, episode);
  try {
    Deno.kill(process.pid, "SIGTERM");
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw refusal(episode, messageOf(error));
  }
  // A suspended process takes its signal only once it runs.
  tolerate(() => {}, () => Deno.kill(process.pid, "SIGCONT"));
  if (await endsWithin(process, POLITE_MS)) return "politely";
  killTree(process, openEpisodes(dir, () => {}).filter(isLive).map(({ pid }) => pid));
  if (await endsWithin(process, FIRM_MS)) return "firmly";
  throw refusal(episode, `pid ${process.pid} outlived SIGKILL`);
}

/** The `open` that started the agent holds its name a moment longer, and would refuse the next one. */
async function launcherLeaves(dir: string, { providerSession }: Reading): Promise<void> {
  const isHeld = () =>
    listTickets(dir).some((ticket) =>
      conversationOf(ticket) === providerSession &&
      // A launcher that was killed has left its ticket for good.
      fateOfLaunch({ ...ticket, childPid: null }, lookAtSystem()) !== "gone"
    );
  for (const until = performance.now() + FIRM_MS; performance.now() < until && isHeld();) {
    await sleep(CHECK_MS);
  }
}

/** Ends an episode's agent, and leaves the conversation off the list of those to resume. */
export async function stopEpisode(dir: string, episode: Reading): Promise<Stopped> {
  const tty = isLive(episode) && episode.pid ? terminalOf(episode.pid) : undefined;
  const how = isLive(episode) ? await end(dir, episode) : "dismissed";
  if (tty && (how === "firmly" || adapterOf(episode.agent)?.launch.leavesScreen)) {
    outputOf(["sh", "-c", 'printf %s "$1" >"$0"', tty, PLAIN_SCREEN]);
  }
  await closeFinished(dir, episode, "stopped");
  if (how !== "dismissed") await launcherLeaves(dir, episode);
  return how;
}

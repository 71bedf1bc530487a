// Which processes an agent has started. `stop` and a time-out both end those.
//
// A background job whose shell has exited is no longer below the agent. It is known by the agent's
// process group, or by a variable that it has inherited and that names this very launch or
// conversation. A job that has left the group and cleared its environment cannot be known.
import { protocolOf } from "../agents/hooks.ts";
import { isShared } from "../agents/programs.ts";
import { readConversations } from "../conversations/conversations.ts";
import { type EpisodeRecord, isLive } from "../conversations/episodes/episode.ts";
import {
  conversationOf,
  LAUNCH_VARIABLE,
  launchPath,
  readLaunch,
} from "../conversations/launches/launch_record.ts";
import { ifIntact, skipProblem } from "../state/record.ts";
import { type Ended, endProcesses, type ProcessTest } from "../system/end_processes.ts";
import { lookAtSystem } from "../system/liveness.ts";
import { processGroups, terminalOf, variablesOf } from "../system/process_details.ts";
import {
  isOlderThan,
  isSameProcess,
  lineageOf,
  type ProcessTable,
  type RunningProcess,
} from "../system/processes.ts";

/** Servers that whoever comes first starts, and that everyone then uses. */
const COMMON_SERVER = /^(\S*\/)?(tmux:?|screen|zellij)( |$)|^ssh: .* \[mux\]/i;
/** What runs in such a server's windows inherits the variables of whoever started the server. */
const WINDOW_VARIABLES = ["TMUX", "STY", "ZELLIJ_SESSION_NAME"];

export interface RunningAgent {
  agent: string;
  providerSession: string | null;
  /** Its process, as `table` has it. */
  root: RunningProcess;
  /** A fresh list, with commands. */
  table: ProcessTable;
  /** By default the one in its environment, if that is its own. */
  launchId?: string;
}

type Mark = [variable: string, value: string];

/** A nested agent inherits the launch id of the agent that has started it. */
function ownLaunchId(stateDir: string, pid: number): string | undefined {
  const id = variablesOf(pid)(LAUNCH_VARIABLE);
  const launch = id ? ifIntact(() => readLaunch(launchPath(stateDir, id))) : undefined;
  return launch?.childPid === pid || launch?.ownerPid === pid ? id : undefined;
}

function marksOf(agent: string, providerSession: string | null, pid: number | null): Mark[] {
  const marks = protocolOf(agent).commandVariables?.({ providerSession, pid }) ?? {};
  return Object.entries(marks).flatMap(([name, value]): Mark[] =>
    value ? [[name, `${value}`]] : []
  );
}

/** Makes the test of whether a process's environment shows that this agent has started it. */
function markReader(
  stateDir: string,
  { agent, providerSession, root, launchId = ownLaunchId(stateDir, root.pid) }: RunningAgent,
  others: EpisodeRecord[],
): (process: RunningProcess) => boolean {
  const own = marksOf(agent, providerSession, root.pid);
  if (launchId) own.push([LAUNCH_VARIABLE, launchId]);
  const ofRoot = variablesOf(root.pid);
  // A server that this agent has started hands its marks on to the jobs of other conversations.
  const foreign = others.flatMap((e) => marksOf(e.agent, e.providerSession, e.pid))
    .filter(([name, value]) => ofRoot(name) !== value);
  const known = new Map<string, boolean>();
  const read = (pid: number) => {
    const valueOf = variablesOf(pid);
    const has = ([name, value]: Mark) => valueOf(name) === value;
    return own.some(has) && !foreign.some(has) &&
      WINDOW_VARIABLES.every((name) => [undefined, ofRoot(name)].includes(valueOf(name)));
  };
  return ({ pid, command }) => {
    const key = `${pid} ${command}`;
    if (!known.has(key)) known.set(key, read(pid));
    return known.get(key)!;
  };
}

/**
 * Ends an agent and what it has started. Shared servers go on, and so do the conversations of
 * `others`, each with the program that runs it.
 */
export function endAgent(
  stateDir: string,
  running: RunningAgent,
  others: EpisodeRecord[],
  politeMs?: number,
): Promise<Ended | undefined> {
  const { root, table } = running;
  const seenAt = Date.now();
  const above = new Set(lineageOf(table, root.pid));
  const hosts = new Set(
    [Deno.pid, ...others.map(({ pid }) => pid)].flatMap((pid) => pid ? lineageOf(table, pid) : []),
  );
  const isSpared: ProcessTest = (process) =>
    !above.has(process.pid) &&
    (hosts.has(process.pid) || isShared(process) ||
      (process.isLeader && COMMON_SERVER.test(process.command)));

  const groups = processGroups();
  const isMarked = markReader(stateDir, running, others);
  const isJob: ProcessTest = (process, now) => {
    const { pid } = process;
    if (above.has(pid) || isOlderThan(process, root)) return false;
    const lineage = lineageOf(now, pid);
    if (lineage.some((each) => isSpared(now.get(each)!, now))) return false;
    // A shell puts the rest of a pipeline into the group too.
    const isBeside = !root.isLeader && lineage.includes(root.parent);
    const isInGroup = groups.get(pid) === root.pid && isSameProcess(now, pid, seenAt);
    return (isInGroup && !isBeside) || isMarked(process);
  };
  return endProcesses(
    (process, now) =>
      process.pid === root.pid ? isSameProcess(now, root.pid, seenAt) : isJob(process, now),
    { politeMs, isSpared },
  );
}

/** Ends a launched agent whose time is over. A headless run below it is one of its commands. */
export async function endLaunch(
  stateDir: string,
  agent: string,
  launchId: string,
  pid: number,
): Promise<Ended | undefined> {
  const conversations = ifIntact(() => readConversations(stateDir, skipProblem));
  const table = (conversations?.system ?? lookAtSystem()).processes();
  const root = table?.get(pid);
  if (!table || !root) return undefined;
  const launch = ifIntact(() => readLaunch(launchPath(stateDir, launchId)));
  const providerSession = launch ? conversationOf(launch) : null;
  const terminal = terminalOf(pid);
  const isOther = (episode: EpisodeRecord) =>
    episode.pid && lineageOf(table, episode.pid).includes(pid)
      ? ![undefined, terminal].includes(terminalOf(episode.pid))
      : episode.providerSession !== providerSession;
  // A state dir that cannot be read must not keep the agent running.
  const open = conversations?.open ?? [];
  const others = open.filter(isLive).filter(isOther);
  return await endAgent(stateDir, { agent, providerSession, root, table, launchId }, others);
}

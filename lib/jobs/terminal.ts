// Where a running agent's terminal is. The process list tells, so no hook has to.
import { isShared, processesIn } from "../agents/programs.ts";
import type { Conversations } from "../conversations/conversations.ts";
import type { ListedEpisode } from "../conversations/episodes/episode.ts";
import { realPath } from "../system/path.ts";
import { terminalOf, variablesOf } from "../system/process_details.ts";
import { lineageOf, type ProcessTable } from "../system/processes.ts";
import { ownSocket, type Pane, panesOf, socketIn } from "../terminals/tmux.ts";
import { TERMINAL_VARIABLES } from "../terminals/window.ts";

export interface AgentTerminal {
  pid: number | null;
  tty: string | null;
  variables: Record<string, string>;
  pane?: Pane;
}

/** For an agent that tells no pid: the only one of its kind in the episode's directory that no other episode has. */
function onlyCandidate(
  episode: ListedEpisode,
  open: ListedEpisode[],
  table: ProcessTable,
): number | undefined {
  const { agent, launchDir, id } = episode;
  if (!launchDir) return undefined;
  const found = processesIn(realPath(launchDir), table).filter((process) =>
    process.agent === agent && !isShared(process)
  );
  const innermost = found.filter(({ pid }) => !found.some(({ parent }) => parent === pid))
    .filter(({ pid }) => !open.some((other) => other.id !== id && other.pid === pid));
  return innermost.length === 1 ? innermost[0].pid : undefined;
}

export async function whereIs(
  episode: ListedEpisode,
  { open, system }: Conversations,
): Promise<AgentTerminal> {
  const table = episode.isElsewhere ? undefined : system.processes();
  const pid = table && (episode.pid ?? onlyCandidate(episode, open, table));
  if (!pid) return { pid: episode.pid, tty: null, variables: {} };
  // A program may overwrite its environment with its title, or be started without one.
  const lineage = lineageOf(table, pid).filter((each) => each > 1);
  const environments = lineage.map(variablesOf);
  const valueOf = (name: string) => environments.map((env) => env(name)).find(Boolean);
  const tty = terminalOf(pid) ?? null;
  const sockets = new Set([...environments.map((env) => socketIn(env("TMUX"))), ownSocket()]);
  const panes = (await Promise.all([...sockets].flatMap((socket) => socket ? panesOf(socket) : [])))
    .flat();
  // An editor's terminal has a device of its own, inside the pane.
  const pane = panes.find((each) => each.tty === tty) ??
    panes.find((each) => lineage.includes(each.pid));
  const variables = TERMINAL_VARIABLES.map((name) => [name, valueOf(name)]).filter(([, value]) =>
    value
  );
  return { pid, tty, variables: Object.fromEntries(variables), pane };
}

// Where a running agent's terminal is. The process list tells, so no hook has to.
import { isShared, processesIn } from "../agents/programs.ts";
import type { Conversations } from "../conversations/conversations.ts";
import type { ListedEpisode } from "../conversations/episodes/episode.ts";
import { realPath } from "../system/path.ts";
import type { ProcessTable } from "../system/processes.ts";
import { TERMINAL_VARIABLES } from "../terminals/all.ts";
import { occupantOf, paneOf } from "../terminals/find.ts";
import type { Pane } from "../terminals/terminal.ts";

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
  const occupant = occupantOf(pid);
  const variables = TERMINAL_VARIABLES.map((name) => [name, occupant.valuesOf(name)[0]])
    .filter(([, value]) => value);
  const pane = await paneOf(occupant);
  return { pid, tty: occupant.tty, variables: Object.fromEntries(variables), pane };
}

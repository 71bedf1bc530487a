// Who is in a tree by the process list alone: an agent may not be wired, or have said nothing yet.
import { processesIn } from "../agents/programs.ts";
import { directoriesCommand, workingDirectories } from "../system/process_details.ts";
import { lineageOf, mayRun, processListCommand, readProcessTable } from "../system/processes.ts";
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";

export interface Inside {
  agents: string[];
  others: string[];
  /** The program that should have told who is there, and did not. */
  failedProbe?: string;
  /** Windows has no probe, and a program that uses the library may have no right to run one. */
  hasNoProbe?: boolean;
}

const NOBODY: Inside = { agents: [], others: [] };

/**
 * The agents and the other processes whose directory is in `path`. With `isAsked` the agent that
 * runs this command wants the tree gone, and is not counted. Nor are those of `resting`.
 */
export function processesInside(
  path: string,
  episodes: EpisodeRecord[],
  isAsked: boolean,
  resting: EpisodeRecord[],
): Inside {
  const [lister] = processListCommand(Deno.build.os);
  const [locator] = directoriesCommand(Deno.build.os) ?? [];
  if (!locator || !mayRun(lister) || !mayRun(locator)) return { ...NOBODY, hasNoProbe: true };
  const table = readProcessTable(true);
  if (!table) return { ...NOBODY, failedProbe: lister };
  const directories = workingDirectories(table.keys());
  if (!directories) return { ...NOBODY, failedProbe: locator };
  const own = lineageOf(table, Deno.pid);
  const found = processesIn(path, table, directories).filter(({ pid }) =>
    !isAsked || !own.includes(pid)
  )
    .filter(({ pid }) => !lineageOf(table, pid).includes(Deno.pid))
    // A clock that has jumped can make an episode look lost. Its pid in this very tree says otherwise.
    .map((process) => ({
      ...process,
      agent: process.agent ?? episodes.find(({ pid }) => pid === process.pid)?.agent,
    }));
  // An agent's program may be a wrapper around the process that sends the events.
  const isResting = (pid: number, agent: string) =>
    resting.some((e) => e.agent === agent && (!e.pid || lineageOf(table, e.pid).includes(pid)));
  const agents = found.filter(({ agent, parent, pid }) =>
    agent && !isResting(pid, agent) && !found.some((e) => e.pid === parent && e.agent === agent)
  );
  return {
    agents: agents.map(({ agent, pid }) => `${agent} (pid ${pid})`),
    others: found.filter(({ pid }) => !own.includes(pid)).map(({ program, pid }) =>
      `${program} (pid ${pid})`
    ),
  };
}

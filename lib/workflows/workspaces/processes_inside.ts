// Who is in a tree by the process list alone: an agent may not be wired, or have said nothing yet.
import { residentsOf } from "../../agents/programs.ts";
import { lineageOf, readProcessTable } from "../../base/processes.ts";
import type { EpisodeRecord } from "../../episodes/episode.ts";

/**
 * The agents and the other processes whose directory is in `path`. With `isAsked` the agent that
 * runs this command wants the tree gone, and is not counted. Nor are those of `resting`.
 */
export function processesInside(
  path: string,
  episodes: EpisodeRecord[],
  isAsked: boolean,
  resting: EpisodeRecord[],
): { agents: string[]; others: string[] } {
  const table = readProcessTable(true);
  if (!table) return { agents: [], others: [] };
  const own = lineageOf(table, Deno.pid);
  const found = residentsOf(path, table).filter(({ pid }) => !isAsked || !own.includes(pid))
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

import { Failure, type OnProblem } from "../../base/error.ts";
import { isInside, realPath } from "../../base/path.ts";
import { isSameProcess, readProcessTable } from "../../base/processes.ts";
import { type EpisodeRecord, isLive } from "../../episodes/episode.ts";
import { shortId } from "../../episodes/episode_id.ts";
import { listTickets } from "../../names/ticket.ts";
import { openEpisodes } from "../history/lookup.ts";

/** The session that asks for a removal. It is no obstacle to that. */
export interface Asker {
  /** The agent that asks. */
  agent: string;
  /** Its id for the conversation. */
  providerSession: string;
  /** Its process. */
  pid?: number;
}

/** Every directory that an episode works in. */
export function placesOf({ cwd, launchDir, subagents }: EpisodeRecord): string[] {
  return [cwd, launchDir, ...subagents.map((subagent) => subagent.cwd)].flatMap((dir) =>
    dir ? realPath(dir) : []
  );
}

export function liveEpisodes(dir: string, onProblem?: OnProblem): EpisodeRecord[] {
  return openEpisodes(dir, onProblem).filter(isLive);
}

/** Some agents send their first event only at the first prompt, so a launch counts too. */
function launchesIn(dir: string, path: string, asker?: Asker): string[] {
  const tickets = listTickets(dir).filter(({ cwd, redeemedBy, ownerPid }) =>
    isInside(cwd, path) && redeemedBy === null && ownerPid !== (asker?.pid ?? 0)
  );
  const processes = tickets.length ? readProcessTable() : undefined;
  return tickets
    .map(({ agent, childPid, launcherPid, createdAt }) => ({
      agent,
      pid: childPid ?? launcherPid,
      createdAt,
    }))
    .filter(({ pid, createdAt }) => !processes || isSameProcess(processes, pid, createdAt))
    .map(({ agent, pid }) => `${agent} (pid ${pid}, just launched)`);
}

/** Throws `occupied` while an agent is inside `path`. A record that cannot be read might be one, and throws too. */
export function checkVacant(dir: string, path: string, asker?: Asker): void {
  const isAsker = ({ agent, providerSession, pid }: EpisodeRecord) =>
    agent === asker?.agent && (providerSession === asker.providerSession || pid === asker.pid);
  const inside = liveEpisodes(dir).filter((e) =>
    !isAsker(e) && placesOf(e).some((place) => isInside(place, path))
  );
  const who = inside.length
    ? inside.map(({ agent, name, id, state }) =>
      `${agent} (${name ? `${name}, ` : ""}episode ${shortId(id)}, ${state})`
    )
    : launchesIn(dir, path, asker);
  if (!who.length) return;
  throw new Failure("occupied", `${path} is in use by ${who.join(" and ")}`, {
    fix: "End that first",
    retryable: true,
  });
}

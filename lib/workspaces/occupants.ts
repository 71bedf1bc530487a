import { Failure, hasCode, type OnProblem } from "../system/error.ts";
import { livenessOf, lookAtSystem, type System } from "../system/liveness.ts";
import { isInside, realPath } from "../system/path.ts";
import { commandLine } from "../system/shell.ts";
import { someOf } from "../system/text.ts";
import { type EpisodeRecord, isLive } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { unreadableOpen } from "../conversations/episodes/query.ts";
import { listLaunches, livenessOfLaunch } from "../conversations/launches/launch_record.ts";
import { openEpisodes, withNames } from "../conversations/lookup.ts";
import { presentEpisodes } from "../conversations/list.ts";
import { processesInside } from "./processes_inside.ts";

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

export function liveEpisodes(stateDir: string, onProblem?: OnProblem): EpisodeRecord[] {
  return openEpisodes(stateDir, onProblem).filter(isLive);
}

/** Some agents send their first event only at the first prompt, so a launch counts too. */
function launchesIn(
  stateDir: string,
  path: string,
  system: System,
  known: (number | null | undefined)[],
): string[] {
  return listLaunches(stateDir)
    .filter(({ cwd, redeemedBy, ownerPid, childPid }) =>
      isInside(cwd, path) && redeemedBy === null &&
      ![ownerPid, childPid].some((pid) => pid && known.includes(pid))
    )
    .filter((ticket) => livenessOfLaunch(ticket, system) !== "gone")
    .map(({ agent, childPid, launcherPid }) =>
      `${agent} (pid ${childPid ?? launcherPid}, just launched)`
    );
}

function inUse(path: string, who: string[], fix = "End that first"): Failure {
  return new Failure("occupied", `${path} is in use by ${who.join(" and ")}`, {
    fix,
    retryable: true,
  });
}

function cannotTell(path: string, cause: string, fix: string): Failure {
  const force = commandLine("posix", ["cleat", "workspace", "remove", path, "--force"]);
  return new Failure("cannot_tell", `Cannot tell whether an agent is in ${path}: ${cause}`, {
    fix: `${fix}. If you know that no agent is there: ${force}`,
  });
}

export interface VacancyOptions {
  asker?: Asker;
  /** An agent that is known to be idle does not count. */
  allowsIdle?: boolean;
  /** Go by what is known, and never throw `cannot_tell`. */
  force?: boolean;
}

/**
 * Throws `occupied` while an agent is inside `path`, and `cannot_tell` if one might be there unseen.
 * Returns the other processes that are there.
 */
export function checkVacant(
  stateDir: string,
  path: string,
  { asker, allowsIdle, force }: VacancyOptions = {},
): string[] {
  const isAsker = ({ agent, providerSession, pid }: EpisodeRecord) =>
    agent === asker?.agent && (providerSession === asker.providerSession || pid === asker.pid);
  const system = lookAtSystem();
  const isHere = (place: string | null) => place !== null && isInside(realPath(place), path);
  let isAnyDamaged = false;
  const open = presentEpisodes(stateDir, (problem) => {
    // It is sound, and may place an agent where no process list reaches.
    if (hasCode(problem, "newer_format")) throw problem;
    isAnyDamaged = true;
  });
  const episodes = withNames(stateDir, open, () => {}).filter((episode) => !isAsker(episode));
  const present = episodes.filter((e) =>
    ((isLive(e) || e.isElsewhere) && placesOf(e).some(isHere)) ||
    e.others.some((other) =>
      isLive(other) && isHere(other.cwd) && livenessOf(other, e.agent, system) === "alive"
    )
  );
  const idle = present.filter((e) =>
    allowsIdle && e.state === "idle" && !e.isElsewhere && !e.damagedFile &&
    !e.others.some((other) => other.state === "working" || other.state === "waiting")
  );
  const inside = present.filter((e) => !idle.includes(e));
  if (inside.length) {
    const who = inside.map(({ agent, name, id, state, isElsewhere }) =>
      `${agent} (${name ? `${name}, ` : ""}id ${shortId(id)}, ${
        isElsewhere ? "in another container or on another machine" : state
      })`
    );
    const unseen = inside.find((e) => e.isElsewhere || (e.providerSession && e.pid === null));
    throw inUse(
      path,
      who,
      unseen
        ? `End that first. If it has died, close it with \`cleat episode end ${
          shortId(unseen.id)
        }\``
        : `End that first: ${
          inside.map(({ providerSession, id }) =>
            `cleat ${providerSession ? "stop" : "episode end"} ${shortId(id)}`
          ).join("; ")
        }`,
    );
  }
  const launches = launchesIn(stateDir, path, system, [asker, ...idle].map((each) => each?.pid));
  if (launches.length) throw inUse(path, launches);
  const { agents, others, failedProbe, hasNoProbe } = processesInside(
    path,
    episodes,
    asker !== undefined,
    idle,
  );
  if (agents.length) throw inUse(path, agents);
  if (force) return others;
  if (failedProbe) {
    throw cannotTell(
      path,
      `${failedProbe} is missing, or fails`,
      "`cleat doctor` says how to repair that",
    );
  }
  // Any program can be an agent, and only its record would have said so.
  const [damaged] = [
    ...episodes.flatMap((e) => e.damagedFile && placesOf(e).some(isHere) ? e.damagedFile : []),
    ...isAnyDamaged ? unreadableOpen(stateDir) : [],
  ];
  if (damaged && others.length) {
    throw cannotTell(
      path,
      `${damaged} is damaged, and may be the record of ${someOf(others)}`,
      "End that first",
    );
  }
  // Windows does not rename a folder that is in use.
  if (damaged && hasNoProbe && Deno.build.os !== "windows") {
    throw cannotTell(path, `${damaged} is damaged`, "Repair or delete that file");
  }
  return others;
}

/** Doubt counts as an occupant. */
export function isVacant(stateDir: string, path: string): boolean {
  try {
    checkVacant(stateDir, path);
    return true;
  } catch {
    return false;
  }
}

// Whether an agent is in a workspace, which a merge or a removal must know. The check looks, in this
// order, at the open episodes, at the launches that have sent no event yet, and at the processes,
// since an agent may not be wired. If it finds nobody but could not see everything, it refuses.
import { processesIn } from "../agents/programs.ts";
import { type Conversations, placesOf, readConversations } from "../conversations/conversations.ts";
import type { EpisodeRecord, ListedEpisode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { unreadableOpen } from "../conversations/episodes/query.ts";
import { livenessOfLaunch } from "../conversations/launches/launch_record.ts";
import { skipProblem } from "../state/record.ts";
import { Failure, hasCode, unlessBug } from "../system/error.ts";
import type { System } from "../system/liveness.ts";
import { isInside } from "../system/path.ts";
import { directoriesCommand } from "../system/process_details.ts";
import { lineageOf, mayRun, processListCommand } from "../system/processes.ts";
import { commandLine } from "../system/shell.ts";
import { someOf } from "../system/text.ts";
import { fileTraits } from "../system/platform.ts";

/** The session that asks for a removal. It is no obstacle to that. */
export interface Asker {
  /** The agent that asks. */
  agent: string;
  /** Its id for the conversation. */
  providerSession: string;
  /** Its process. */
  pid?: number;
}

/** Some agents send their first event only at the first prompt, so a launch counts too. */
function launchesIn(
  { launches, system }: Conversations,
  path: string,
  known: (number | null | undefined)[],
): string[] {
  return launches
    .filter(({ cwd, redeemedBy, ownerPid, childPid }) =>
      isInside(cwd, path) && redeemedBy === null &&
      ![ownerPid, childPid].some((pid) => pid && known.includes(pid))
    )
    .filter((launch) => livenessOfLaunch(launch, system) !== "gone")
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

/** Whether a conversation is known to be idle, in every process that has it open. */
export function isAtRest({ state, isElsewhere, damagedFile, others }: ListedEpisode): boolean {
  return state === "idle" && !isElsewhere && !damagedFile &&
    !others.some((other) => other.state === "working" || other.state === "waiting");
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
export function checkVacant(stateDir: string, path: string, options?: VacancyOptions): string[] {
  // `checkVacantAmong` looks at the problems itself.
  return checkVacantAmong(readConversations(stateDir, skipProblem), path, options);
}

/** `checkVacant` by an earlier reading. That will do for a report, but never before a change. */
export function checkVacantAmong(
  conversations: Conversations,
  path: string,
  { asker, allowsIdle, force }: VacancyOptions = {},
): string[] {
  const { stateDir, problems, system } = conversations;
  // Such a record is sound, and may place an agent where no process list reaches.
  const newer = problems.filter((problem) => hasCode(problem, "newer_format"));
  if (newer.length) throw newer[0];

  const isAsker = ({ agent, providerSession, pid }: EpisodeRecord) =>
    agent === asker?.agent && (providerSession === asker.providerSession || pid === asker.pid);
  const isHere = (place: string) => isInside(place, path);
  const episodes = conversations.open.filter((episode) => !isAsker(episode));
  const present = conversations.inside(path).filter((episode) => !isAsker(episode));
  const idle = allowsIdle ? present.filter(isAtRest) : [];
  const inside = present.filter((e) => !idle.includes(e));
  if (inside.length) {
    const who = inside.map(({ agent, name, id, state, isElsewhere }) =>
      `${agent} (${name ? `${name}, ` : ""}id ${shortId(id)}, ${
        isElsewhere ? "in another container or on another machine" : state
      })`
    );
    const asking = inside.find(({ state }) => state === "waiting");
    const toRest = asking
      ? `Answer its dialog with \`cleat go ${shortId(asking.id)}\``
      : "Let its turn end";
    const unseen = inside.find((e) => e.isElsewhere || (e.providerSession && e.pid === null));
    throw inUse(
      path,
      who,
      unseen
        ? `End that first. If it has died, close it with \`cleat episode end ${
          shortId(unseen.id)
        }\``
        : `${allowsIdle ? `${toRest}, or end it` : "End that first"}: ${
          inside.map(({ providerSession, state, id }) =>
            `cleat ${providerSession || state === "starting" ? "stop" : "episode end"} ${
              shortId(id)
            }`
          ).join("; ")
        }`,
    );
  }
  const launches = launchesIn(conversations, path, [asker, ...idle].map((each) => each?.pid));
  if (launches.length) throw inUse(path, launches);
  const { agents, others, failedProbe, hasNoProbe } = processesInside(
    system,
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
    ...problems.length ? unreadableOpen(stateDir) : [],
  ];
  if (damaged && others.length) {
    throw cannotTell(
      path,
      `${damaged} is damaged, and may be the record of ${someOf(others)}`,
      "End that first",
    );
  }
  if (damaged && hasNoProbe && fileTraits().movesFoldersInUse) {
    throw cannotTell(path, `${damaged} is damaged`, "Repair or delete that file");
  }
  return others;
}

/** Doubt counts as in use. */
export function isVacant(stateDir: string, path: string): boolean {
  try {
    checkVacant(stateDir, path);
    return true;
  } catch (error) {
    unlessBug(error);
    return false;
  }
}

/** Who is in a tree by the process list alone. */
interface Inside {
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
function processesInside(
  system: System,
  path: string,
  episodes: EpisodeRecord[],
  isAsked: boolean,
  resting: EpisodeRecord[],
): Inside {
  const [lister] = processListCommand();
  const [locator] = directoriesCommand() ?? [];
  if (!locator || !mayRun(lister) || !mayRun(locator)) return { ...NOBODY, hasNoProbe: true };
  const table = system.processes();
  if (!table) return { ...NOBODY, failedProbe: lister };
  const directories = system.directories();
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

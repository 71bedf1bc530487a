// The rows of `cleat ls` that come from launches. An agent may send no event for a long time: it may
// show a trust dialog first, and some say nothing before their first prompt.
//
// Nothing tells those two apart, so such a launch is `starting`. Only a conversation that is resumed
// with no prompt is `idle` at once, since it has been through the dialogs and has nothing to do.
// A job that a reboot ends before it has taken its prompt stays, as `lost`.
import { newRecord, orReport } from "../../state/record.ts";
import type { OnProblem } from "../../system/error.ts";
import type { System } from "../../system/liveness.ts";
import {
  EPISODE,
  isLive,
  isUnfinished,
  type ListedEpisode,
  mailboxLeftBy,
  turnEndLeftBy,
} from "../episodes/episode.ts";
import { keyOf, lastRecordOf } from "../episodes/records.ts";
import { isUnstarted, type LaunchRecord, livenessOfLaunch } from "./launch_record.ts";

/** A hook writes to the launch first, and to the episode well within this time. */
const HOOK_MS = 30_000;

/** Whether the episode is that of the launched agent. */
function isFrom(launch: LaunchRecord, episode: ListedEpisode): boolean {
  const { agent, first, resumes, childPid, ownerPid } = launch;
  if (episode.agent !== agent || !isLive(episode)) return false;
  return [first, resumes].some((token) => token && token === episode.providerSession) ||
    [childPid, ownerPid].some((pid) => pid && pid === episode.pid);
}

const NEVER_STARTED = "It never took its prompt. Give that to `cleat open` again";

/** A launcher that still runs is about to tidy up, and to tell its user. */
function isLost(launch: LaunchRecord, system: System): boolean {
  return isUnstarted(launch) &&
    [launch, { ...launch, childPid: null }].every((each) =>
      livenessOfLaunch(each, system) === "gone"
    );
}

function rowOf(
  stateDir: string,
  launch: LaunchRecord,
  system: System,
  onProblem: OnProblem,
): ListedEpisode | undefined {
  const { agent, cwd, resumes, first, firstAt, episodeId, createdAt, stamp } = launch;
  const lastOf = (providerSession: string) =>
    orReport(onProblem, () => lastRecordOf(stateDir, { agent, providerSession }));
  // The episodes were read before the launches, so the first event may be in one and not the other.
  if (launch.seen.length) {
    if (!first || !(system.now - Date.parse(firstAt ?? "") < HOOK_MS)) return undefined;
    if ((lastOf(first)?.endedAt ?? "") >= createdAt) return undefined;
  }
  if (!launch.childPid) return undefined;
  const isAlive = livenessOfLaunch(launch, system) === "alive";
  if (!isAlive && !isLost(launch, system)) return undefined;

  const state = resumes && !launch.hasPrompt ? "idle" as const : "starting" as const;
  const now = { state, pid: launch.childPid, since: createdAt, lastSeenAt: createdAt, stamp };
  const last = resumes && lastOf(resumes);
  if (last) {
    return {
      ...last,
      ...now,
      endedAt: null,
      endReason: null,
      problem: null,
      exitCode: null,
      isCutOff: isUnfinished(last),
      mailbox: mailboxLeftBy(last) ?? episodeId,
      earlierTurnEnd: turnEndLeftBy(last),
      isStandIn: true,
    };
  }
  if (!episodeId) return undefined;
  return newRecord(EPISODE, {
    ...now,
    id: episodeId,
    agent,
    // Without an id of its own it would be taken for the hand episode.
    providerSession: resumes ?? episodeId,
    cwd,
    launchDir: cwd,
    startedAt: createdAt,
    ...!isAlive && { state: "lost" as const, name: launch.key?.name, problem: NEVER_STARTED },
  });
}

/** `open`, and a row for each launched agent that has no episode among them yet. */
export function withLaunched(
  stateDir: string,
  open: ListedEpisode[],
  launches: LaunchRecord[],
  system: System,
  onProblem: OnProblem,
): ListedEpisode[] {
  const rows = launches.filter((launch) => !open.some((episode) => isFrom(launch, episode)))
    .flatMap((launch) => rowOf(stateDir, launch, system, onProblem) ?? []);
  const keys = new Set(rows.map(keyOf));
  return [...open.filter((episode) => !keys.has(keyOf(episode))), ...rows];
}

/** A name binds at the first prompt. Until then the launch tells which name that will be. */
export function withLaunchName(
  episode: ListedEpisode,
  launches: LaunchRecord[],
  system: System,
): ListedEpisode {
  if (episode.name !== null) return episode;
  const launch = launches.find((each) =>
    each.redeemedBy === null && each.resumes === null && isFrom(each, episode) &&
    livenessOfLaunch(each, system) === "alive"
  );
  return launch?.key ? { ...episode, name: launch.key.name } : episode;
}

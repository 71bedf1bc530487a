// An agent that cleat has started has its exit status only after its last event, when the launch ends.
import type { Episode } from "../conversations/episodes/episode.ts";
import {
  conversationOf,
  type LaunchRecord,
  listLaunches,
  livenessOfLaunch,
} from "../conversations/launches/launch_record.ts";
import { livenessOf, lookAtSystem } from "../system/liveness.ts";

/** The launcher outlives its agent to record the status, and the agent may outlive a killed launcher. */
export function isRunning(launch: LaunchRecord): boolean {
  const { launcherPid: pid, createdAt: lastSeenAt, stamp } = launch;
  const system = lookAtSystem();
  return livenessOf({ pid, lastSeenAt, stamp }, "cleat", system) === "alive" ||
    livenessOfLaunch(launch, system) === "alive";
}

type Agent = Pick<Episode, "agent" | "providerSession" | "pid">;

/** Whether the launch runs, and has the episode's conversation or its process. */
export function isLaunchOf(launch: LaunchRecord, { agent, providerSession, pid }: Agent): boolean {
  const isMeant = (providerSession !== null && conversationOf(launch) === providerSession) ||
    (pid !== null && [launch.childPid, launch.ownerPid].includes(pid));
  return launch.agent === agent && isMeant && isRunning(launch);
}

export function launchOf(stateDir: string, episode: Agent): LaunchRecord | undefined {
  return listLaunches(stateDir).find((launch) => isLaunchOf(launch, episode));
}

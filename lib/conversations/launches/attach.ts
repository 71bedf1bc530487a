import type { AgentEvent } from "../../agents/event.ts";
import { protocolOf } from "../../agents/hooks.ts";
import { processEnv } from "../../system/platform.ts";
import type { EpisodeEvent } from "../episodes/event.ts";
import { bindName, moveNames } from "../names/bind.ts";
import { amendLaunch, launchOrSetAside, launchPath, type LaunchRecord } from "./launch_record.ts";

/** An agent that the launched one starts inherits the launch id with the rest of the environment. */
function isLaunched({ agent, ownerPid }: LaunchRecord, event: AgentEvent): boolean {
  const variable = protocolOf(agent).shellVariable;
  if (agent !== event.agent || (variable && processEnv(variable))) return false;
  return !ownerPid || !event.pid || ownerPid === event.pid;
}

async function bindAtFirstPrompt(
  stateDir: string,
  launch: LaunchRecord,
  event: AgentEvent,
): Promise<Partial<LaunchRecord>> {
  if (launch.redeemedBy !== null || !isLaunched(launch, event)) return {};
  const { agent, key, cwd, args, headlessArgs, resumes, replaces } = launch;
  const { providerSession: token, kind } = event;
  const isPrompt = kind === "prompt" || (kind === "start" && launch.bindsAtStart);
  // The name may have been bound since the launch, and that binding stands.
  if (isPrompt && key && (resumes ?? token) === token) {
    const follows = replaces === null ? undefined : "hand-over";
    await bindName(
      stateDir,
      { ...key, agent, token, cwd, args, headlessArgs, follows },
      resumes ?? replaces,
    );
  }
  return {
    ownerPid: launch.ownerPid ?? event.pid ?? null,
    first: launch.first ?? token,
    firstAt: launch.firstAt ?? new Date().toISOString(),
    seen: [...new Set([...launch.seen, kind])],
    redeemedBy: isPrompt ? token : null,
  };
}

const MAX_FOLLOWERS = 8;

/** Whether a start is that of a new conversation in place of the one before, as after `/clear`. */
function isFollowing(launch: LaunchRecord, event: AgentEvent): boolean {
  const { current, previous, resumes, seen, followers } = launch;
  const { providerSession: token, source = "" } = event;
  if (["resume", "compact"].includes(source) || followers.includes(token)) return false;
  // Where the process ties the two conversations, only `/clear` hands a name on.
  if (protocolOf(event.agent).oneConversationPerProcess && source !== "clear") return false;
  // An agent that no longer knows a conversation may start a new one unasked, which is no `/clear`.
  return (token === current ? previous : current) !== null ||
    (resumes !== null && token !== resumes && (source === "clear" || seen.includes("end")));
}

/** What an event changes about which conversation the launched agent is in. */
function conversationChange(
  launch: LaunchRecord,
  event: AgentEvent,
): Partial<LaunchRecord> | undefined {
  const { current, followers } = launch;
  const { providerSession: token, kind } = event;
  if (!isLaunched(launch, event)) return undefined;
  if (kind === "prompt" && token !== current) return { current: token, previous: current };
  if (kind !== "start" || !isFollowing(launch, event)) return undefined;
  return { followers: [...followers, token].slice(-MAX_FOLLOWERS), heir: token };
}

/** It takes the new conversation's start and its first prompt. Copilot runs those two hooks side by side. */
async function handNamesOn(stateDir: string, launch: LaunchRecord): Promise<LaunchRecord> {
  const { agent, heir, current, previous, resumes } = launch;
  if (heir === null || heir !== current) return launch;
  await moveNames(stateDir, agent, (previous ?? resumes)!, heir, "clear");
  return { ...launch, heir: null };
}

/** Notes a top-level start, prompt or end in the launch record, and returns what that record adds to the event. */
export async function attachToLaunch(
  stateDir: string,
  launchId: string,
  event: AgentEvent,
): Promise<Pick<EpisodeEvent, "reason" | "launchedPid" | "id" | "awaitsPrompt">> {
  const path = launchPath(stateDir, launchId);
  let launch = await launchOrSetAside(stateDir, path);
  if (launch && (launch.redeemedBy === null || conversationChange(launch, event))) {
    launch = await amendLaunch(stateDir, path, async (old) =>
      await handNamesOn(stateDir, {
        ...old,
        ...conversationChange(old, event),
        ...await bindAtFirstPrompt(stateDir, old, event),
      }));
  }
  if (!launch || !isLaunched(launch, event)) return {};
  const { kind, providerSession: token } = event;
  if (kind === "end") return launch.interrupted ? { reason: "interrupted" } : {};
  const isFollower = launch.followers.includes(token);
  const id = launch.first === token && launch.episodeId || undefined;
  const isOwn = launch.current === token && (isFollower || launch.redeemedBy === token);
  return {
    id,
    awaitsPrompt: kind === "start" && launch.hasPrompt && launch.redeemedBy === null,
    launchedPid: isOwn && launch.childPid || undefined,
  };
}

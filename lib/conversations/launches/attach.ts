import type { AgentEvent } from "../../agents/event.ts";
import { protocolOf } from "../../agents/hooks.ts";
import { processEnv } from "../../system/platform.ts";
import type { EpisodeEvent } from "../episodes/event.ts";
import { bindName } from "../names/bind.ts";
import { amendLaunch, launchOrSetAside, launchPath, type LaunchRecord } from "./launch_record.ts";

/** An agent that the launched one starts inherits the ticket with the rest of the environment. */
function isLaunched({ agent, ownerPid }: LaunchRecord, event: AgentEvent): boolean {
  const variable = protocolOf(agent).shellVariable;
  if (agent !== event.agent || (variable && processEnv(variable))) return false;
  return !ownerPid || !event.pid || ownerPid === event.pid;
}

async function spend(
  stateDir: string,
  ticket: LaunchRecord,
  event: AgentEvent,
): Promise<Partial<LaunchRecord>> {
  if (ticket.redeemedBy !== null || !isLaunched(ticket, event)) return {};
  const { agent, key, cwd, args, headlessArgs, resumes, replaces } = ticket;
  const { providerSession: token, kind } = event;
  const isPrompt = kind === "prompt" || (kind === "start" && ticket.bindsAtStart);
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
    ownerPid: ticket.ownerPid ?? event.pid ?? null,
    seen: [...new Set([...ticket.seen, kind])],
    redeemedBy: isPrompt ? token : null,
  };
}

const MAX_FOLLOWERS = 8;

/** What an event changes about which conversation the launched agent is in. */
function move(ticket: LaunchRecord, event: AgentEvent): Partial<LaunchRecord> | undefined {
  const { current, resumes, seen, followers } = ticket;
  const { providerSession: token, kind, source = "" } = event;
  if (!isLaunched(ticket, event) || token === current) return undefined;
  if (kind === "prompt") return { current: token };
  if (kind !== "start" || ["resume", "compact"].includes(source)) return undefined;
  // An agent that no longer knows a conversation may start a new one unasked, which is no `/clear`.
  const hasLeft = current !== null ||
    (resumes !== null && token !== resumes && (source === "clear" || seen.includes("end")));
  if (!hasLeft || followers.includes(token)) return undefined;
  return { followers: [...followers, token].slice(-MAX_FOLLOWERS) };
}

/** Shows a top-level start, prompt or end to the launch's ticket, and returns what that adds to it. */
export async function attachToLaunch(
  stateDir: string,
  id: string,
  event: AgentEvent,
): Promise<Pick<EpisodeEvent, "reason" | "launchedPid" | "follows">> {
  const path = launchPath(stateDir, id);
  let ticket = await launchOrSetAside(stateDir, path);
  if (ticket && (ticket.redeemedBy === null || move(ticket, event))) {
    ticket = await amendLaunch(stateDir, path, async (old) => ({
      ...move(old, event),
      ...await spend(stateDir, old, event),
    }));
  }
  if (!ticket || !isLaunched(ticket, event)) return {};
  const { kind, providerSession: token } = event;
  if (kind === "end") return ticket.interrupted ? { reason: "interrupted" } : {};
  const isFollower = ticket.followers.includes(token);
  if (kind === "start") {
    const left = ticket.current ?? ticket.resumes;
    // Where the process ties the two conversations, only `/clear` hands a name on.
    const isTied = protocolOf(event.agent).oneConversationPerProcess && event.source !== "clear";
    return isFollower && left && left !== token && !isTied ? { follows: left } : {};
  }
  const isOwn = isFollower || ticket.redeemedBy === token;
  return isOwn && ticket.childPid ? { launchedPid: ticket.childPid } : {};
}

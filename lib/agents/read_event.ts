import { Failure } from "../system/error.ts";
import { clip } from "../system/text.ts";
import { checkConversation, MAX_DETAIL } from "../state/conversation.ts";
import { badPayload } from "./common/payload.ts";
import { custom, EVENTS } from "./custom/protocol.ts";
import { type Caller, type Payload, TERMINAL_VARIABLE } from "./protocol.ts";
import { bestMatch, protocolOf, protocols } from "./hooks.ts";
import type { AgentEvent } from "./event.ts";

export interface EventOptions extends Caller {
  /** Who the hook config says is calling. */
  agent?: string;
  /** Wins over the payload's id. */
  providerSession?: string;
}

/** The payload decides where it can, because some agents run another's hook config. */
function whoCalls(payload: Payload, configured?: string): string {
  if (!configured && typeof payload.agent === "string" && "event" in payload) return payload.agent;
  const candidates = protocols.filter(({ alsoRuns }) => !configured || alsoRuns === configured);
  const agent = bestMatch(payload, candidates) ?? configured;
  if (agent) return agent;
  throw new Failure("unknown_agent", "Cannot tell which agent is calling", { fix: "Add --agent" });
}

/** Turns a payload into an event. With no payload, the options alone must make one. */
export function toEvent(payload: Payload | undefined, options: EventOptions): AgentEvent {
  if (!payload && options.providerSession === undefined) throw badPayload("it is empty");
  const agent = whoCalls(payload ?? {}, options.agent);
  const eventName = options.eventName ?? (payload ? undefined : "start");
  const isOwnWord = !payload && Object.hasOwn(EVENTS, eventName!);
  const event = (isOwnWord ? custom : protocolOf(agent)).toEvent(payload ?? {}, {
    ...options,
    eventName,
  });
  const providerSession = options.providerSession ?? event.providerSession;
  for (const id of [providerSession, event.subagent ?? ""]) checkConversation(agent, id);
  const probe = options.env(TERMINAL_VARIABLE);
  return {
    ...event,
    hasTerminal: probe ? probe === "0" : event.hasTerminal,
    problem: event.problem && clip(event.problem, MAX_DETAIL),
    ...event.isOwnEnd && { endsTurn: true },
    agent,
    name: event.name ?? "",
    opensNothing: event.opensNothing || (options.isLenient && event.kind === "activity"),
    providerSession,
    cwd: event.cwd && clip(event.cwd, 4096),
    title: event.title && clip(event.title, 200),
    asks: event.asks && clip(event.asks, MAX_DETAIL),
    transcript: event.transcript && clip(event.transcript, 4096),
    reason: event.reason && clip(event.reason, 200),
  };
}

// The payloads and replies that Claude Code introduced, and that Codex and Gemini took over.
import { isObject } from "../../system/schema.ts";
import type { Caller, Payload } from "../protocol.ts";
import type { AgentEvent } from "../event.ts";
import { type EventTable, kindOf, parsePayload, textFields, textOf } from "./payload.ts";
import {
  type CallOutcome,
  describeCall,
  questionIn,
  readToolCall,
  type ToolTable,
} from "./tools.ts";

const commonSchema = textFields(
  "hook_event_name",
  "session_id",
  "agent_id",
  "cwd",
  "source",
  "reason",
  "prompt",
  "session_title",
);

/** Reads the payload shape that Claude Code introduced and others took over. */
export function commonEvent(
  events: EventTable,
  payload: Payload,
  caller: Caller,
): Omit<AgentEvent, "agent"> {
  const fields = parsePayload(commonSchema, payload);
  const name = caller.eventName ?? fields.hook_event_name;
  const kind = kindOf(events, name, caller);
  return {
    name: name!,
    kind,
    providerSession: fields.session_id ?? "",
    subagent: fields.agent_id || undefined,
    source: fields.source ?? undefined,
    reason: fields.reason ?? undefined,
    cwd: fields.cwd || undefined,
    title: fields.session_title || undefined,
    prompt: kind === "prompt" ? fields.prompt ?? undefined : undefined,
    pid: caller.pid,
    isOwnEnd: (name === "Stop" || name === "AfterAgent") && !fields.agent_id || undefined,
    transcript: textOf(payload.transcript_path),
  };
}

/** The reply that goes with that shape. */
export function commonReply({ name }: AgentEvent, text: string): object {
  return { hookSpecificOutput: { hookEventName: name, additionalContext: text } };
}

export function commonGoOn(reason: string): object {
  return { decision: "block", reason };
}

export function commonNotice(systemMessage: string): object {
  return { systemMessage };
}

export function commonDenial({ name }: AgentEvent, reason: string): object | undefined {
  const decision = { permissionDecision: "deny", permissionDecisionReason: reason };
  return name === "PreToolUse"
    ? { hookSpecificOutput: { hookEventName: name, ...decision } }
    : undefined;
}

/** Fields by which a JSON object is such a reply, and not just text that is JSON. */
const REPLY_FIELDS = [
  "hookSpecificOutput",
  "continue",
  "decision",
  "suppressOutput",
  "systemMessage",
];

export function commonTextIn(reply: Payload): string | undefined {
  if (!REPLY_FIELDS.some((name) => name in reply)) return undefined;
  return isObject(reply.hookSpecificOutput) && textOf(reply.hookSpecificOutput.additionalContext) ||
    "";
}

/** The event with the payload's tool call. */
export function withTool<E extends Pick<AgentEvent, "kind" | "cwd">>(
  event: E,
  tools: ToolTable,
  outcome: CallOutcome,
  { tool_name: name, tool_input: input, tool_response: response, error }: Payload,
  { env }: Caller,
): E & Pick<AgentEvent, "tool" | "skills" | "asks"> {
  const result = response ?? error;
  const call = readToolCall(tools, { name, input, outcome, result }, { cwd: event.cwd, env });
  const asks = event.kind === "permission"
    ? questionIn(input) ?? describeCall(call.tool)
    : undefined;
  return { ...event, ...call, asks };
}

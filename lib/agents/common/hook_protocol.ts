// The payloads and replies that Claude Code introduced, and that Codex, Gemini and Qwen took over.
import { isObject } from "../../system/schema.ts";
import type { Caller, Payload, Protocol } from "../protocol.ts";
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

export function commonGoOn(reason: string): object {
  return { decision: "block", reason };
}

/** Fields by which a JSON object is such a reply, and not just text that is JSON. */
const REPLY_FIELDS = [
  "hookSpecificOutput",
  "continue",
  "decision",
  "suppressOutput",
  "systemMessage",
];

/** The replies that go with that shape. */
export const commonReplies: Omit<Protocol, "toEvent" | "delivery"> = {
  reply: ({ name }, text) => ({
    hookSpecificOutput: { hookEventName: name, additionalContext: text },
  }),
  goOn: { reply: commonGoOn },
  notice: (systemMessage) => ({ systemMessage }),
  denial({ name }, reason) {
    const decision = { permissionDecision: "deny", permissionDecisionReason: reason };
    return name === "PreToolUse"
      ? { hookSpecificOutput: { hookEventName: name, ...decision } }
      : undefined;
  },
  textIn(reply) {
    if (!REPLY_FIELDS.some((name) => name in reply)) return undefined;
    const output = reply.hookSpecificOutput;
    return isObject(output) && textOf(output.additionalContext) || "";
  },
};

const OUTCOMES: Record<string, CallOutcome> = { PostToolUse: "done", PostToolUseFailure: "failed" };

/** The event with the payload's tool call. */
export function withTool<E extends Pick<AgentEvent, "name" | "kind" | "cwd">>(
  event: E,
  tools: ToolTable,
  { tool_name: name, tool_input: input, tool_response: response, error }: Payload,
  { env }: Caller,
  outcome: CallOutcome = OUTCOMES[event.name] ?? "pending",
): E & Pick<AgentEvent, "tool" | "skills" | "asks"> {
  const result = response ?? error;
  const call = readToolCall(tools, { name, input, outcome, result }, { cwd: event.cwd, env });
  const asks = event.kind === "permission"
    ? questionIn(input) ?? describeCall(call.tool)
    : undefined;
  return { ...event, ...call, asks };
}

import type { Mock, MockEvent } from "../mock.ts";
import type { Payload } from "../protocol.ts";
import type { Moment } from "../wiring.ts";
import { objectOf } from "./client_files.ts";

/** For each kind of call, the tool's name and its input. */
export type Tools = Record<
  NonNullable<MockEvent["tool"]>["kind"],
  (argument: string, written?: string) => [string, unknown]
>;

/** The fields of the protocol that Claude Code introduced. `result` is that of a finished tool. */
export function commonPayload(
  { moment, session, cwd, prompt, tool }: MockEvent,
  name: string,
  tools: Tools,
  result: unknown,
): Payload {
  const [toolName, input] = tool ? tools[tool.kind](tool.argument, tool.written) : [];
  return {
    session_id: session,
    cwd,
    hook_event_name: name,
    ...moment === "start" && { source: "startup" },
    ...moment === "prompt" && { prompt },
    ...tool && { tool_name: toolName, tool_input: input },
    ...moment === "after-tool" && { tool_response: result },
  };
}

/** For a client that has another event for a call that has failed. */
export function failureFields({ moment, tool }: MockEvent): Payload {
  return moment === "after-tool" && tool?.failed
    ? { hook_event_name: "PostToolUseFailure", tool_response: undefined, error: tool.result ?? "" }
    : {};
}

export function commonSentBack({ decision, reason }: Payload): unknown {
  return decision === "block" && reason;
}

export function commonReader(names: Record<Moment, string>): Mock["read"] {
  return (reply, moment) => {
    const output = objectOf(reply.hookSpecificOutput);
    if (output.hookEventName !== names[moment]) return {};
    const isDenied = output.permissionDecision === "deny";
    return {
      text: output.additionalContext,
      denied: isDenied ? output.permissionDecisionReason : undefined,
    };
  };
}

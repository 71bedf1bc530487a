import { isObject } from "../../system/schema.ts";
import { commonEvent, commonReplies, withTool } from "../common/hook_protocol.ts";
import { type EventTable, textOf } from "../common/payload.ts";
import {
  describeCall,
  type Place,
  questionIn,
  readToolCall,
  type ToolTable,
} from "../common/tools.ts";
import { type AgentProtocol, Match, type Payload } from "../protocol.ts";
import type { AgentEvent } from "../event.ts";
import { rules } from "./rules.ts";

const EVENTS: EventTable = {
  SessionStart: "start",
  BeforeAgent: "prompt",
  BeforeTool: "tool",
  AfterTool: "tool",
  Notification: "activity",
  PreCompress: "activity",
  BeforeModel: "activity",
  AfterModel: "activity",
  BeforeToolSelection: "activity",
  AfterAgent: "stop",
  SessionEnd: "end",
};

const TOOLS: ToolTable = {
  run_shell_command: ["shell", "command", "dir_path"],
  read_file: ["read", "file_path"],
  replace: ["edit", "file_path"],
  write_file: ["edit", "file_path"],
  activate_skill: ["skill", "name"],
};

// Text from SessionStart is lost in most cases, and on a resume takes the user's prompt with it.
const DELIVERING = ["BeforeAgent", "AfterTool"];

/** A dialog names no tool, only its own type. */
const DIALOGS: ToolTable = { exec: ["shell", "command"], edit: ["edit", "filePath"] };

function dialogOf({ details, message }: Payload, place: Place): Pick<AgentEvent, "tool" | "asks"> {
  const name = isObject(details) ? details.type : undefined;
  const { tool } = readToolCall(DIALOGS, { name, input: details, outcome: "pending" }, place);
  if (!tool || tool.kind === "other") return { asks: questionIn(details) ?? textOf(message) };
  return { tool, asks: describeCall({ ...tool, name: tool.kind === "shell" ? "Shell" : "Edit" }) };
}

export const protocol: AgentProtocol = {
  ...commonReplies,
  name: "gemini",
  rules,
  match: (payload) =>
    "timestamp" in payload && "session_id" in payload &&
      typeof payload.transcript_path === "string" &&
      /^(Before|After|Session|PreCompress|Notification)/.test(String(payload.hook_event_name))
      ? Match.likely
      : Match.none,
  keptPrefix: "GEMINI_CLI_",
  oneConversationPerProcess: true,
  projectDir: (env) => env("GEMINI_PROJECT_DIR"),
  toEvent(payload, caller) {
    const event = commonEvent(EVENTS, payload, caller);
    switch (event.name) {
      case "BeforeAgent":
        return {
          ...event,
          prompt: event.prompt?.replace(/^<hook_context>[^<]*<\/hook_context>\s*/, ""),
        };
      case "BeforeTool":
        return withTool(event, TOOLS, payload, caller);
      case "AfterTool": {
        const hasFailed = isObject(payload.tool_response) && payload.tool_response.error;
        return withTool(event, TOOLS, payload, caller, hasFailed ? "failed" : "done");
      }
      case "Notification":
        if (payload.notification_type !== "ToolPermission") return event;
        return {
          ...event,
          kind: "permission",
          ...dialogOf(payload, { ...caller, cwd: event.cwd }),
        };
      case "PreCompress":
        // `auto` comes before every model request, whether or not it compresses.
        return payload.trigger === "manual" ? { ...event, kind: "compact" } : event;
    }
    return event;
  },
  // The result of a failed tool reaches the model without it.
  delivery: ({ name, tool }) =>
    DELIVERING.includes(name) && !tool?.failed ? { limit: 60_000, unit: "characters" } : undefined,
  denial: ({ name }, reason) => name === "BeforeTool" ? { decision: "deny", reason } : undefined,
};

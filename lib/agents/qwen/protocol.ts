import { isObject } from "../../system/schema.ts";
import { clip } from "../../system/text.ts";
import { commonEvent, commonGoOn, commonReplies, withTool } from "../common/hook_protocol.ts";
import { type EventTable, textOf } from "../common/payload.ts";
import type { ToolTable } from "../common/tools.ts";
import { type AgentProtocol, type Caller, Match, type Payload } from "../protocol.ts";
import { rules } from "./rules.ts";

const EVENTS: EventTable = {
  SessionStart: "start",
  UserPromptSubmit: "prompt",
  UserPromptExpansion: "activity",
  PreToolUse: "tool",
  PostToolUse: "tool",
  PostToolUseFailure: "tool",
  PostToolBatch: "activity",
  PermissionRequest: "permission",
  Notification: "activity",
  Stop: "stop",
  StopFailure: "stop",
  SubagentStart: "activity",
  SubagentStop: "stop",
  PreCompact: "activity",
  PostCompact: "compact",
  SessionEnd: "end",
};

const TOOLS: ToolTable = {
  run_shell_command: ["shell", "command", "directory"],
  read_file: ["read", "file_path"],
  edit: ["edit", "file_path"],
  write_file: ["edit", "file_path"],
  notebook_edit: ["edit", "notebook_path"],
  skill: ["skill", "skill"],
};

/** The wiring sets it to 0 if the process is on Qwen's list of interactive sessions, and else to 1. */
export const LISTED_VARIABLE = "CLEAT_LISTED";

/** That list is an internal format, so an inbox of the process's own also counts against it. */
function isHeadless({ env, pid }: Caller): boolean {
  return env(LISTED_VARIABLE) === "1" &&
    !env("QWEN_CODE_MESSAGING_SOCKET")?.endsWith(`/${pid}.sock`);
}

function runningSubagents({ background_tasks: tasks }: Payload): string[] | undefined {
  if (!Array.isArray(tasks)) return undefined;
  return tasks.filter(isObject).filter(({ status }) => status === "running")
    .map(({ id }) => clip(String(id), 200));
}

export const protocol: AgentProtocol = {
  ...commonReplies,
  name: "qwen",
  rules,
  // Claude Code sends no time, and Gemini no mode. Variables prove nothing: Qwen sets those of both,
  // and an agent that it starts inherits Qwen's.
  match: (payload) =>
    ["hook_event_name", "timestamp", "permission_mode"].every((field) => field in payload)
      ? Match.certain
      : Match.none,
  commandVariables: ({ providerSession }) => ({ QWEN_CODE_SESSION_ID: providerSession }),
  oneConversationPerProcess: true,
  servesMany: (command) => /(qwen\S*|cli\.js) (serve|(.* )?--acp)( |$)/.test(command),
  projectDir: (env) => env("QWEN_PROJECT_DIR"),
  toEvent(payload, caller) {
    const event = commonEvent(EVENTS, payload, caller);
    if (event.kind === "tool" || event.kind === "permission") {
      return withTool(event, TOOLS, payload, caller);
    }
    switch (event.name) {
      case "UserPromptSubmit": {
        const prompt = textOf(payload.submitted_prompt);
        // It also comes, with no text, whenever the results of tools go to the model.
        const isPrompt = prompt !== undefined || event.prompt?.trim() !== "";
        return { ...event, kind: isPrompt ? "prompt" : "activity", prompt };
      }
      case "UserPromptExpansion":
        return { ...event, skills: textOf(payload.command_name)?.split(" ") };
      case "Notification":
        // It comes at once, and is the only sign of an Esc.
        return payload.notification_type === "idle_prompt" ? { ...event, kind: "stop" } : event;
      case "Stop": {
        const running = runningSubagents(payload);
        // A headless run sends no end.
        const isOver = isHeadless(caller) && !running?.length;
        return isOver ? { ...event, kind: "end", reason: "exit" } : { ...event, running };
      }
      case "StopFailure": {
        const problem = textOf(payload.error_details) ?? textOf(payload.error);
        return { ...event, problem: problem ?? "The turn failed" };
      }
    }
    return event;
  },
  delivery({ name, kind, prompt }) {
    const delivery = { limit: 10_000, unit: "characters" } as const;
    if (name === "PostToolUse" || name === "PostToolUseFailure") return delivery;
    // Only the text that goes with a submitted prompt is stored.
    if (kind === "start" || kind === "prompt") return { ...delivery, lostOnResume: !prompt };
  },
  goOn: { reply: commonGoOn, maxInARow: 8 },
};

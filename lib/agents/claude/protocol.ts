import { isObject } from "../../system/schema.ts";
import { clip } from "../../system/text.ts";
import { commonEvent, commonReplies, withTool } from "../common/hook_protocol.ts";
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
  PermissionRequest: "permission",
  Notification: "activity",
  Stop: "stop",
  StopFailure: "stop",
  Interrupt: "stop",
  SubagentStart: "activity",
  SubagentStop: "stop",
  // PreCompact fires even with nothing to compact. SessionStart(compact) is the reliable sign.
  PreCompact: "activity",
  PostCompact: "activity",
  CwdChanged: "activity",
  FileChanged: "activity",
  WorktreeCreate: "activity",
  WorktreeRemove: "activity",
  SessionEnd: "end",
};

const TOOLS: ToolTable = {
  Bash: ["shell", "command"],
  PowerShell: ["shell", "command"],
  Read: ["read", "file_path"],
  Edit: ["edit", "file_path"],
  MultiEdit: ["edit", "file_path"],
  Write: ["edit", "file_path"],
  NotebookEdit: ["edit", "notebook_path"],
  Skill: ["skill", "skill"],
};

// Stop and SubagentStop take text too, but answer it with another turn.
const DELIVERING = [
  "SessionStart",
  "UserPromptSubmit",
  "UserPromptExpansion",
  "PreToolUse",
  "PostToolUse",
  "SubagentStart",
];

const DIALOGS = ["permission_prompt", "elicitation_dialog", "elicitation_url_dialog"];

/** A subagent's own stop still lists it. A command in the background is not the agent's work. */
function runningSubagents(
  { background_tasks: tasks }: Payload,
  own?: string,
): string[] | undefined {
  if (!Array.isArray(tasks)) return undefined;
  return tasks.filter(isObject)
    .filter(({ id, type, status }) => type === "subagent" && status === "running" && id !== own)
    .map(({ id }) => clip(String(id), 200));
}

function isAttended({ env }: Caller): boolean {
  const attended = env("CLAUDE_CODE_SESSION_ATTENDED");
  return attended ? attended === "1" : env("CLAUDE_CODE_ENTRYPOINT") === "cli";
}

function invokedSkills({ expansion_type: type, command_name: name }: Payload): string[] {
  return type === "slash_command" && typeof name === "string" ? [name] : [];
}

export const protocol: AgentProtocol = {
  ...commonReplies,
  name: "claude",
  rules,
  match: (payload) => "hook_event_name" in payload ? Match.possible : Match.none,
  commandVariables: ({ pid }) => ({ CLAUDE_PID: pid }),
  oneConversationPerProcess: true,
  projectDir: (env) => env("CLAUDE_PROJECT_DIR"),
  toEvent(payload, caller) {
    const event = commonEvent(EVENTS, payload, caller);
    event.pid ??= Number(caller.env("CLAUDE_PID")) || undefined;
    if (event.prompt?.startsWith("<task-notification>")) event.prompt = undefined;
    if (event.kind === "tool" || event.kind === "permission") {
      return withTool(event, TOOLS, payload, caller);
    }
    switch (event.name) {
      case "UserPromptExpansion":
        return { ...event, skills: invokedSkills(payload) };
      case "Notification":
        if (payload.notification_type === "idle_prompt") return { ...event, kind: "stop" };
        if (!DIALOGS.includes(String(payload.notification_type))) return event;
        return { ...event, kind: "permission", windowUnknown: true, asks: textOf(payload.message) };
      case "Stop":
      case "SubagentStop":
        return { ...event, running: runningSubagents(payload, event.subagent) };
      case "Interrupt":
        return event.subagent ? event : { ...event, running: [] };
      case "StopFailure": {
        const problem = textOf(payload.last_assistant_message) ?? textOf(payload.error);
        return { ...event, problem: problem ?? "The turn failed" };
      }
      case "SessionEnd":
        // `other` is a signal or a closed terminal, and also how every headless run ends.
        if (event.reason === "other" && isAttended(caller)) {
          return { ...event, reason: "interrupted" };
        }
    }
    return event;
  },
  delivery: ({ name }) =>
    DELIVERING.includes(name) ? { limit: 10_000, unit: "characters" } : undefined,
  goOn: {
    // A `block` would give the model the text twice, and show the user an error.
    reply: (text) => ({ hookSpecificOutput: { hookEventName: "Stop", additionalContext: text } }),
    maxInARow: 8,
  },
  bell: {
    // A change of directory drops the watch.
    askedOn: ["SessionStart", "CwdChanged"],
    watch({ name }, path, reply = {}) {
      const { hookSpecificOutput: own } = reply as { hookSpecificOutput?: object };
      return { ...reply, hookSpecificOutput: { ...own, hookEventName: name, watchPaths: [path] } };
    },
    ringsAs: "FileChanged",
  },
};

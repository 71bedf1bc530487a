import type { Caller, Dialect, Payload } from "../adapter.ts";
import { commonEvent, commonReply, type EventTable } from "../payload.ts";
import { skillsInTool, type SkillTools } from "../skills.ts";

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
  WorktreeCreate: "activity",
  WorktreeRemove: "activity",
  SessionEnd: "end",
};

const TOOLS: SkillTools = {
  Skill: ["load", "skill"],
  Read: ["read", "file_path"],
  Bash: ["shell", "command"],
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

function isAttended({ env }: Caller): boolean {
  const attended = env("CLAUDE_CODE_SESSION_ATTENDED");
  return attended ? attended === "1" : env("CLAUDE_CODE_ENTRYPOINT") === "cli";
}

function invokedSkills({ expansion_type: type, command_name: name }: Payload): string[] {
  return type === "slash_command" && typeof name === "string" ? [name] : [];
}

export const dialect: Dialect = {
  toEvent(payload, caller) {
    const event = commonEvent(EVENTS, payload, caller);
    event.pid ??= Number(caller.env("CLAUDE_PID")) || undefined;
    if (event.prompt?.startsWith("<task-notification>")) event.prompt = undefined;
    switch (event.name) {
      case "PostToolUse":
        return {
          ...event,
          skills: skillsInTool(TOOLS, payload.tool_name, payload.tool_input, event.cwd),
        };
      case "UserPromptExpansion":
        return { ...event, skills: invokedSkills(payload) };
      case "Notification":
        if (payload.notification_type === "idle_prompt") return { ...event, kind: "stop" };
        if (payload.notification_type !== "permission_prompt") return event;
        return { ...event, kind: "permission", windowUnknown: true };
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
  reply: commonReply,
};

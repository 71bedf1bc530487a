import type { Dialect } from "../adapter.ts";
import { commonEvent, commonReply, type EventTable } from "../payload.ts";
import { skillsInTool, type SkillTools } from "../skills.ts";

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

const TOOLS: SkillTools = {
  activate_skill: ["load", "name"],
  read_file: ["read", "file_path"],
  run_shell_command: ["shell", "command"],
};

// Text from SessionStart is lost in most cases, and on a resume takes the user's prompt with it.
const DELIVERING = ["BeforeAgent", "AfterTool"];

export const dialect: Dialect = {
  toEvent(payload, caller) {
    const event = commonEvent(EVENTS, payload, caller);
    switch (event.name) {
      case "BeforeAgent":
        return {
          ...event,
          prompt: event.prompt?.replace(/^<hook_context>[^<]*<\/hook_context>\s*/, ""),
        };
      case "AfterTool":
        return {
          ...event,
          skills: skillsInTool(TOOLS, payload.tool_name, payload.tool_input, event.cwd),
        };
      case "Notification":
        return payload.notification_type === "ToolPermission"
          ? { ...event, kind: "permission" }
          : event;
      case "PreCompress":
        // `auto` comes before every model request, whether or not it compresses.
        return payload.trigger === "manual" ? { ...event, kind: "compact" } : event;
    }
    return event;
  },
  delivery: ({ name }) =>
    DELIVERING.includes(name) ? { limit: 60_000, unit: "characters" } : undefined,
  reply: commonReply,
};

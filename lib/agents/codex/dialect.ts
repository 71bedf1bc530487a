import type { Dialect } from "../adapter.ts";
import { commonEvent, commonReply, type EventTable } from "../payload.ts";
import { skillsInTool, type SkillTools } from "../skills.ts";

const EVENTS: EventTable = {
  SessionStart: "start",
  UserPromptSubmit: "prompt",
  PreToolUse: "tool",
  PostToolUse: "tool",
  PermissionRequest: "permission",
  PreCompact: "activity",
  // SessionStart(compact) follows, but only at the next prompt, and never for a subagent.
  PostCompact: "compact",
  SubagentStart: "activity",
  SubagentStop: "stop",
  Stop: "stop",
  Interrupt: "stop",
  SessionEnd: "end",
};

const TOOLS: SkillTools = { Bash: ["shell", "command"] };

const DELIVERING = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "SubagentStart",
];

/** `$name` inlines a skill. Skill names are lower-case, which leaves out `$HOME` and `$5`. */
function mentionedSkills(prompt = ""): string[] {
  return prompt.matchAll(/(?<![\w$\\])\$([a-z][\w-]{0,63})(?![\w-])/g).take(32).map((m) => m[1])
    .toArray();
}

export const dialect: Dialect = {
  toEvent(payload, caller) {
    const event = commonEvent(EVENTS, payload, caller);
    return {
      ...event,
      // A hook's parent is usually the daemon that all sessions share.
      pid: caller.pid ?? null,
      skills: event.name === "PostToolUse"
        ? skillsInTool(TOOLS, payload.tool_name, payload.tool_input, event.cwd)
        : mentionedSkills(event.prompt),
    };
  },
  // Codex cuts the middle out of text over about 10 kB.
  delivery: ({ name }) => DELIVERING.includes(name) ? { limit: 9_500, unit: "bytes" } : undefined,
  reply: commonReply,
};

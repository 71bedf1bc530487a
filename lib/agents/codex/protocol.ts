import { commonEvent, commonReplies, withTool } from "../common/hook_protocol.ts";
import { type EventTable, textOf } from "../common/payload.ts";
import type { ToolTable } from "../common/tools.ts";
import { type AgentProtocol, type Caller, Match } from "../protocol.ts";
import { rules } from "./rules.ts";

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

const TOOLS: ToolTable = { Bash: ["shell", "command"], apply_patch: ["patch", "command"] };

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

export const QUESTION_TOOL = "request_user_input";

/**
 * The daemon serves every session, so its pid says nothing about one. It puts a folder of its own on
 * PATH, and the user's shell may put others in front.
 */
function isUnderDaemon({ env }: Caller): boolean {
  return /[\\/]app-server-daemon[\\/]/.test(env("PATH") ?? "");
}

/** The daemon, and the servers of the desktop app and of the editor extension. */
export function servesMany(command: string): boolean {
  return /codex.* (app|mcp)-server( |$)/.test(command);
}

export const protocol: AgentProtocol = {
  ...commonReplies,
  name: "codex",
  rules,
  match({ turn_id: turn, transcript_path: transcript, timestamp }) {
    if (turn !== undefined || /[\\/]rollout-[^\\/]*$/.test(String(transcript))) {
      return Match.certain;
    }
    // An ephemeral session has no transcript.
    return transcript === null && timestamp === undefined ? Match.likely : Match.none;
  },
  shellVariable: "CODEX_SESSION_ID",
  commandVariables: ({ providerSession }) => ({ CODEX_THREAD_ID: providerSession }),
  finishesLeftTurns: true,
  servesMany,
  toEvent(payload, caller) {
    const pid = isUnderDaemon(caller) ? null : caller.pid ?? null;
    const event = { ...commonEvent(EVENTS, payload, caller), pid };
    if (event.name === "Interrupt" && !event.subagent) return { ...event, running: [] };
    if (event.name === "PreToolUse" && payload.tool_name === QUESTION_TOOL) {
      event.kind = "permission";
    }
    // Each tool runs as soon as its own dialog is answered.
    if (event.kind === "tool") [event.answers, event.call] = ["one", textOf(payload.tool_use_id)];
    if (event.kind !== "tool" && event.kind !== "permission") {
      return { ...event, skills: mentionedSkills(event.prompt) };
    }
    return withTool(event, TOOLS, payload, caller);
  },
  // Codex cuts the middle out of text over about 10 kB.
  delivery: ({ name }) => DELIVERING.includes(name) ? { limit: 9_500, unit: "bytes" } : undefined,
};

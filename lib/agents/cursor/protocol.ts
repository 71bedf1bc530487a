// Written from Cursor's documentation. No payload of a real Cursor has been seen.
import {
  type EventTable,
  kindOf,
  parsePayload,
  textFields,
  textInField,
  textOf,
} from "../common/payload.ts";
import { type CallOutcome, readToolCall, type ToolTable } from "../common/tools.ts";
import { type AgentProtocol, Match } from "../protocol.ts";
import { rules } from "./rules.ts";

const EVENTS: EventTable = {
  sessionStart: "start",
  beforeSubmitPrompt: "prompt",
  preToolUse: "tool",
  postToolUse: "tool",
  postToolUseFailure: "tool",
  beforeReadFile: "tool",
  subagentStart: "activity",
  subagentStop: "activity",
  preCompact: "compact",
  stop: "stop",
  sessionEnd: "end",
};

const TOOLS: ToolTable = {
  Shell: ["shell", "command"],
  Read: ["read", "file_path"],
  Write: ["edit", "file_path"],
  Delete: ["edit", "file_path"],
  // Some models edit with this, which its documentation does not list.
  ApplyPatch: ["patch", "patch"],
};

const OUTCOMES: Record<string, CallOutcome> = { postToolUse: "done", postToolUseFailure: "failed" };

const DELIVERING = ["sessionStart", "beforeSubmitPrompt", "postToolUse"];

const schema = textFields(
  "hook_event_name",
  "conversation_id",
  "session_id",
  "parent_conversation_id",
  "subagent_id",
  "reason",
  "prompt",
);

/** A hook from Claude Code's config may be called under that config's name for the event. */
function nativeName(name: string | null | undefined): string | undefined {
  if (name === "UserPromptSubmit") return "beforeSubmitPrompt";
  return name ? name[0].toLowerCase() + name.slice(1) : undefined;
}

export const protocol: AgentProtocol = {
  name: "cursor",
  rules,
  match: (payload) => "cursor_version" in payload ? Match.certain : Match.none,
  alsoRuns: "claude",
  projectDir: (env) => env("CURSOR_PROJECT_DIR"),
  toEvent(payload, caller) {
    const fields = parsePayload(schema, payload);
    const name = nativeName(caller.eventName ?? fields.hook_event_name);
    const kind = kindOf(EVENTS, name, caller);
    // User hooks run in Cursor's config folder, so only the payload knows the project.
    const [root] = Array.isArray(payload.workspace_roots) ? payload.workspace_roots : [];
    // On Windows that is `/c:/Users/...`.
    const cwd = textOf(root)?.replace(/^\/(?=[a-z]:\/)/i, "");
    const prompt = kind === "prompt" ? fields.prompt ?? undefined : undefined;
    const call = name === "beforeReadFile"
      ? { name: "Read", input: payload, outcome: "pending" as const }
      : {
        name: payload.tool_name,
        input: payload.tool_input,
        outcome: OUTCOMES[name!] ?? "pending",
        result: payload.tool_output ?? payload.error_message,
      };
    return {
      name: name!,
      kind,
      providerSession: fields.parent_conversation_id || fields.conversation_id ||
        fields.session_id || "",
      subagent: fields.subagent_id || undefined,
      reason: fields.reason === "window_close" ? "interrupted" : fields.reason ?? undefined,
      problem: kind === "stop" && payload.status === "error" ? "The turn failed" : undefined,
      isOwnEnd: kind === "stop" && payload.status === "completed" || undefined,
      cwd,
      prompt,
      pid: caller.pid,
      // A subagent's tools come under an id of their own, which never starts or ends.
      opensNothing: kind === "tool",
      transcript: textOf(payload.transcript_path),
      ...kind === "tool"
        ? readToolCall(TOOLS, call, { cwd: textOf(payload.cwd) ?? cwd, env: caller.env })
        : { skills: prompt?.match(/^\/([\w-]{1,64})(?:\s|$)/)?.slice(1) },
    };
  },
  delivery: ({ name }) =>
    DELIVERING.includes(name) ? { limit: 10_000, unit: "characters" } : undefined,
  reply: (_event, text) => ({ additional_context: text }),
  goOn: { reply: (text) => ({ followup_message: text }), maxInARow: 5 },
  denial: ({ name }, reason) =>
    name === "preToolUse"
      ? { permission: "deny", user_message: reason, agent_message: reason }
      : undefined,
  textIn: textInField("additional_context"),
};

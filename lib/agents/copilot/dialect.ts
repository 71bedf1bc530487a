import type { Delivery, Dialect, Payload } from "../adapter.ts";
import { type EventTable, kindOf, parsePayload, textFields } from "../payload.ts";
import { skillsInTool, type SkillTools } from "../skills.ts";

const EVENTS: EventTable = {
  sessionStart: "start",
  userPromptSubmitted: "prompt",
  userPromptTransformed: "activity",
  preToolUse: "tool",
  postToolUse: "tool",
  postToolUseFailure: "tool",
  // It fires for tools that are already allowed, too. Only a notification means a dialog.
  permissionRequest: "activity",
  notification: "activity",
  agentStop: "stop",
  subagentStart: "activity",
  subagentStop: "stop",
  preCompact: "compact",
  errorOccurred: "activity",
  sessionEnd: "end",
};

/** A payload's event, by the first of these fields that it has. */
const TELLTALES = {
  notification_type: "notification",
  permissionSuggestions: "permissionRequest",
  toolResult: "postToolUse",
  errorContext: "errorOccurred",
  error: "postToolUseFailure",
  toolName: "preToolUse",
  transformedPrompt: "userPromptTransformed",
  prompt: "userPromptSubmitted",
  response: "subagentStop",
  stopReason: "agentStop",
  agentName: "subagentStart",
  trigger: "preCompact",
  source: "sessionStart",
  reason: "sessionEnd",
};

const TOOLS: SkillTools = {
  skill: ["load", "skill"],
  view: ["read", "path"],
  Read: ["read", "path"],
  bash: ["shell", "command"],
  Bash: ["shell", "command"],
  powershell: ["shell", "command"],
};

const INTACT: Delivery = { limit: 60_000, unit: "characters" };

const DELIVERY: Record<string, Delivery> = {
  sessionStart: { ...INTACT, lostOnResume: true },
  userPromptSubmitted: { ...INTACT, lastHookWins: true },
  preToolUse: { ...INTACT, lostOnResume: true },
  postToolUse: { limit: 9_500, unit: "bytes" },
  subagentStart: { limit: 9_500, unit: "bytes" },
};

// Hooks under Claude Code's event names get the second spelling of each field.
const schema = textFields(
  "sessionId",
  "session_id",
  "agentId",
  "agent_id",
  "parentAgentId",
  "parent_agent_id",
  "hook_event_name",
  "cwd",
  "source",
  "reason",
  "prompt",
);

function nativeName(name: string | null | undefined, payload: Payload): string | undefined {
  if (!name) return Object.entries(TELLTALES).find(([field]) => field in payload)?.[1];
  if (name === "UserPromptSubmit") return "userPromptSubmitted";
  return name === "Stop" ? "agentStop" : name[0].toLowerCase() + name.slice(1);
}

function invokedSkills(prompt = ""): string[] {
  return prompt.matchAll(/<skill-context name="([^"\n]{1,200})">/g).take(32).map((m) => m[1])
    .toArray();
}

export const dialect: Dialect = {
  toEvent(payload, caller) {
    const fields = parsePayload(schema, payload);
    const name = nativeName(caller.eventName ?? fields.hook_event_name, payload);
    const isDialog = name === "notification" && payload.notification_type === "permission_prompt";
    const kind = isDialog ? "permission" : kindOf(EVENTS, name);
    const own = fields.sessionId ?? fields.session_id ?? "";
    const subagent = (fields.agentId ?? fields.agent_id) || undefined;
    const cwd = fields.cwd || undefined;
    const prompt = kind === "prompt" ? fields.prompt ?? undefined : undefined;
    return {
      name: name!,
      kind,
      // Inside a subagent the session id is the subagent's own.
      providerSession: own === subagent && (fields.parentAgentId ?? fields.parent_agent_id) || own,
      subagent,
      source: fields.source ?? undefined,
      reason: fields.reason ?? undefined,
      cwd,
      prompt,
      pid: caller.pid,
      windowUnknown: isDialog && !subagent,
      occurrence: payload.timestamp
        ? String(new Date(payload.timestamp as string).getTime())
        : undefined,
      skills: name === "postToolUse"
        ? skillsInTool(
          TOOLS,
          payload.toolName ?? payload.tool_name,
          payload.toolArgs ?? payload.tool_input,
          cwd,
        )
        : invokedSkills(prompt),
    };
  },
  delivery: ({ name }) => DELIVERY[name],
  reply: (_event, text) => ({ additionalContext: text }),
};

import { type Env, homeDir } from "../../system/platform.ts";
import { isObject } from "../../system/schema.ts";
import {
  type EventTable,
  kindOf,
  parsePayload,
  textFields,
  textInField,
  textOf,
} from "../common/payload.ts";
import { commonGoOn } from "../common/hook_protocol.ts";
import { type CallOutcome, readToolCall, type ToolTable } from "../common/tools.ts";
import { type AgentProtocol, type Delivery, MAIL_EVENT, Match, type Payload } from "../protocol.ts";
import { rules } from "./rules.ts";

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
  [MAIL_EVENT]: "activity",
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

// The capitalised names come with hooks that were wired under capitalised events.
const TOOLS: ToolTable = {
  bash: ["shell", "command"],
  Bash: ["shell", "command"],
  powershell: ["shell", "command"],
  view: ["read", "path"],
  Read: ["read", "path"],
  edit: ["edit", "path"],
  Edit: ["edit", "path"],
  create: ["edit", "path"],
  Write: ["edit", "path"],
  // Its arguments are the patch itself.
  apply_patch: ["patch", "input"],
  skill: ["skill", "skill"],
};

const OUTCOMES: Record<string, CallOutcome> = {
  preToolUse: "pending",
  permissionRequest: "pending",
  postToolUse: "done",
  postToolUseFailure: "failed",
};

const DIALOGS = ["permission_prompt", "elicitation_dialog"];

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

/** A permission request spells the arguments its own way. */
function requested({ toolInput: input }: Payload): Payload | undefined {
  return isObject(input) ? { path: input.file_path, ...input } : undefined;
}

export function configDir(env: Env, home: string): string {
  return env("COPILOT_HOME") ?? `${home}/.copilot`;
}

/** Few of its payloads name the transcript, but that always lies in one place. */
function transcriptOf(id: string, payload: Payload, env: Env): string | undefined {
  const given = textOf(payload.transcriptPath ?? payload.transcript_path);
  const home = given ? undefined : homeDir(env);
  return home && /^[\w-]+$/.test(id)
    ? `${configDir(env, home)}/session-state/${id}/events.jsonl`
    : given;
}

export const protocol: AgentProtocol = {
  name: "copilot",
  rules,
  match(payload) {
    if ("sessionId" in payload) return Match.certain;
    if (!("timestamp" in payload)) return Match.none;
    if (String(payload.transcript_path).endsWith("events.jsonl")) return Match.certain;
    return typeof payload.transcript_path === "string" ? Match.none : Match.likely;
  },
  alsoRuns: "claude",
  finishesLeftTurns: true,
  projectDir: (env) => env("COPILOT_PROJECT_DIR"),
  shellVariable: "COPILOT_AGENT_SESSION_ID",
  commandVariables: ({ providerSession }) => ({ COPILOT_AGENT_SESSION_ID: providerSession }),
  toEvent(payload, caller) {
    const fields = parsePayload(schema, payload);
    const name = nativeName(caller.eventName ?? fields.hook_event_name, payload);
    const isDialog = name === "notification" && DIALOGS.includes(String(payload.notification_type));
    const kind = isDialog ? "permission" : kindOf(EVENTS, name, caller);
    const own = fields.sessionId ?? fields.session_id ?? "";
    const subagent = (fields.agentId ?? fields.agent_id) || undefined;
    const cwd = fields.cwd || undefined;
    const prompt = kind === "prompt" ? fields.prompt ?? undefined : undefined;
    // Inside a subagent the session id is the subagent's own.
    const providerSession = own === subagent && (fields.parentAgentId ?? fields.parent_agent_id) ||
      own;
    const call = {
      name: payload.toolName ?? payload.tool_name,
      input: payload.toolArgs ?? payload.tool_input ?? requested(payload),
      outcome: OUTCOMES[name!],
      result: payload.toolResult ?? payload.tool_result ?? payload.error,
    };
    return {
      name: name!,
      kind,
      providerSession,
      subagent,
      source: fields.source ?? undefined,
      reason: fields.reason ?? undefined,
      cwd,
      prompt,
      pid: caller.pid,
      isOwnEnd: name === "agentStop" && !subagent || undefined,
      windowUnknown: isDialog && !subagent,
      occurrence: payload.timestamp
        ? String(new Date(payload.timestamp as string).getTime())
        : undefined,
      transcript: transcriptOf(providerSession, payload, caller.env),
      asks: isDialog ? textOf(payload.message) ?? textOf(payload.title) : undefined,
      ...call.outcome
        ? readToolCall(TOOLS, call, { cwd, env: caller.env })
        : { skills: invokedSkills(prompt) },
    };
  },
  delivery: ({ name }) => DELIVERY[name],
  reply: (_event, text) => ({ additionalContext: text }),
  goOn: { reply: commonGoOn, maxInARow: 8 },
  denial: ({ name }, reason) =>
    name === "preToolUse"
      ? { permissionDecision: "deny", permissionDecisionReason: reason }
      : undefined,
  textIn: textInField("additionalContext"),
};

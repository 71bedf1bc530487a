import {
  badPayload,
  type EventTable,
  kindOf,
  parsePayload,
  textFields,
  textOf,
} from "../common/payload.ts";
import { readToolCall, type ToolTable } from "../common/tools.ts";
import { MAIL_EVENT, type Protocol } from "../protocol.ts";

export const EVENTS: EventTable = {
  start: "start",
  prompt: "prompt",
  tool: "tool",
  permission: "permission",
  stop: "stop",
  compact: "compact",
  activity: "activity",
  end: "end",
  [MAIL_EVENT]: "activity",
};

const schema = textFields(
  "event",
  "providerSession",
  "subagent",
  "source",
  "reason",
  "cwd",
  "title",
  "prompt",
  "skill",
  "file",
  "command",
  "edited",
);

/** Each of these fields stands for a finished call. */
const TOOLS = {
  skill: ["skill", "skill"],
  file: ["read", "file"],
  command: ["shell", "command"],
  edited: ["edit", "edited"],
} satisfies ToolTable;

/** cleat's own event JSON, which home-made agents send. */
export const custom: Protocol = {
  toEvent(payload, caller) {
    const fields = parsePayload(schema, payload);
    const name = caller.eventName ?? fields.event;
    const kind = kindOf(EVENTS, name, caller);
    const pid = caller.pid ?? payload.pid ?? undefined;
    if (pid !== undefined && !(Number.isInteger(pid) && Number(pid) > 0)) {
      throw badPayload('"pid" must be a positive whole number');
    }
    const cwd = fields.cwd || undefined;
    const calls = Object.keys(TOOLS).filter((name) => payload[name]).map((name) =>
      readToolCall(TOOLS, { name, input: payload, outcome: "done" }, { cwd, env: caller.env })
    );
    return {
      name: name!,
      kind,
      providerSession: fields.providerSession ?? "",
      subagent: fields.subagent || undefined,
      source: fields.source ?? undefined,
      reason: fields.reason ?? undefined,
      cwd,
      title: fields.title || undefined,
      prompt: fields.prompt ?? undefined,
      pid: pid as number | undefined,
      asks: kind === "permission" ? textOf(payload.asks) : undefined,
      problem: kind === "stop" ? textOf(payload.problem) : undefined,
      transcript: textOf(payload.transcript),
      tool: kind === "tool" ? calls.at(-1)?.tool : undefined,
      skills: calls.flatMap(({ skills }) => skills),
    };
  },
  delivery: ({ kind }) =>
    ["start", "prompt", "tool"].includes(kind) ? { limit: 60_000, unit: "characters" } : undefined,
  reply: (_event, text) => ({ context: text }),
  denial: ({ kind, tool }, deny) =>
    kind === "tool" && tool?.phase === "before" ? { deny } : undefined,
  textIn: (reply) =>
    Object.keys(reply).every((name) => name === "context")
      ? textOf(reply.context) ?? ""
      : undefined,
};

/** cleat's own plugins send a few more fields than a home-made agent, and heed more replies. */
export const plugin: Protocol = {
  ...custom,
  toEvent: (payload, caller) => ({
    ...custom.toEvent(payload, caller),
    hasTerminal: typeof payload.terminal === "boolean" ? payload.terminal : undefined,
    isMute: payload.mute === true,
    isOwnEnd: payload.ownEnd === true || undefined,
  }),
  delivery: (event) => event.isMute ? undefined : custom.delivery(event),
  goOn: { reply: (goOn) => ({ goOn }) },
  notice: (notice) => ({ notice }),
};

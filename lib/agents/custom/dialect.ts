import type { Dialect } from "../adapter.ts";
import { badPayload, type EventTable, kindOf, parsePayload, textFields } from "../payload.ts";
import { skillsInCommand, skillsInFile } from "../skills.ts";

export const EVENTS: EventTable = {
  start: "start",
  prompt: "prompt",
  tool: "tool",
  permission: "permission",
  stop: "stop",
  compact: "compact",
  activity: "activity",
  end: "end",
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
);

/** cleat's own event JSON, which home-made agents send. */
export const custom: Dialect = {
  toEvent(payload, caller) {
    const fields = parsePayload(schema, payload);
    const name = caller.eventName ?? fields.event;
    const kind = kindOf(EVENTS, name);
    const pid = caller.pid ?? payload.pid ?? undefined;
    if (pid !== undefined && !(Number.isInteger(pid) && Number(pid) > 0)) {
      throw badPayload('"pid" must be a positive whole number');
    }
    const cwd = fields.cwd || undefined;
    return {
      name: kind,
      kind,
      providerSession: fields.providerSession ?? "",
      subagent: fields.subagent || undefined,
      source: fields.source ?? undefined,
      reason: fields.reason ?? undefined,
      cwd,
      title: fields.title || undefined,
      prompt: fields.prompt ?? undefined,
      pid: pid as number | undefined,
      skills: [
        ...fields.skill ? [fields.skill] : [],
        ...skillsInFile(fields.file ?? "", cwd),
        ...skillsInCommand(fields.command ?? "", cwd),
      ],
    };
  },
  delivery: ({ kind }) =>
    ["start", "prompt", "tool"].includes(kind) ? { limit: 60_000, unit: "characters" } : undefined,
  reply: (_event, text) => ({ context: text }),
};

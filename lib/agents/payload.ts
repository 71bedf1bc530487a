import * as z from "zod/mini";
import { Failure, quoted } from "../base/error.ts";
import { lazy, maybeText, type Schema, validate } from "../base/schema.ts";
import type { EventKind } from "../state/conversation.ts";
import type { Caller, Payload } from "./adapter.ts";
import type { AgentEvent } from "./event.ts";

export function badPayload(cause: string): Failure {
  return new Failure("bad_payload", `Cannot use the hook's input: ${cause}`);
}

export function parsePayload<T>(schema: Schema<T>, payload: Payload): T {
  return validate(schema, payload, badPayload);
}

type TextFields<K extends string> = Partial<Record<K, string | null>>;

/** A schema for a payload of which cleat uses these strings, each of which may be missing. */
export function textFields<const K extends string>(
  ...names: K[]
): Schema<TextFields<K>> {
  return lazy(() =>
    z.object(Object.fromEntries(names.map((name) => [name, maybeText()])))
  ) as Schema<unknown> as Schema<TextFields<K>>;
}

export type EventTable = Record<string, EventKind>;

export function kindOf(events: EventTable, name: string | null | undefined): EventKind {
  if (!name) throw badPayload("it names no event");
  if (Object.hasOwn(events, name)) return events[name];
  throw new Failure("unknown_event", `The event ${quoted(name)} is not one that cleat knows`);
}

const commonSchema = textFields(
  "hook_event_name",
  "session_id",
  "agent_id",
  "cwd",
  "source",
  "reason",
  "prompt",
  "session_title",
);

/** Reads the payload shape that Claude Code introduced and others took over. */
export function commonEvent(
  events: EventTable,
  payload: Payload,
  caller: Caller,
): Omit<AgentEvent, "agent"> {
  const fields = parsePayload(commonSchema, payload);
  const name = caller.eventName ?? fields.hook_event_name;
  const kind = kindOf(events, name);
  return {
    name: name!,
    kind,
    providerSession: fields.session_id ?? "",
    subagent: fields.agent_id || undefined,
    source: fields.source ?? undefined,
    reason: fields.reason ?? undefined,
    cwd: fields.cwd || undefined,
    title: fields.session_title || undefined,
    prompt: kind === "prompt" ? fields.prompt ?? undefined : undefined,
    pid: caller.pid,
  };
}

/** The reply that goes with that shape. */
export function commonReply({ name }: AgentEvent, text: string): object {
  return { hookSpecificOutput: { hookEventName: name, additionalContext: text } };
}

import * as z from "zod/mini";
import { Failure, quoted } from "../../system/error.ts";
import { fields, lazy, type Schema, validate } from "../../system/schema.ts";
import type { EventKind } from "../../state/conversation.ts";
import type { Caller, Payload, Protocol } from "../protocol.ts";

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
  return lazy(() => {
    const text = z.nullish(fields().text);
    return z.object(Object.fromEntries(names.map((name) => [name, text])));
  }) as Schema<unknown> as Schema<TextFields<K>>;
}

export type EventTable = Record<string, EventKind>;

export function kindOf(
  events: EventTable,
  name: string | null | undefined,
  { isLenient }: Caller,
): EventKind {
  if (name && Object.hasOwn(events, name)) return events[name];
  if (isLenient) return "activity";
  if (!name) throw badPayload("it names no event");
  throw new Failure("unknown_event", `The event ${quoted(name)} is not one that cleat knows`);
}

/** A field that cleat can do without. One of another type counts as absent. */
export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value ? value : undefined;
}

/** A `textIn` for replies that hold their text in one field. */
export function textInField(field: string): Protocol["textIn"] {
  return (reply) => field in reply ? textOf(reply[field]) ?? "" : undefined;
}

import { isObject } from "../base/schema.ts";

/** Fields by which a JSON object is some agent's hook reply, and not just text that is JSON. */
const REPLY_FIELDS = [
  "hookSpecificOutput",
  "additionalContext",
  "additional_context",
  "continue",
  "decision",
  "suppressOutput",
  "systemMessage",
];

/** The text for the model in any agent's reply: `""` if it has none, `undefined` for no reply. */
export function contextIn(reply: unknown): string | undefined {
  if (!isObject(reply)) return undefined;
  const fields = Object.keys(reply);
  if (
    !fields.some((name) => REPLY_FIELDS.includes(name)) && fields.some((name) => name !== "context")
  ) return undefined;
  const nested = isObject(reply.hookSpecificOutput)
    ? reply.hookSpecificOutput.additionalContext
    : undefined;
  const text = nested ?? reply.additionalContext ?? reply.additional_context ?? reply.context;
  return typeof text === "string" ? text : "";
}

import * as v from "valibot";
import type { CleatError } from "./error.ts";

export type Schema<T> = () => v.GenericSchema<unknown, T>;

/** Builds a schema at its first use: a hook pays only for those that it needs. */
export function lazy<T>(build: () => T): () => T {
  let built: T | undefined;
  return () => built ??= build();
}

export const anyText: Schema<string> = lazy(() => v.string());

export const maybeText: Schema<string | null | undefined> = lazy(() => v.nullish(anyText()));

function flawOf({ kind, path, expected }: v.BaseIssue<unknown>): string {
  if (path?.at(-1)?.origin === "key") return "is missing";
  return kind === "schema" ? `must be of type ${expected?.toLowerCase()}` : "is not valid";
}

/** Checks `value`. A failure names the first bad field, and never quotes the data. */
export function validate<T>(
  schema: Schema<T>,
  value: unknown,
  fail: (cause: string) => CleatError,
): T {
  const result = v.safeParse(schema(), value);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const path = v.getDotPath(issue);
  throw fail(`${path ? `"${path}"` : "the value"} ${flawOf(issue)}`);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value of a JSON text, or `undefined` if it is not JSON. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Takes any word, since a newer release may have more than `T` lists. */
export function openEnum<T extends string>(): v.GenericSchema<unknown, T> {
  return anyText() as v.GenericSchema as v.GenericSchema<unknown, T>;
}

import * as z from "zod/mini";
import type { CleatError } from "./error.ts";

export type Schema<T> = () => z.ZodMiniType<T>;

/** Builds a schema at its first use: a hook pays only for those that it needs. */
export function lazy<T>(build: () => T): () => T {
  let built: T | undefined;
  return () => built ??= build();
}

/** Each schema takes time to build, so those on the hook's path share their parts. */
export const anyText: Schema<string> = lazy(() => z.string());

export const maybeText: Schema<string | null | undefined> = lazy(() => z.nullish(anyText()));

/** Checks `value`. A failure names the first bad field, and never quotes the data. */
export function validate<T>(
  schema: Schema<T>,
  value: unknown,
  fail: (cause: string) => CleatError,
): T {
  const result = schema().safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = issue.path.length ? `"${issue.path.join(".")}"` : "the value";
  throw fail(
    `${field} ${"expected" in issue ? `must be of type ${issue.expected}` : "is not valid"}`,
  );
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
export function openEnum<T extends string>(): z.ZodMiniType<T> {
  return anyText() as z.ZodMiniType as z.ZodMiniType<T>;
}

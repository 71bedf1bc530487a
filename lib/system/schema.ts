import * as z from "zod/mini";

export type Schema<T, Input = unknown> = () => z.ZodMiniType<T, Input>;

/** Builds a schema at its first use: a hook pays only for those that it needs. */
export function lazy<T>(build: () => T): () => T {
  let built: T | undefined;
  return () => built ??= build();
}

/** The common kinds of field. Building a schema costs more than running it, so all share these. */
export const fields = lazy(() => {
  const [text, number] = [z.string(), z.number()];
  const texts = z.array(text);
  return {
    text,
    number,
    texts,
    optionalText: z.optional(text),
    // Each of these takes the value in its name where the field is absent.
    textOrNull: z._default(z.nullable(text), null),
    numberOrNull: z._default(z.nullable(number), null),
    numberOrZero: z._default(number, 0),
    textsOrEmpty: z._default(texts, () => []),
    flagOrFalse: z._default(z.boolean(), false),
  };
});

export type Fields = ReturnType<typeof fields>;

/** Keeps the fields that it does not know. Its type has none, so a misspelt field does not compile. */
export function openObject<Shape extends z.core.$ZodShape>(shape: Shape): z.ZodMiniObject<Shape> {
  return z.looseObject(shape) as z.ZodMiniType as z.ZodMiniObject<Shape>;
}

/** Takes any word, since a newer release may have more than `T` lists. */
export function openEnum<T extends string>(): z.ZodMiniType<T, T> {
  return fields().text as z.ZodMiniType as z.ZodMiniType<T, T>;
}

function flawOf(issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys") return `has the unknown field ${issue.keys.join(", ")}`;
  if (issue.code !== "invalid_type") return "is not valid";
  const isMissing = issue.path.length && issue.input === undefined;
  return isMissing ? "is missing" : `must be of type ${issue.expected}`;
}

/** Checks `value`. A failure names the first bad field, and never quotes the data. */
export function validate<T>(schema: Schema<T>, value: unknown, fail: (cause: string) => Error): T {
  const result = schema().safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = issue.path.join(".");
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

import type { ErrorCode } from "./error_code.ts";

/**
 * Every failure that cleat reports. Branch on `code`; the message is for people and may change.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { CleatError } from "@cleat/cleat";
 *
 * const error = new CleatError("busy", "Someone has it", { retryable: true });
 * assert.equal(error.code, "busy");
 * assert.equal(error.retryable, true);
 * ```
 */
export class CleatError extends Error {
  /** Always `"CleatError"`. */
  override readonly name: string = "CleatError";
  /** A stable snake_case word. Later releases may add codes. */
  readonly code: string;
  /** Whether the same call can succeed later with nothing changed by the caller. */
  readonly retryable: boolean;
  /** With `merge_conflict`: the files that conflict, from the top of the repository. */
  declare readonly files?: string[];
  /** With `check_failed` and `commit_failed`: the end of what the check, or git and its hooks, printed. */
  declare readonly output?: string;

  /** Makes an error that is terminal unless `retryable` is set. */
  constructor(code: string, message: string, options?: { retryable?: boolean; cause?: unknown }) {
    super(message, options);
    this.code = code;
    this.retryable = options?.retryable ?? false;
  }
}

/** A `CleatError` as cleat makes it: with a known code, and its fix apart from what went wrong. */
export class Failure extends CleatError {
  declare readonly code: ErrorCode;
  /** The message without the fix. */
  readonly problem: string;
  /** What the user can do, as a sentence without its full stop. */
  readonly fix: string | undefined;

  constructor(
    code: ErrorCode,
    problem: string,
    options: {
      fix?: string;
      retryable?: boolean;
      cause?: unknown;
      files?: string[];
      output?: string;
    } = {},
  ) {
    super(code, options.fix ? `${problem}. ${options.fix}` : problem, options);
    this.problem = problem;
    this.fix = options.fix;
    const { files, output } = options;
    Object.assign(this, files && { files }, output !== undefined && { output });
  }
}

/** Takes a failure that the caller survives, such as one bad record in a listing. */
export type OnProblem = (problem: CleatError) => void;

/** Passes each problem on once, however many readers meet it. */
export function onceEach(onProblem: OnProblem): OnProblem {
  const told = new Set<string>();
  return (problem) => {
    if (!told.has(problem.message)) onProblem(problem);
    told.add(problem.message);
  };
}

export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const code = error instanceof Deno.errors.NotCapable ? "not_permitted" : "unexpected";
  return new Failure(code, messageOf(error), { cause: error });
}

export function hasCode(error: unknown, code: ErrorCode): error is Failure {
  return error instanceof Failure && error.code === code;
}

/** The first line of a failure, without the system call or the advice on its flags that Deno appends. */
export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return message.split("\n", 1)[0]
    .replace(/( \(os error \d+\)|, (run again with|specify the required permissions)).*/, "");
}

/** A user's value as it appears in a message: quoted, on one line, and short. */
export function quoted(value: string): string {
  return JSON.stringify(value.length > 80 ? `${value.slice(0, 77)}...` : value);
}

/** Runs `read`, and hands its failure to `onProblem`. With no `onProblem` the failure is thrown. */
export function tolerate<T>(onProblem: OnProblem | undefined, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!onProblem) throw error;
    onProblem(asFailure(error));
  }
}

export function usage(message: string): Failure {
  return new Failure("usage", message);
}

/** Like `Promise.all`, but it fails only once all have ended, so that none is still at work then. */
export async function allOf<T extends readonly unknown[] | []>(
  work: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(work);
  return await Promise.all(work);
}

/** Whether the system refused, as for a missing or forbidden file. A bug is no such error. */
export function isIoError(error: unknown): boolean {
  if (error instanceof Failure) return ["unreadable", "unwritable"].includes(error.code);
  return Object.values(Deno.errors).some((kind) => error instanceof kind) ||
    (error instanceof Error && /\(os error \d+\)/.test(error.message));
}

/** For a file or a stream that may be absent, forbidden or closed. Any other failure is thrown. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!isIoError(error)) throw error;
  }
}

/** The `catch` of a step that may fail, such as a call to a remote. It throws a bug again. */
export function unlessBug(error: unknown): undefined {
  if (!(error instanceof Failure || isIoError(error))) throw error;
}

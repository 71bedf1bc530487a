// What the terminals' files share.
import { Failure, ifReadable, unlessBug } from "../system/error.ts";
import { run, type RunOptions } from "../system/run.ts";
import { findProgram } from "../system/shell.ts";
import { clip, printable } from "../system/text.ts";

export const TIMEOUT_MS = 10_000;
const MAX_TITLE = 60;

export function terminalFailure(message: string): Failure {
  return new Failure("command_failed", message);
}

/** Runs a terminal's own program, and resolves to what it prints. */
export async function control([name, ...args]: string[], options?: RunOptions): Promise<string> {
  const program = findProgram(name);
  if (!program) throw terminalFailure(`Cannot find ${name} on PATH`);
  const { code, stdout, stderr } = await run([program, ...args], {
    timeoutMs: TIMEOUT_MS,
    ...options,
  });
  const text = new TextDecoder().decode(stdout);
  if (code === 0) return text;
  throw terminalFailure(`${name} failed: ${stderr.trim() || text.trim() || `status ${code}`}`);
}

/** For `catch`, where a terminal that does not answer has nothing to tell. */
export function noAnswer(error: unknown): string {
  return unlessBug(error) ?? "";
}

/** A job's name as a tab's title. */
export function titleOf(name: string): string {
  return clip(printable(name), MAX_TITLE);
}

/** Removes the file at `path` once `use` has ended. */
export async function withScratch<T>(path: string, use: () => Promise<T>): Promise<T> {
  try {
    return await use();
  } finally {
    ifReadable(() => Deno.removeSync(path));
  }
}

import { asFailure } from "../system/error.ts";
import { openPrivate, readText, rename, thenClose, writeAll } from "../system/files.ts";
import { printable } from "../system/text.ts";

const MAX_BYTES = 256 * 1024;

export interface LogEntry {
  at: string;
  code: string;
  message: string;
}

export function logPath(stateDir: string): string {
  return `${stateDir}/cleat.log`;
}

/** Appends one line to `cleat.log`, and never throws. A full log becomes `cleat.log.1`. */
export function logProblem(stateDir: string, problem: unknown): void {
  const { code, message } = asFailure(problem);
  const path = logPath(stateDir);
  try {
    thenClose(openPrivate(path, { append: true }), (file) => {
      writeAll(file, `${new Date().toISOString()} ${code} ${printable(message.slice(0, 1000))}\n`);
      if (file.statSync().size > MAX_BYTES) rename(path, `${path}.1`);
    });
  } catch {
    // There is nowhere left to report to.
  }
}

/** The log's entries, oldest first. */
export function readLog(stateDir: string): LogEntry[] {
  const path = logPath(stateDir);
  const text = (readText(`${path}.1`) ?? "") + (readText(path) ?? "");
  return [...text.matchAll(/^(\S+) (\S+) (.*)$/gm)].map(([, at, code, message]) => (
    { at, code, message }
  ));
}

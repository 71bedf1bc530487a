import type { Protocol } from "../agents/protocol.ts";
import { protocolOf, protocols } from "../agents/hooks.ts";
import { findCheckout, projectOf } from "../git/checkout.ts";
import { asFailure, Failure, quoted } from "../system/error.ts";
import { exists, fileInfo, readBytes } from "../system/files.ts";
import { realPath, resolve } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import { decodeUtf8 } from "../system/text.ts";

export const MAX_TEXT_BYTES = 1024 * 1024;

export interface TextFile {
  path: string;
  text: string;
}

/** Where a relative path may lie. An ignored file is in the main checkout, not in its worktrees. */
function* rootsFrom(start: string): Generator<string> {
  yield findCheckout(start)?.root ?? start;
  yield start;
  yield projectOf(start);
}

/** A relative path to a program that is not here may be from the project's root, like a file's. */
export function inProject(program: string): string {
  if (!/[\\/]/.test(program) || exists(program)) return program;
  const starts = [
    ...protocols.flatMap((protocol) => protocol.projectDir?.(processEnv) ?? []),
    Deno.cwd(),
  ];
  return starts.values().flatMap(rootsFrom).map((root) => resolve(root, program)).find(exists) ??
    program;
}

/** Reads the file of `once --file`, for an agent that was started in `start`. */
function readTextFile(given: string, start: string): TextFile {
  for (const root of resolve(given) === given ? ["/"] : rootsFrom(start)) {
    const path = realPath(resolve(root, given));
    const info = fileInfo(path);
    if (!info?.isFile) continue;
    if (info.size > MAX_TEXT_BYTES) {
      throw new Failure("too_large", `Cannot use ${path}: it is over 1 MiB`);
    }
    const text = decodeUtf8(path, readBytes(path)!).replace(/\r\n?/g, "\n").trimEnd();
    return { path, text };
  }
  throw new Failure("not_found", `There is no file ${quoted(given)} in the project at ${start}`);
}

/**
 * A hook must read the file before it narrows, and learns only afterwards which agent calls. So this
 * reads it as each agent would mean it. The result gives one agent's file, or throws its failure.
 */
export function readAhead(given: string): (agent: string) => TextFile {
  const cwd = Deno.cwd();
  const startOf = (protocol: Protocol) => protocol.projectDir?.(processEnv) ?? cwd;
  const results = new Map<string, TextFile | Failure>();
  for (const start of new Set([cwd, ...protocols.map(startOf)])) {
    try {
      results.set(start, readTextFile(given, start));
    } catch (error) {
      results.set(start, asFailure(error));
    }
  }
  return (agent) => {
    const result = results.get(startOf(protocolOf(agent)))!;
    if (result instanceof Failure) throw result;
    return result;
  };
}

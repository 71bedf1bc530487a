import { processEnv } from "../base/platform.ts";
import { restoreVariables } from "./environment.ts";

/** Flags belong to commands, but people also write `--state-dir` in front. */
function withStateDirLast(args: string[]): string[] {
  const length = args[0] === "--state-dir" ? 2 : args[0]?.startsWith("--state-dir=") ? 1 : 0;
  const rest = args.slice(length);
  const end = rest.includes("--") ? rest.indexOf("--") : rest.length;
  return rest.toSpliced(end, 0, ...args.slice(0, length));
}

/** What every entry does first. Returns the arguments, with the command in front. */
export function startUp(args: string[]): string[] {
  // Each absent file is an exception, and only debugging shows a stack.
  if (processEnv("CLEAT_DEBUG") !== "1") Error.stackTraceLimit = 0;
  restoreVariables();
  return withStateDirLast(args);
}

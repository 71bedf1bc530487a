import { processEnv } from "../base/platform.ts";
import { restoreVariables } from "./environment.ts";
import { splitHookArgs } from "./hook_args.ts";
import { hook, type HookCommand, offer, once } from "./hook_commands.ts";
import { runHookCommand } from "./hook_mode.ts";

/** Flags belong to commands, but people also write `--state-dir` in front. */
function withStateDirLast(args: string[]): string[] {
  const length = args[0] === "--state-dir" ? 2 : args[0]?.startsWith("--state-dir=") ? 1 : 0;
  const rest = args.slice(length);
  const end = rest.includes("--") ? rest.indexOf("--") : rest.length;
  return rest.toSpliced(end, 0, ...args.slice(0, length));
}

/** Runs one command, and returns its exit status. */
export function main(args: string[]): Promise<number> {
  return dispatch(args, { hook, once, offer });
}

/** Like `main`, for a bundle that holds only some of the hook commands. */
export async function dispatch(
  given: string[],
  hookCommands: Record<string, HookCommand>,
): Promise<number> {
  // Each absent file is an exception, and only debugging shows a stack.
  if (processEnv("CLEAT_DEBUG") !== "1") Error.stackTraceLimit = 0;
  restoreVariables();
  const args = withStateDirLast(given);
  if (Object.hasOwn(hookCommands, args[0])) {
    const hookArgs = splitHookArgs(args.slice(1));
    if (!hookArgs.flags.has("help")) {
      await runHookCommand(args[0], hookCommands[args[0]], hookArgs);
      return 0;
    }
  }
  const { runApp } = await import("./app.ts");
  return await runApp(args);
}

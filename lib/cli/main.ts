// The way into every command. A hook command runs from here, since it runs on every event and must
// load little. Any other goes on to the table of commands in app.ts.
import { processEnv } from "../system/platform.ts";
import { restoreVariables } from "./environment.ts";
import { splitHookArgs } from "./hook_args.ts";
import { HOOK_COMMANDS } from "./hook_commands.ts";
import { runHookCommand } from "./hook_mode.ts";

/** Flags belong to commands, but people also write `--state-dir` in front. */
function withStateDirLast(args: string[]): string[] {
  const length = args[0] === "--state-dir" ? 2 : args[0]?.startsWith("--state-dir=") ? 1 : 0;
  const rest = args.slice(length);
  const end = rest.includes("--") ? rest.indexOf("--") : rest.length;
  return rest.toSpliced(end, 0, ...args.slice(0, length));
}

/**
 * A build bundles the app apart, as app.js. Deno reads every import whose path it can see before it
 * runs any code, which for the app would cost each hook 3 ms.
 */
function loadApp(): Promise<typeof import("./app.ts")> {
  return import.meta.url.endsWith(".ts")
    ? import("./app.ts")
    : import(import.meta.resolve("./app.js"));
}

/** Runs one command, and returns its exit status. */
export async function main(given: string[]): Promise<number> {
  // Each absent file is an exception, and only debugging shows a stack.
  if (processEnv("CLEAT_DEBUG") !== "1") Error.stackTraceLimit = 0;
  const args = withStateDirLast(given);
  const command = HOOK_COMMANDS.get(args[0]);
  const hookArgs = command && splitHookArgs(args.slice(1));
  if (!hookArgs || hookArgs.flags.has("help")) return await (await loadApp()).runApp(args);
  restoreVariables();
  await runHookCommand(args[0], command, hookArgs);
  return 0;
}

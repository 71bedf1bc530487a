import { splitHookArgs } from "./hook_args.ts";
import type { HookCommand } from "./hook_commands.ts";
import { runHookCommand } from "./hook_mode.ts";
import { startUp } from "./startup.ts";

/** Runs one command, given the hook commands that this bundle holds, and returns its exit status. */
export async function dispatch(
  given: string[],
  hookCommands: Record<string, HookCommand>,
): Promise<number> {
  const args = startUp(given);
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

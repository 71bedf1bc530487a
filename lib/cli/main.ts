import { splitHookArgs } from "./hook_args.ts";
import { hook, type HookCommand, offer, once } from "./hook_commands.ts";
import { runHookCommand } from "./hook_mode.ts";
import { startUp } from "./startup.ts";

/** Runs one command, and returns its exit status. */
export function main(args: string[]): Promise<number> {
  return dispatch(args, { hook, once, offer });
}

/** Like `main`, for a bundle that holds only some of the hook commands. */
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

import { dispatch } from "./dispatch.ts";
import { hook, offer, once } from "./hook_commands.ts";

/** Runs one command, and returns its exit status. */
export async function main(args: string[]): Promise<number> {
  if (args[0] === "hook" && args.some((arg) => arg.startsWith("--rules"))) {
    return await (await import("./rules_hook.ts")).main(args);
  }
  return await dispatch(args, { hook, once, offer });
}

import { asCleatError, CleatError } from "../base/error.ts";
import { writeAll } from "../base/files.ts";
import { logProblem } from "../state/log.ts";
import { processEnv } from "../base/platform.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { printable } from "../base/text.ts";
import type { HookArgs } from "./hook_args.ts";
import { HOOK_COMMANDS } from "./hook_commands.ts";

/** Runs a hook command. No failure shows, since output or an exit status would reach the prompt. */
export async function runHookCommand(name: string, args: HookArgs): Promise<void> {
  let stateDir: string | undefined;
  const report = (problem: unknown) => {
    const { code, message } = asCleatError(problem);
    const line = `${[name, ...args.positionals.slice(0, 1)].join(" ")}: ${message}`;
    if (stateDir) logProblem(stateDir, new CleatError(code, line));
    if (processEnv("CLEAT_DEBUG") === "1" || Deno.stdin.isTerminal()) {
      console.error(`cleat ${printable(line)}`);
    }
  };
  try {
    stateDir = resolveStateDir(args.flags.get("state-dir"));
    const output = await HOOK_COMMANDS[name](args, stateDir, report);
    if (output) writeAll(Deno.stdout, `${output}\n`);
  } catch (error) {
    report(error);
  }
}

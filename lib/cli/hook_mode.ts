import { asFailure, Failure } from "../system/error.ts";
import { writeAll } from "../system/files.ts";
import { processEnv } from "../system/platform.ts";
import { printable } from "../system/text.ts";
import { logProblem } from "../state/log.ts";
import { reportSetAsideTo } from "../state/record.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import type { HookArgs } from "./hook_args.ts";
import type { HookCommand } from "./hook_commands.ts";

/** Runs a hook command. No failure shows, since output or an exit status would reach the prompt. */
export async function runHookCommand(
  name: string,
  command: HookCommand,
  args: HookArgs,
): Promise<void> {
  let stateDir: string | undefined;
  const isDebugging = processEnv("CLEAT_DEBUG") === "1";
  const report = (problem: unknown) => {
    const { code, message } = asFailure(problem);
    const trace = isDebugging && code === "unexpected" && problem instanceof Error && problem.stack;
    const line = `${[name, ...args.positionals.slice(0, 1)].join(" ")}: ${message}`;
    if (stateDir) logProblem(stateDir, new Failure(code, line));
    if (isDebugging || Deno.stdin.isTerminal()) {
      console.error(`cleat ${printable(line)}`);
    }
    if (trace) console.error(trace.split("\n").map(printable).join("\n"));
  };
  reportSetAsideTo(report);
  try {
    stateDir = resolveStateDir(args.flags.get("state-dir"));
    const output = await command(args, stateDir, report);
    if (output) writeAll(Deno.stdout, `${output}\n`);
  } catch (error) {
    report(error);
  }
}

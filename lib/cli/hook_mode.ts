import { toEvent } from "../agents/read_event.ts";
import { readPayload } from "../agents/stdin.ts";
import { asCleatError, CleatError, type OnProblem } from "../store/error.ts";
import { writeAll } from "../store/files.ts";
import { logProblem } from "../store/log.ts";
import { processEnv } from "../store/platform.ts";
import { resolveStateDir } from "../store/state_dir.ts";
import { printable } from "../store/text.ts";
import { applyEvent } from "../workflows/apply_event.ts";
import { checkFlags, type HookArgs, numberFlag, usage } from "./hook_args.ts";
import { narrow } from "./permissions.ts";

/** A hook command. It returns what the agent should get on stdout. */
export type HookCommand = (
  args: HookArgs,
  stateDir: string,
  onProblem: OnProblem,
) => Promise<string | void>;

const hook: HookCommand = async (args, stateDir, onProblem) => {
  narrow("hook", stateDir);
  checkFlags(args, ["event", "provider-session", "pid"]);
  if (args.positionals.length !== 1 || args.command) {
    throw usage("Give one agent: cleat hook <agent>");
  }
  const event = toEvent(await readPayload(), {
    env: processEnv,
    agent: args.positionals[0],
    eventName: args.flags.get("event"),
    providerSession: args.flags.get("provider-session"),
    pid: numberFlag(args, "pid", 1, 2 ** 32),
  });
  await applyEvent(stateDir, event, onProblem);
};

export const HOOK_COMMANDS: Record<string, HookCommand> = { hook };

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

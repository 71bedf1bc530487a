// `cleat run-hook` stands between a client and each hook that `install --on` has wired.
import type { Adapter } from "../../agents/adapter.ts";
import { adapterOf, adapters, requireAdapter } from "../../agents/all.ts";
import { hasSameWords } from "../../agents/common/own_hook.ts";
import type { Payload } from "../../agents/protocol.ts";
import { toEvent } from "../../agents/read_event.ts";
import { readPayload } from "../../agents/stdin.ts";
import { type Moment, MOMENTS, type OwnHook } from "../../agents/wiring.ts";
import { findCheckout } from "../../git/checkout.ts";
import { runHook as answer, tellModelOfFailures } from "../../hook/run_hook.ts";
import { approvalOf, ownHooksOf, runsInCleat, whyNotRunnable } from "../../agents/own_hooks.ts";
import { readWiredFiles } from "../../install/wired.ts";
import { logProblem } from "../../state/log.ts";
import { skipProblem } from "../../state/record.ts";
import { resolveStateDir } from "../../state/state_dir.ts";
import { Failure, ifReadable, messageOf, tolerate, usage } from "../../system/error.ts";
import { writeAll } from "../../system/files.ts";
import { currentDirectory, resolve } from "../../system/path.ts";
import { processEnv } from "../../system/platform.ts";
import { run as runToEnd } from "../../system/run.ts";
import { commandLine } from "../../system/shell.ts";
import { sendable } from "../../system/signals.ts";
import { printable } from "../../system/text.ts";
import { choice, command, text } from "../command.ts";
import type { Context } from "../context.ts";
import { runScript } from "../hook_script.ts";
import { narrow } from "../permissions.ts";
import { thisProgram } from "../program.ts";
import { RIGHT_FLAGS, type RightFlags, rightsOf } from "../rights.ts";

interface Flags extends RightFlags {
  agent?: string;
  on?: Moment;
  atTop: boolean;
  check: boolean;
}

/** A hook shares its ledger with cleat's own entries, and a project's file cannot name the place. */
function wiredStateDir(adapter: Adapter): string | undefined {
  return readWiredFiles(adapter, currentDirectory(), thisProgram()).files
    .flatMap(({ entries }) => entries).map(({ options }) => options.stateDir)
    // Only a shell could expand one in a line of the user's.
    .find((dir) => dir && !/^[$~]/.test(dir));
}

/** Most events always run the hook, which then reads the payload itself. */
function dependsOnPayload({ name }: Adapter, moment: Moment): boolean {
  return moment === "stop" ||
    adapters.some(({ protocol }) =>
      protocol.alsoRuns === name && protocol.projectDir?.(processEnv)
    );
}

/** Not for a turn that the agent has not ended itself, nor for a client that has its own entry. */
function isDue({ name }: Adapter, hook: OwnHook, payload: Payload, stateDir: string): boolean {
  const log = (problem: unknown) => logProblem(stateDir, problem);
  const event = tolerate(
    log,
    () => toEvent(payload, { agent: name, env: processEnv, isLenient: true }),
  );
  if (!event) return true;
  if (hook.moment === "stop" && (!event.isOwnEnd || event.subagent)) return false;
  const guest = event.agent !== name && adapterOf(event.agent);
  return !guest || !ownHooksOf(guest, currentDirectory(), log)
    .some((other) => other.moment === hook.moment && hasSameWords(other, hook));
}

/** Whether the user's own config runs the same script. One that is not approved does not run. */
function isUsersToo(adapter: Adapter, { moment, words: [first, ...rest] }: OwnHook): boolean {
  const words = [resolve(first), ...rest];
  return ownHooksOf(adapter, currentDirectory(), skipProblem).some((other) =>
    !other.isShared && other.moment === moment && hasSameWords(other, { words }) &&
    approvalOf(adapter, other) === "approved"
  );
}

/** Without a payload, the program reads this process's stdin. */
async function runProgram(words: string[], payload?: Payload): Promise<number> {
  const { code, stdout, stderr } = await runToEnd(words, {
    input: payload && `${JSON.stringify(payload)}\n`,
    inheritsStdin: true,
    onStart(pid) {
      // A client that stops waiting ends only this process.
      for (const signal of sendable("SIGTERM")) {
        Deno.addSignalListener(signal, () => ifReadable(() => Deno.kill(pid, signal)));
      }
    },
  });
  writeAll(Deno.stdout, stdout);
  writeAll(Deno.stderr, stderr);
  return code;
}

async function start(
  words: string[],
  flags: Flags,
  stateDir: string,
  payload?: Payload,
): Promise<number> {
  const cwd = currentDirectory();
  const problem = whyNotRunnable(words, cwd);
  if (problem) throw new Failure("not_found", problem);
  const script = resolve(words[0]);
  if (!runsInCleat(script)) return await runProgram(words, payload);
  if (payload) {
    // This process has used up its stdin, which the script expects to read.
    const rights = rightsOf(flags).map((right) => `--allow-${right}`);
    return await runProgram([...thisProgram(), "run-hook", ...rights, "--", ...words], payload);
  }
  const project = [findCheckout(cwd)?.root ?? cwd];
  tellModelOfFailures(commandLine("posix", words));
  await runScript(
    script,
    words.slice(1),
    () =>
      narrow(flags.allowRun ? "wrapper" : "hook", stateDir, {
        read: flags.allowRead ? project : [],
        write: flags.allowWrite ? project : [],
      }),
  );
  // The process ends when the script has nothing left to do, as it would under `deno run`.
  return await new Promise(() => {});
}

/** Clients show nothing of a hook that exits 0, so the model is asked to tell the person. */
function reportOff(words: string[], error: unknown, stateDir: string, payload?: Payload) {
  const message = `The hook ${commandLine("posix", words)} did not run: ${messageOf(error)}`;
  console.error(printable(`cleat: ${message}`));
  logProblem(stateDir, new Failure("bad_config", message));
  const said = `cleat: ${
    message.replace(/\.$/, "")
  }. Tell the user, who can check it with \`cleat doctor\`.`;
  return answer((call) => call.sayOnce("cleat-hook-off", said), { stateDir, payload });
}

async function run(context: Context, flags: Flags): Promise<void> {
  const words = context.trailing;
  if (!words?.length) throw usage("Give the command to run after --");
  if (flags.check) {
    return await runScript(resolve(words[0]), [], () => Deno.exit(0))
      .catch((error) => context.print(printable(messageOf(error).split("\n")[0])));
  }
  const adapter = flags.agent === undefined ? undefined : requireAdapter(flags.agent);
  const stateDir = resolveStateDir(context.flags.stateDir ?? (adapter && wiredStateDir(adapter)));
  Deno.env.set("CLEAT_STATE_DIR", stateDir);
  let payload: Payload | undefined;
  try {
    if (adapter && flags.on && dependsOnPayload(adapter, flags.on)) {
      payload = await readPayload();
      if (payload && !isDue(adapter, { moment: flags.on, words }, payload, stateDir)) return;
    }
    const top = flags.atTop && findCheckout(currentDirectory())?.root;
    if (top) Deno.chdir(top);
    if (adapter && flags.atTop && isUsersToo(adapter, { moment: flags.on!, words })) return;
    context.process.exitCode = await start(words, flags, stateDir, payload);
  } catch (error) {
    await reportOff(words, error, stateDir, payload);
  }
}

export const runHook = command<Flags>({
  brief: "Run a hook of your own",
  details:
    "`cleat install --on` wires this for you. CMD gets the hook's input on stdin, and its stdout is the reply. A .ts or .js file with no #! line runs inside cleat, and reaches only the state dir. It exits with CMD's status.",
  usage: ["[--allow-run] [--allow-read] [--allow-write] -- CMD..."],
  examples: ["cleat run-hook -- ./guard.ts"],
  trailing: true,
  noJson: true,
  flags: {
    agent: text("A", "The agent whose config has this line"),
    on: choice([...MOMENTS], "The event that it is wired to"),
    atTop: { brief: "Run at the top of the checkout" },
    check: { brief: "Load the script, run none of it, and print what is wrong", hidden: true },
    ...RIGHT_FLAGS,
  },
  run,
});

import { type OnProblem, usage } from "../base/error.ts";
import { locate } from "../base/shell.ts";
import { HookCall, type OnceOptions } from "../workflows/hook/hook_call.ts";
import { readTextFile } from "../workflows/hook/text_file.ts";
import { candidatesFrom, textFrom, type Wrapped } from "../workflows/hook/wrapped.ts";
import { checkFlags, type HookArgs, numberFlag } from "./hook_args.ts";
import { narrow } from "./permissions.ts";

/** A hook command. It returns what the agent should get on stdout. */
type HookCommand = (
  args: HookArgs,
  stateDir: string,
  onProblem: OnProblem,
) => Promise<string | null>;

const EVENT_FLAGS = ["event", "provider-session", "pid"];
const DEFAULT_TIMEOUT_SECONDS = 10;

function readCall(
  agent: string | undefined,
  ...[args, stateDir, onProblem]: Parameters<HookCommand>
): Promise<HookCall> {
  return HookCall.read({
    agent,
    eventName: args.flags.get("event"),
    providerSession: args.flags.get("provider-session"),
    pid: numberFlag(args, "pid", 1, 2 ** 32),
    stateDir,
    onProblem,
  });
}

function wrapped(args: HookArgs): Wrapped {
  if (!args.command?.length) throw usage("Give the command to run after --");
  const seconds = numberFlag(args, "timeout", 0.1, 600) ?? DEFAULT_TIMEOUT_SECONDS;
  const [program, ...rest] = args.command;
  return { words: [locate(program), ...rest], timeoutMs: seconds * 1000 };
}

function perOf({ flags }: HookArgs): OnceOptions["per"] {
  const per = flags.get("per") ?? "window";
  if (per === "window" || per === "conversation") return per;
  throw usage("--per must be window or conversation");
}

const hook: HookCommand = async (args, stateDir, onProblem) => {
  narrow("hook", stateDir);
  checkFlags(args, EVENT_FLAGS);
  if (args.positionals.length !== 1 || args.command) {
    throw usage("Give one agent: cleat hook <agent>");
  }
  await readCall(args.positionals[0], args, stateDir, onProblem);
  return null;
};

const once: HookCommand = async (args, stateDir, onProblem) => {
  const { flags, positionals: [key, ...more] } = args;
  checkFlags(args, [...EVENT_FLAGS, "agent", "per", "text", "file", "check", "timeout"]);
  const sources = ["text", "file", "check"].filter((name) => flags.has(name)).length +
    (args.command ? 1 : 0);
  if (key === undefined || more.length || sources !== 1) {
    throw usage("Give one key, and one of --text, --file, --check and -- CMD");
  }
  const per = perOf(args);
  const command = args.command && wrapped(args);
  // Read while that is still allowed. A failure waits until the event has been recorded.
  const given = flags.get("file");
  const reading = given === undefined
    ? undefined
    : Promise.try(() => readTextFile(given, Deno.cwd()));
  reading?.catch(() => {});
  narrow(command ? "wrapper" : "hook", stateDir);

  const call = await readCall(flags.get("agent"), args, stateDir, onProblem);
  if (flags.has("check")) return await call.claim(key, { per }) ? "first" : null;
  const file = await reading;
  const run = () => textFrom(command!, call);
  return await call.once(key, file?.text ?? flags.get("text") ?? run, { per, file: file?.path });
};

const offer: HookCommand = async (args, stateDir, onProblem) => {
  narrow("wrapper", stateDir);
  checkFlags(args, [...EVENT_FLAGS, "agent", "high", "timeout"]);
  if (args.positionals.length) throw usage("Give the command to run after --");
  const [command, high] = [wrapped(args), numberFlag(args, "high", 0, 1)];
  const call = await readCall(args.flags.get("agent"), args, stateDir, onProblem);
  const isSynthetic = call.event.kind === "prompt" && call.event.prompt === undefined;
  if (!call.delivers || isSynthetic) return null;
  return await call.offer(await candidatesFrom(command, call, onProblem), high);
};

export const HOOK_COMMANDS: Record<string, HookCommand> = { hook, once, offer };

import { type OnProblem, tolerate, usage } from "../base/error.ts";
import { locate } from "../base/shell.ts";
import { collisions } from "../workflows/hook/collisions.ts";
import { HOOK_FLAGS } from "../workflows/hook/flags.ts";
import { type Adviser, answer, hear, type HookOptions } from "../workflows/hook/pipeline.ts";
import { claimKey, type OnceOptions } from "../workflows/hook/reply.ts";
import { inProject, readAhead } from "../workflows/hook/text_file.ts";
import { recommender, textFrom, type Wrapped } from "../workflows/hook/wrapped.ts";
import { checkFlags, type HookArgs, numberFlag } from "./hook_args.ts";
import { narrow } from "./permissions.ts";

/** A hook command. It returns what the agent should get on stdout. */
export type HookCommand = (
  args: HookArgs,
  stateDir: string,
  onProblem: OnProblem,
) => Promise<string | null>;

const DEFAULT_TIMEOUT_SECONDS = 10;

export function hookOptions(
  agent: string | undefined,
  ...[args, stateDir, onProblem]: Parameters<HookCommand>
): HookOptions {
  return {
    agent,
    eventName: args.flags.get("event"),
    providerSession: args.flags.get("provider-session"),
    pid: numberFlag(args, "pid", 1, 2 ** 32),
    stateDir,
    onProblem,
  };
}

/** Checks the arguments of `cleat hook`, and returns its agent and the advisers that need no project. */
export function hookPlan(args: HookArgs): { agent: string; advisers: Adviser[] } {
  checkFlags(args, HOOK_FLAGS.hook);
  if (args.positionals.length !== 1 || args.command) {
    throw usage("Give one agent: cleat hook <agent>");
  }
  return { agent: args.positionals[0], advisers: args.flags.has("collisions") ? [collisions] : [] };
}

function wrapped(args: HookArgs): Wrapped {
  if (!args.command?.length) throw usage("Give the command to run after --");
  const seconds = numberFlag(args, "timeout", 0.1, 600) ?? DEFAULT_TIMEOUT_SECONDS;
  const [program, ...rest] = args.command;
  return {
    words: [locate(tolerate(() => {}, () => inProject(program)) ?? program), ...rest],
    timeoutMs: seconds * 1000,
  };
}

function perOf({ flags }: HookArgs): OnceOptions["per"] {
  const per = flags.get("per") ?? "window";
  if (per === "window" || per === "conversation") return per;
  throw usage("--per must be window or conversation");
}

export const hook: HookCommand = async (args, stateDir, onProblem) => {
  narrow("hook", stateDir);
  const { agent, advisers } = hookPlan(args);
  return await answer(await hear(hookOptions(agent, args, stateDir, onProblem)), advisers);
};

export const once: HookCommand = async (args, stateDir, onProblem) => {
  const { flags, positionals: [key, ...more] } = args;
  checkFlags(args, HOOK_FLAGS.once);
  const sources = ["text", "file", "check"].filter((name) => flags.has(name)).length +
    (args.command ? 1 : 0);
  if (key === undefined || more.length || sources !== 1) {
    throw usage("Give one key, and one of --text, --file, --check and -- CMD");
  }
  const per = perOf(args);
  const command = args.command && wrapped(args);
  const given = flags.get("file");
  const fileFor = given === undefined ? undefined : readAhead(given);
  narrow(command ? "wrapper" : "hook", stateDir);

  const heard = await hear(hookOptions(flags.get("agent"), args, stateDir, onProblem));
  if (flags.has("check")) return await claimKey(heard, key, per) ? "first" : null;
  const file = fileFor?.(heard.event.agent);
  const text = file?.text ?? flags.get("text") ?? (() => textFrom(command!, heard));
  return await answer(heard, [(_, reply) => reply.sayOnce(key, text, { per, file: file?.path })]);
};

export const offer: HookCommand = async (args, stateDir, onProblem) => {
  checkFlags(args, HOOK_FLAGS.offer);
  if (args.positionals.length) throw usage("Give the command to run after --");
  const adviser = recommender(wrapped(args), numberFlag(args, "high", 0, 1));
  narrow("wrapper", stateDir);
  const heard = await hear(hookOptions(args.flags.get("agent"), args, stateDir, onProblem));
  return await answer(heard, [adviser]);
};

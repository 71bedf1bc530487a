import type { AgentEvent } from "../agents/event.ts";
import { collisions } from "../hook/collisions.ts";
import type { HookContext } from "../hook/context.ts";
import { HOOK_FLAGS } from "../hook/flags.ts";
import { buildReplyWithMail, expectingMail } from "../hook/mail.ts";
import { claimKey, type OnceOptions, say } from "../hook/once.ts";
import { buildReply, readAndRecord } from "../hook/pipeline.ts";
import { bootInfoFor } from "../hook/record.ts";
import { ruleContextOf, rulesSource } from "../hook/rules.ts";
import { inProject, readAhead } from "../hook/text_file.ts";
import { recommender, textFrom, type Wrapped } from "../hook/wrapped.ts";
import { splitNames } from "../rules/reader.ts";
import { type OnProblem, tolerate, usage } from "../system/error.ts";
import { locate } from "../system/shell.ts";
import { checkFlags, type HookArgs, numberFlag } from "./hook_args.ts";
import { narrow } from "./permissions.ts";

/** A hook command. It returns what the agent should get on stdout. */
export type HookCommand = (
  args: HookArgs,
  stateDir: string,
  onProblem: OnProblem,
) => Promise<string | null>;

const DEFAULT_TIMEOUT_SECONDS = 10;

/**
 * Reads the event and records it. Only the payload tells where the project is, and whether cleat
 * knows the agent's boot and pid namespace yet, so a hook narrows in two steps.
 */
function record(
  agent: string | undefined,
  [args, stateDir, onProblem]: Parameters<HookCommand>,
  narrowFor: (event: AgentEvent) => void,
  amend?: (event: AgentEvent) => AgentEvent,
): Promise<HookContext> {
  const options = {
    agent,
    eventName: args.flags.get("event"),
    providerSession: args.flags.get("provider-session"),
    pid: numberFlag(args, "pid", 1, 2 ** 32),
    stateDir,
    onProblem,
  };
  return readAndRecord(
    options,
    (event) => {
      const stamp = bootInfoFor(stateDir, event, onProblem);
      narrowFor(event);
      return stamp;
    },
    false,
    amend,
  );
}

function wrapped(args: HookArgs, onProblem: OnProblem): Wrapped {
  if (!args.command?.length) throw usage("Give the command to run after --");
  const seconds = numberFlag(args, "timeout", 0.1, 600) ?? DEFAULT_TIMEOUT_SECONDS;
  const [program, ...rest] = args.command;
  return {
    words: [locate(tolerate(onProblem, () => inProject(program)) ?? program), ...rest],
    timeoutMs: seconds * 1000,
  };
}

function perOf({ flags }: HookArgs): OnceOptions["per"] {
  const per = flags.get("per") ?? "window";
  if (per === "window" || per === "conversation") return per;
  throw usage("--per must be window or conversation");
}

const hook: HookCommand = async (args, stateDir, onProblem) => {
  const { flags, positionals: [agent, ...more] } = args;
  narrow(flags.has("rules") ? "locating" : "wrapper", stateDir);
  checkFlags(args, HOOK_FLAGS.hook);
  if (agent === undefined || more.length || args.command) {
    throw usage("Give one agent: cleat hook <agent>");
  }
  // The user has allowed messages for this agent, and not for another that runs its config.
  const hasMail = (event: AgentEvent) => flags.has("messages") && event.agent === agent;
  const sources = flags.has("collisions") ? [collisions] : [];
  const context = await record(agent, [args, stateDir, onProblem], (event) => {
    const ruleContext = flags.has("rules")
      ? tolerate(onProblem, () => ruleContextOf(stateDir, event, onProblem))
      : undefined;
    narrow("hook", stateDir, { read: ruleContext?.project.readable });
    // An agent that runs another's config would take that one's settings for its own.
    const loads = event.agent === agent ? splitNames(flags.get("loads")) : [];
    if (ruleContext) sources.push(rulesSource(ruleContext, loads));
  }, (event) => hasMail(event) ? expectingMail(stateDir, event, onProblem) : event);
  return await (hasMail(context.event) ? buildReplyWithMail : buildReply)(context, sources);
};

const once: HookCommand = async (args, stateDir, onProblem) => {
  const { flags, positionals: [key, ...more] } = args;
  checkFlags(args, HOOK_FLAGS.once);
  const forms = ["text", "file", "check"].filter((name) => flags.has(name)).length +
    (args.command ? 1 : 0);
  if (key === undefined || more.length || forms !== 1) {
    throw usage("Give one key, and one of --text, --file, --check and -- CMD");
  }
  const per = perOf(args);
  const command = args.command && wrapped(args, onProblem);
  const given = flags.get("file");
  const fileFor = given === undefined ? undefined : readAhead(given);
  narrow("wrapper", stateDir);

  const context = await record(flags.get("agent"), [args, stateDir, onProblem], () => {
    if (!command) narrow("hook", stateDir);
  });
  if (flags.has("check")) return await claimKey(context, key, { per }) ? "first" : null;
  const file = fileFor?.(context.event.agent);
  const text = file?.text ?? flags.get("text") ?? (() => textFrom(command!, context));
  return await buildReply(context, [
    say({ key, text, per, file: file?.path }),
  ]);
};

const offer: HookCommand = async (args, stateDir, onProblem) => {
  checkFlags(args, HOOK_FLAGS.offer);
  if (args.positionals.length) throw usage("Give the command to run after --");
  const source = recommender(wrapped(args, onProblem), numberFlag(args, "high", 0, 1));
  narrow("wrapper", stateDir);
  const context = await record(args.flags.get("agent"), [args, stateDir, onProblem], () => {});
  return await buildReply(context, [source]);
};

export const HOOK_COMMANDS: Map<string, HookCommand> = new Map(
  Object.entries({ hook, once, offer }),
);

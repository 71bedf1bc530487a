import { DEFAULT_HIGH } from "../ledger/keys.ts";
import { asFailure, type CleatError, Failure, messageOf } from "../system/error.ts";
import { writeAll } from "../system/files.ts";
import { processEnv } from "../system/platform.ts";
import { printable } from "../system/text.ts";
import { logProblem } from "../state/log.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import type { HookContext } from "./context.ts";
import { HookCall } from "./hook_call.ts";
import type { Candidate } from "./offer.ts";
import type { OnceOptions, Text } from "./once.ts";
import { PendingMessages } from "./pending_messages.ts";
import { type HookOptions, readForOwnHook } from "./pipeline.ts";

/** From the start of the process. An agent that stops waiting, after 10 s, runs the tool. */
const DENIAL_BY_MS = 8000;

/** `runHook` prints the one reply itself, so the methods that would return a line add to that reply. */
class CollectingCall extends HookCall {
  readonly #pending: PendingMessages;

  constructor(context: HookContext, onDenial: () => void) {
    const pending = new PendingMessages(context, onDenial);
    super(context, pending);
    this.#pending = pending;
  }

  override reply(text: string): null {
    this.say(text);
    return null;
  }

  override async once(key: string, text: Text, options?: OnceOptions): Promise<null> {
    await this.sayOnce(key, text, options);
    return null;
  }

  override offer(candidates: Candidate[], high: number = DEFAULT_HIGH): Promise<null> {
    this.#pending.offer(candidates, high);
    return Promise.resolve(null);
  }
}

let wiredAs: string | undefined;

/** For a hook that cleat has wired. It fails open, so its failure must not pass in silence. */
export function tellModelOfFailures(name: string): void {
  wiredAs = name;
}

function reporter({ stateDir, onProblem }: HookOptions): (error: unknown) => void {
  const log = ({ code, message }: CleatError) => {
    if (processEnv("CLEAT_DEBUG") === "1" || Deno.stdin.isTerminal()) {
      console.error(printable(message));
    }
    logProblem(
      resolveStateDir(stateDir),
      new Failure(code as Failure["code"], `${wiredAs ?? "runHook"}: ${message}`),
    );
  };
  return (error) => {
    const problem = asFailure(error);
    // Without its permissions a hook cannot even log.
    if ([error, problem.cause].some((each) => each instanceof Deno.errors.NotCapable)) {
      console.error(printable(problem.message));
    }
    try {
      (onProblem ?? log)(problem);
    } catch (failure) {
      // The reply must still go out, and only stderr is left to tell.
      console.error(printable(`Cannot report "${problem.message}": ${messageOf(failure)}`));
    }
  };
}

/**
 * A whole hook, for every agent: reads the event, records it, runs `handle`, prints one reply and
 * exits 0. A failure goes to `cleat.log`, and what was said or denied before it still counts. An
 * event that cleat does not know has the kind `activity`. From this call on, `console.log` goes to stderr.
 *
 * Needs `--allow-env`, and the state dir.
 *
 * @example
 * ```ts ignore
 * import { runHook } from "@cleat/cleat";
 *
 * await runHook((call) => {
 *   const { tool } = call.event;
 *   if (tool?.phase === "before" && tool.command?.includes("rm -rf")) call.deny("Ask first.");
 * });
 * ```
 */
export async function runHook(
  handle: (call: HookCall) => unknown,
  options: HookOptions = {},
): Promise<never> {
  const report = reporter(options);
  // Anything else on stdout would make the agent drop the reply.
  for (const method of ["log", "info", "debug", "dir", "table"] as const) {
    console[method] = console.error;
  }
  const abandoned = Promise.withResolvers<void>();
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    report(event.reason);
  });
  // After a throw in a callback, `handle` may never end.
  addEventListener("error", (event) => {
    event.preventDefault();
    report(event.error);
    abandoned.resolve();
  });
  try {
    const call = new CollectingCall(
      await readForOwnHook({ ...options, onProblem: report }, true),
      () =>
        setTimeout(() => {
          report(new Failure("timeout", "The hook was cut short, so that its denial came in time"));
          abandoned.resolve();
        }, Math.max(0, DENIAL_BY_MS - performance.now())),
    );
    await Promise.race([Promise.try(handle, call), abandoned.promise]).catch(async (error) => {
      report(error);
      if (!wiredAs) return;
      const text = `cleat: The hook ${wiredAs} has failed: ${messageOf(error)}. Tell the user.`;
      await call.sayOnce("cleat-hook-failed", text);
    });
    const line = await call.finish();
    if (line) writeAll(Deno.stdout, `${line}\n`);
  } catch (error) {
    report(error);
  }
  Deno.exit(0);
}

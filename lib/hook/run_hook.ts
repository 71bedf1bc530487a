import { asFailure, type CleatError, Failure, tolerate } from "../system/error.ts";
import { writeAll } from "../system/files.ts";
import { processEnv } from "../system/platform.ts";
import { printable } from "../system/text.ts";
import { logProblem } from "../state/log.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { gatheringCall, type HookCall } from "./hook_call.ts";
import { type HookOptions, readAndRecord } from "./pipeline.ts";

/** From the start of the process. An agent that stops waiting, after 10 s, runs the tool. */
const DENIAL_BY_MS = 8000;

function reporter({ stateDir, onProblem }: HookOptions): (error: unknown) => void {
  const log = ({ code, message }: CleatError) => {
    if (processEnv("CLEAT_DEBUG") === "1" || Deno.stdin.isTerminal()) {
      console.error(printable(message));
    }
    logProblem(
      resolveStateDir(stateDir),
      new Failure(code as Failure["code"], `runHook: ${message}`),
    );
  };
  return (error) => {
    const problem = asFailure(error);
    // Without its permissions a hook cannot even log.
    if ([error, problem.cause].some((each) => each instanceof Deno.errors.NotCapable)) {
      console.error(printable(problem.message));
    }
    tolerate(() => {}, () => (onProblem ?? log)(problem));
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
    const call = gatheringCall(
      await readAndRecord({ ...options, onProblem: report }, undefined, true),
      () =>
        setTimeout(() => {
          report(new Failure("timeout", "The hook was cut short, so that its denial came in time"));
          abandoned.resolve();
        }, Math.max(0, DENIAL_BY_MS - performance.now())),
    );
    await Promise.race([Promise.try(handle, call), abandoned.promise]).catch(report);
    const line = await call.finish();
    if (line) writeAll(Deno.stdout, `${line}\n`);
  } catch (error) {
    report(error);
  }
  Deno.exit(0);
}

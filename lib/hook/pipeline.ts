// What happens when an agent calls a hook. Every hook command takes these steps, in this order:
// 1. read the event;
// 2. record it, in the episodes and names (`record.ts`) and then in the ledger (`window_ledger.ts`);
// 3. ask each source for messages (`brief.ts`, `once.ts`, `offer.ts`, `collisions.ts`, `rules.ts`,
//    `mail.ts`);
// 4. send them in one reply (`deliver.ts`), since every client drops a second.
// A hook in TypeScript (`hook_call.ts`, `run_hook.ts`) runs its own code as step 3.
// To add a source, write a `MessageSource` and give it to `buildReply`.
import { MAX_PATHS } from "../agents/common/tools.ts";
import type { AgentEvent } from "../agents/event.ts";
import { toEvent } from "../agents/read_event.ts";
import { readPayload } from "../agents/stdin.ts";
import { logProblem } from "../state/log.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import type { BootInfo } from "../system/boot.ts";
import { checksumOf } from "../system/checksum.ts";
import { asFailure, Failure, type OnProblem, quoted } from "../system/error.ts";
import { processEnv } from "../system/platform.ts";
import { handOverBrief } from "./brief.ts";
import type { HookContext } from "./context.ts";
import { deliverFrom, type MessageSource, textChannel } from "./deliver.ts";
import { canGoOn } from "./go_on.ts";
import { heldTexts } from "./once.ts";
import { applyEvent, withoutSharedPid } from "./record.ts";
import { WindowLedger } from "./window_ledger.ts";

/** How to read a hook's event. */
export interface HookOptions {
  /** Who is calling, where the payload does not show it. */
  agent?: string;
  /** The event's name, where the payload does not hold it. */
  eventName?: string;
  /** Replaces the payload's session id. */
  providerSession?: string;
  /** The agent's process. */
  pid?: number;
  /** The payload, if the caller has read it already. By default it comes from stdin. */
  payload?: Record<string, unknown>;
  /** By default the user's. */
  stateDir?: string;
  /** Gets the failures that the call survives. By default they go to `cleat.log`. */
  onProblem?: OnProblem;
}

/** Reads the event, and records it with the stamp that `onRead` gives. Rejects only if the payload is of no use. */
export async function readAndRecord(
  options: HookOptions,
  onRead?: (event: AgentEvent) => BootInfo | undefined,
  isLenient?: boolean,
  amend: (event: AgentEvent) => AgentEvent = (event) => event,
): Promise<HookContext> {
  const stateDir = resolveStateDir(options.stateDir);
  const onProblem = options.onProblem ?? ((problem) => logProblem(stateDir, problem));
  const survive = (error: unknown) => onProblem(asFailure(error));
  const payload = options.payload ?? await readPayload();
  const read = toEvent(payload, { ...options, env: processEnv, isLenient });
  const event = amend(withoutSharedPid(stateDir, read, onProblem));
  if (event.firstSkippedFile) {
    const problem = `A call of ${event.tool?.name} names over ${MAX_PATHS} files`;
    const first = quoted(event.firstSkippedFile);
    onProblem(new Failure("too_large", `${problem}, so hooks do not see those from ${first} on`));
  }
  const stamp = onRead?.(event);
  // A damaged episode is no reason to keep text from the model.
  const applied = await applyEvent(stateDir, event, onProblem, stamp).catch(survive);
  const wasOver = applied?.before?.state === "idle" || applied?.before?.isTurnOver === true;
  const window = new WindowLedger(stateDir, event, wasOver, onProblem);
  await window.observe().catch(survive);
  const mayGoOn = !!applied?.before && canGoOn(event, applied.before);
  const episode = applied?.open ?? applied?.closed;
  return { stateDir, payload: payload ?? {}, event, episode, mayGoOn, window, onProblem };
}

/**
 * `readAndRecord` for a hook in TypeScript. With `decidesEnd` the end of a turn is left for `endTurn`
 * to record, since the hook may yet send the agent back.
 */
export async function readForOwnHook(
  options: HookOptions,
  decidesEnd: boolean,
): Promise<HookContext> {
  const hook = checksumOf(JSON.stringify([Deno.mainModule, ...Deno.args]));
  let event!: AgentEvent;
  const context = await readAndRecord(options, undefined, decidesEnd, (read) => {
    event = { ...read, hook };
    return decidesEnd && event.isOwnEnd ? { ...event, kind: "activity", isOwnEnd: false } : event;
  });
  return { ...context, event };
}

/** The line for the agent, or `null`. No source is asked on an event that delivers no text. */
export async function buildReply(
  context: HookContext,
  sources: MessageSource[],
): Promise<string | null> {
  const channel = textChannel(context.event);
  if (!channel) return null;
  return await deliverFrom(context, channel, [handOverBrief, heldTexts, ...sources]);
}

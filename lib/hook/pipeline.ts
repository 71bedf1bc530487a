// Every hook command is these steps, in this order:
// 1. read the event;
// 2. record it, in the episodes and names and then in the ledger;
// 3. ask each adviser for text;
// 4. send one reply, since every client drops a second.
import type { AgentEvent } from "../agents/event.ts";
import { toEvent } from "../agents/read_event.ts";
import { readPayload } from "../agents/stdin.ts";
import { logProblem } from "../state/log.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import type { BootInfo } from "../system/boot.ts";
import { asFailure, type OnProblem } from "../system/error.ts";
import { processEnv } from "../system/platform.ts";
import { sayBrief } from "./brief.ts";
import type { HookContext } from "./context.ts";
import { applyEvent } from "./record.ts";
import { Reply } from "./reply.ts";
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

/** Adds to the reply what it has to say about the event, if anything. */
export type MessageSource = (context: HookContext, reply: Reply) => Promise<void>;

/** Reads the event, and records it with the stamp that `onRead` gives. Rejects only if the payload is of no use. */
export async function readAndRecord(
  options: HookOptions,
  onRead?: (event: AgentEvent) => BootInfo | undefined,
  isLenient?: boolean,
): Promise<HookContext> {
  const stateDir = resolveStateDir(options.stateDir);
  const onProblem = options.onProblem ?? ((problem) => logProblem(stateDir, problem));
  const survive = (error: unknown) => onProblem(asFailure(error));
  const payload = options.payload ?? await readPayload();
  const event = toEvent(payload, { ...options, env: processEnv, isLenient });
  const stamp = onRead?.(event);
  // A damaged episode is no reason to keep text from the model.
  const applied = await applyEvent(stateDir, event, onProblem, stamp).catch(survive);
  const wasOver = applied?.before?.state === "idle" || applied?.before?.isTurnOver === true;
  const window = new WindowLedger(stateDir, event, wasOver, onProblem);
  await window.observe().catch(survive);
  return { stateDir, payload: payload ?? {}, event, window, onProblem };
}

/** The line for the agent, or `null`. An adviser that fails costs the others nothing. */
export async function buildReply(
  context: HookContext,
  advisers: MessageSource[],
): Promise<string | null> {
  const reply = Reply.to(context);
  if (!reply) return null;
  for (const advise of [sayBrief, () => reply.release(), ...advisers]) {
    await advise(context, reply).catch((error) => context.onProblem(asFailure(error)));
  }
  return await reply.finish();
}

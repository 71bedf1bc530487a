import type { AgentEvent } from "../agents/event.ts";
import type { Payload } from "../agents/protocol.ts";
import type { OnProblem } from "../system/error.ts";
import type { WindowLedger } from "./window_ledger.ts";

/** An event that has been recorded. */
export interface HookContext {
  stateDir: string;
  payload: Payload;
  event: AgentEvent;
  window: WindowLedger;
  onProblem: OnProblem;
}

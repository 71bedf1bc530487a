import type { AgentEvent } from "../agents/event.ts";
import type { Payload } from "../agents/protocol.ts";
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import type { OnProblem } from "../system/error.ts";
import type { WindowLedger } from "./window_ledger.ts";

/** An event that has been recorded. */
export interface HookContext {
  stateDir: string;
  payload: Payload;
  event: AgentEvent;
  /** The episode that the event has left open, or has closed. */
  episode?: EpisodeRecord;
  /** The client would heed a reply that makes the agent go on. */
  mayGoOn?: boolean;
  window: WindowLedger;
  onProblem: OnProblem;
}

// A reply to the main agent's own end of a turn can make it go on. Its row then stays `working`.
import type { AgentEvent } from "../agents/event.ts";
import { protocolOf } from "../agents/hooks.ts";
import type { Delivery } from "../agents/protocol.ts";
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import { asFailure } from "../system/error.ts";
import type { HookContext } from "./context.ts";
import { applyEvent } from "./record.ts";

/** The least that any client takes. */
export const GO_ON_DELIVERY: Delivery = { limit: 9_500, unit: "bytes" };

/** Whether the client would heed such a reply to this event. The episode is as it was before. */
export function canGoOn(event: AgentEvent, { timesGoneOn }: EpisodeRecord): boolean {
  const { goOn } = protocolOf(event.agent);
  if (!goOn || !event.isOwnEnd || event.kind !== "stop") return false;
  return timesGoneOn < (goOn.maxInARow ?? Infinity);
}

/** Records the end of the turn again, if the reply is not the one that was expected. */
export async function settleTurn(context: HookContext, goesOn: boolean): Promise<void> {
  const { stateDir, event, onProblem } = context;
  if (goesOn === (event.goesOn ?? false)) return;
  await applyEvent(stateDir, { ...event, goesOn }, onProblem)
    .catch((error) => onProblem(asFailure(error)));
}

// A reply to the main agent's own end of a turn can make it go on. Its row then stays `working`.
import type { AgentEvent } from "../agents/event.ts";
import { protocolOf } from "../agents/hooks.ts";
import type { Delivery } from "../agents/protocol.ts";
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import { fit } from "../ledger/fit.ts";
import { asFailure } from "../system/error.ts";
import type { HookContext } from "./context.ts";
import { applyEvent, peekAtEpisode } from "./record.ts";

/** The least that any client takes. */
export const GO_ON_DELIVERY: Delivery = { limit: 9_500, unit: "bytes" };

/** Whether the client would heed such a reply to this event. The episode is as it was before. */
export function canGoOn(event: AgentEvent, { timesGoneOn }: EpisodeRecord): boolean {
  const { goOn } = protocolOf(event.agent);
  if (!goOn || !event.isOwnEnd || event.kind !== "stop") return false;
  return timesGoneOn < (goOn.maxInARow ?? Infinity);
}

/** Enough of a text to know it again in a prompt. */
const START_LENGTH = 80;

/**
 * Records the end of the turn for a hook in TypeScript, and returns the line that sends the agent
 * back with `text`, if there is one and this hook has not done so since the user's prompt.
 */
export async function endTurn(context: HookContext, text: string): Promise<string | null> {
  const { stateDir, event, onProblem } = context;
  const episode = peekAtEpisode(stateDir, event, onProblem);
  const stop = { ...event, kind: "stop" as const };
  // With no record nothing could keep count, and the agent might never stop.
  const isDue = text && episode && canGoOn(stop, episode) &&
    !episode.sentBack.some(({ hook }) => hook === event.hook);
  if (!isDue) {
    await applyEvent(stateDir, event, onProblem);
    return null;
  }
  const fitted = fit(stateDir, "keepGoing", text, GO_ON_DELIVERY, onProblem);
  const sentBackWith = [...fitted.trim().split(/[\r\n]/, 1)[0]].slice(0, START_LENGTH).join("")
    .trim();
  await applyEvent(stateDir, { ...stop, goesOn: true, sentBackWith }, onProblem);
  return JSON.stringify(protocolOf(event.agent).goOn!.reply(fitted));
}

/** Records the end of the turn again, if the reply is not the one that was expected. */
export async function settleTurn(context: HookContext, goesOn: boolean): Promise<void> {
  const { stateDir, event, onProblem } = context;
  if (goesOn === (event.goesOn ?? false)) return;
  await applyEvent(stateDir, { ...event, goesOn }, onProblem)
    .catch((error) => onProblem(asFailure(error)));
}

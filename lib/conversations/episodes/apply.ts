import { checkConversation } from "../../state/conversation.ts";
import type { OnProblem } from "../../system/error.ts";
import type { EpisodeRecord } from "./episode.ts";
import { mintEpisodeId } from "./episode_id.ts";
import type { EpisodeEvent } from "./event.ts";
import { type Transition, transition } from "./transition.ts";
import { updateOpen, writeEpisodes } from "./writer.ts";

/** A transition, with the episode as it was before. */
export interface Applied extends Transition {
  before?: EpisodeRecord;
}

function decide(before: EpisodeRecord | undefined, event: EpisodeEvent): Applied {
  const now = Date.now();
  const mintId = () => (!before && event.id) || mintEpisodeId(now, (before ?? event.cleared)?.id);
  return { before, ...transition(before, event, new Date(now).toISOString(), mintId) };
}

/** Applies an event to its conversation's episode, under that conversation's lock. */
export async function applyToEpisode(
  stateDir: string,
  event: EpisodeEvent,
  onProblem?: OnProblem,
): Promise<Applied> {
  checkConversation(event.agent, event.providerSession);
  if (event.kind !== "start" && event.kind !== "end") {
    const applied = await updateOpen(stateDir, event, (before) => decide(before, event), onProblem);
    if (applied) return applied;
  }
  return await writeEpisodes(stateDir, [event], async (files) => {
    const applied = decide(files.last, event);
    if (applied.closed) await files.close(applied.closed);
    if (applied.open) await files.keep(applied.open);
    return applied;
  }, onProblem);
}

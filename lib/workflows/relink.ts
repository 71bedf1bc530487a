import { relinkEpisode } from "../episodes/amend.ts";
import type { EpisodeRecord } from "../episodes/episode.ts";
import { moveLedgers } from "../ledger/move.ts";

/** Moves an episode to a new provider session id. After a kill, the same call finishes the move. */
export async function relink(
  dir: string,
  episode: EpisodeRecord,
  providerSession: string,
): Promise<EpisodeRecord> {
  const moved = await relinkEpisode(dir, episode, providerSession);
  if (moved.relinkedFrom !== null) {
    const { agent, relinkedFrom } = moved;
    await moveLedgers(dir, { agent, providerSession: relinkedFrom }, { agent, providerSession });
  }
  return moved;
}

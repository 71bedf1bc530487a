import { relinkEpisode } from "../conversations/episodes/amend.ts";
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import { moveLedgers } from "../ledger/move.ts";
import { moveNames } from "../conversations/names/bind.ts";

/** Moves an episode to a new provider session id. After a kill, the same call finishes the move. */
export async function relink(
  stateDir: string,
  episode: EpisodeRecord,
  providerSession: string,
): Promise<EpisodeRecord> {
  const moved = await relinkEpisode(stateDir, episode, providerSession);
  const { agent, relinkedFrom } = moved;
  if (relinkedFrom !== null) {
    await moveLedgers(stateDir, { agent, providerSession: relinkedFrom }, {
      agent,
      providerSession,
    });
    await moveNames(stateDir, agent, relinkedFrom, providerSession, "relink");
  }
  return moved;
}

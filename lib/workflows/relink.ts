import { relinkEpisode } from "../episodes/amend.ts";
import type { EpisodeRecord } from "../episodes/episode.ts";

/** Moves an episode to a new provider session id. After a kill, the same call finishes the move. */
export async function relink(
  dir: string,
  episode: EpisodeRecord,
  providerSession: string,
): Promise<EpisodeRecord> {
  const moved = await relinkEpisode(dir, episode, providerSession);
  return moved;
}

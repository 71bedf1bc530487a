import { livenessOf, type System } from "../../system/liveness.ts";
import { type EpisodeRecord, isLive, type ListedEpisode } from "./episode.ts";

/** How long an episode whose process cannot be looked at may be silent before it counts as lost. */
const SILENCE_LIMIT_MS = 12 * 60 * 60 * 1000;

/** The episode as another process has it, if one still does. */
export function inOtherProcess(episode: EpisodeRecord, system: System): ListedEpisode | undefined {
  for (const other of episode.others.filter(isLive).reverse()) {
    const fate = livenessOf(other, episode.agent, system);
    if (fate !== "alive") continue;
    const unknown = { endedAt: null, endReason: null, asks: null, problem: null };
    // Its own episode was closed as superseded, so it takes that id only when no other is open.
    const id = episode.state === "closed" ? other.id : episode.id;
    return { ...episode, ...other, ...unknown, id, since: other.lastSeenAt };
  }
}

/** An open episode, which is `lost` if no process has it any more. */
export function withLiveness(episode: EpisodeRecord, system: System): ListedEpisode {
  const { agent, lastSeenAt } = episode;
  const fate = livenessOf(episode, agent, system);
  if (fate === "alive") return episode;
  const reading = { ...episode, isElsewhere: fate === "elsewhere" };
  if (fate !== "gone" && system.now - Date.parse(lastSeenAt) <= SILENCE_LIMIT_MS) return reading;
  return inOtherProcess(episode, system) ?? { ...reading, state: "lost", since: lastSeenAt };
}

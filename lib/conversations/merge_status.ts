import type { ClientStatus } from "../agents/status.ts";
import { type EpisodeRecord, isLive } from "./episodes/episode.ts";

/** How long a client's status may trail its hooks. */
const LAG_MS = 2000;

/** The episode, with whichever is the later word on its state: the hooks' or the witness's. */
export function mergeStatus<T extends EpisodeRecord>(
  episode: T,
  testimony: ClientStatus | undefined,
  now: number,
): T {
  if (!testimony || !isLive(episode)) return episode;
  const { state, at, isCurrent } = testimony;
  const since = Date.parse(episode.since ?? episode.lastSeenAt);
  // A turn that has ended stays so, though a tool that was cut short may report later.
  const endsTurn = state === "idle" && episode.state !== "waiting" && episode.turnAt;
  const heardAt = endsTurn ? Date.parse(episode.turnAt!) : since;
  if (!(Math.max(at, isCurrent ? now - LAG_MS : 0) >= heardAt)) return episode;
  const problem = state === "idle" ? testimony.problem ?? episode.problem : null;
  const asks = state === "waiting" ? testimony.asks ?? episode.asks : null;
  // A whole turn may have passed since, with no hook for its start.
  const isSame = state === episode.state && !(state === "idle" && at > since + LAG_MS);
  if (isSame) return { ...episode, asks, problem };
  const began = new Date(Math.min(now, Math.max(at, heardAt))).toISOString();
  return { ...episode, state, since: began, asks, problem };
}

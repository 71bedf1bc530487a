// Which open episodes a list shows, and in what order.
import { projectOf } from "../../base/checkout.ts";
import { isInside } from "../../base/path.ts";
import type { EpisodeRecord } from "../../episodes/episode.ts";

/** Whoever needs the user comes first. */
export const OPEN_STATES: string[] = ["waiting", "idle", "working", "lost"];

export interface Filter {
  states?: string[];
  /** Only this project and its worktrees. */
  project?: string;
}

export function selectEpisodes(
  episodes: EpisodeRecord[],
  { states, project }: Filter,
): EpisodeRecord[] {
  const rank = (e: EpisodeRecord) => OPEN_STATES.indexOf(e.state);
  // Among those that wait, the longest wait leads. Elsewhere the latest activity does.
  const time = (e: EpisodeRecord) =>
    e.state === "waiting" ? Date.parse(e.since ?? e.lastSeenAt) : -Date.parse(e.lastSeenAt);
  return episodes
    .filter((e) => !states || states.includes(e.state))
    .filter((e) => !project || (e.cwd && isInside(projectOf(e.cwd), project)))
    .sort((a, b) => rank(a) - rank(b) || time(a) - time(b));
}

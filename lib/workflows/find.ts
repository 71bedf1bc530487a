import type { EpisodeRecord } from "../episodes/episode.ts";
import { findById, listOpen } from "../episodes/query.ts";
import { CleatError, type OnProblem, quoted } from "../store/error.ts";

export function openEpisodes(dir: string, onProblem?: OnProblem): EpisodeRecord[] {
  return listOpen(dir, onProblem);
}

/** The episode that a user means by an id, the start of an id, or a name. */
export function findEpisode(dir: string, which: string, onProblem: OnProblem): EpisodeRecord {
  const found = findById(dir, which, onProblem);
  if (found) return found;
  throw new CleatError(
    "not_found",
    `No episode matches ${quoted(which)}: see \`cleat ls\` and \`cleat log\``,
  );
}

/** The one agent that has an open episode under this id. */
export function agentHolding(
  dir: string,
  providerSession: string,
  onProblem: OnProblem,
): string | undefined {
  const agents = listOpen(dir, onProblem).filter((e) => e.providerSession === providerSession).map((
    e,
  ) => e.agent);
  if (agents.length < 2) return agents[0];
  throw new CleatError(
    "ambiguous",
    `${agents.join(" and ")} both use ${quoted(providerSession)}: add --agent`,
  );
}

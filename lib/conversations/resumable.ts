import { adapterOf } from "../agents/all.ts";
import type { OnProblem } from "../system/error.ts";
import { lookAtSystem } from "../system/liveness.ts";
import type { EpisodeRecord, ListedEpisode } from "./episodes/episode.ts";
import { listInterrupted } from "./episodes/query.ts";
import { type Conversation, keyOf } from "./episodes/records.ts";
import { listLaunches, livenessOfLaunch } from "./launches/launch_record.ts";
import { withName } from "./lookup.ts";

/** The conversations that a running launch has resumed, though it may have gone on to another. */
function beingResumed(stateDir: string): Conversation[] {
  const system = lookAtSystem();
  return listLaunches(stateDir)
    .filter((ticket) => ticket.resumes !== null && livenessOfLaunch(ticket, system) === "alive")
    .map(({ agent, resumes }) => ({ agent, providerSession: resumes }));
}

/** What was lost or interrupted and has not been continued, the latest first. `open` is every open episode. */
export function resumable(
  stateDir: string,
  open: ListedEpisode[],
  onProblem: OnProblem = () => {},
): EpisodeRecord[] {
  const cut = listInterrupted(stateDir, onProblem);
  const taken = new Set([...open, ...cut.length ? beingResumed(stateDir) : []].map(keyOf));
  const interrupted = cut.filter((e) => !taken.has(keyOf(e))).map((
    episode,
  ) => withName(stateDir, episode, onProblem));
  return [...open.filter(({ state }) => state === "lost"), ...interrupted]
    .filter(({ agent, prompted, providerSession }) =>
      prompted && providerSession && adapterOf(agent)
    )
    // A closed episode keeps its name, and only without that is the hand-over looked up.
    .filter((episode) => !withName(stateDir, { ...episode, name: null }, () => {}).handedTo)
    .sort((a, b) => Date.parse(b.lastSeenAt) - Date.parse(a.lastSeenAt));
}

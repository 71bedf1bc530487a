import { adapterOf, adapters } from "../agents/all.ts";
import { projectOf } from "../git/checkout.ts";
import { fileIn, filesIn } from "../state/folder.ts";
import { unlessCorrupt } from "../state/record.ts";
import { Failure, type OnProblem, quoted, tolerate } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { livenessOf, lookAtSystem } from "../system/liveness.ts";
import { directoryIfAny } from "../system/path.ts";
import type { EpisodeRecord, ListedEpisode } from "./episodes/episode.ts";
import {
  findById,
  listInterrupted,
  listOpen,
  openEpisodeOf,
  readClosed,
} from "./episodes/query.ts";
import { activityPath, hasClosed, keyOf, lastRecordOf } from "./episodes/records.ts";
import { jobOf } from "./job_name.ts";
import { presentEpisodes } from "./list.ts";
import { NAME_INDEX, namePath, type NameRecord, readName, standingOf } from "./names/records.ts";

/** An episode under its conversation's present name. A closed one keeps the name that it had. */
export function withName(
  stateDir: string,
  episode: EpisodeRecord,
  onProblem?: OnProblem,
): ListedEpisode {
  if (episode.state === "closed" && episode.name !== null) return episode;
  const standing = tolerate(
    onProblem,
    () => standingOf(stateDir, episode.agent, episode.providerSession, onProblem),
  );
  if (!standing) return episode;
  const { names, handOver } = standing;
  if (names.length) return { ...episode, name: names[0].name };
  const isLeft = handOver && (episode.turnAt ?? "") < handOver.at;
  // The limit that it ran into no longer needs anyone.
  return { ...episode, name: null, ...isLeft && { handedTo: handOver.agent, problem: null } };
}

/** For open episodes. One listing costs less than a failed read for each that has no name. */
export function withNames(
  stateDir: string,
  open: ListedEpisode[],
  onProblem?: OnProblem,
): ListedEpisode[] {
  const indexed = new Set(tolerate(onProblem, () => filesIn(stateDir, NAME_INDEX)));
  return open.map((e) =>
    indexed.has(fileIn(stateDir, NAME_INDEX, keyOf(e)))
      ? withName(stateDir, e, onProblem)
      : { ...e, name: null }
  );
}

/** A record that cannot be read is skipped, so that it holds up no work on another. */
export function openEpisodes(stateDir: string, onProblem: OnProblem = () => {}): ListedEpisode[] {
  return withNames(stateDir, presentEpisodes(stateDir, onProblem), onProblem);
}

/** A conversation's open episode, or else its last closed one. */
export function latestEpisodeOf(
  stateDir: string,
  agent: string,
  providerSession: string,
  onProblem: OnProblem = () => {},
): EpisodeRecord | undefined {
  const conversation = { agent, providerSession };
  const open = openEpisodeOf(stateDir, conversation, onProblem);
  if (open) return open;
  const last = unlessCorrupt(() => lastRecordOf(stateDir, conversation), onProblem);
  if (!last || !hasClosed(stateDir, last.id)) return undefined;
  return unlessCorrupt(() => readClosed(stateDir, last.id), onProblem) ?? last;
}

/** Where a name's conversation began. */
export function directoryOf(stateDir: string, { agent, token, cwd, project }: NameRecord): string {
  return cwd ?? latestEpisodeOf(stateDir, agent, token)?.launchDir ?? project;
}

function findByName(
  stateDir: string,
  name: string,
  onProblem: OnProblem,
): EpisodeRecord | undefined {
  const cwd = directoryIfAny();
  const here = cwd && readName(namePath(stateDir, { project: projectOf(cwd), name }));
  if (here) return latestEpisodeOf(stateDir, here.agent, here.token, onProblem);
  // `ls` shows the names of other projects too.
  const found = openEpisodes(stateDir).filter((episode) =>
    episode.name === name || (episode.name && jobOf(episode) === name)
  );
  if (found.length < 2) return found[0];
  throw new Failure(
    "ambiguous",
    `Several projects have the name ${quoted(name)}`,
    { fix: "Give the episode's id" },
  );
}

function findByConversation(
  stateDir: string,
  providerSession: string,
  onProblem: OnProblem,
): ListedEpisode | undefined {
  if (!providerSession.trim()) return undefined;
  const agents = new Set([
    ...listOpen(stateDir, () => {}).map(({ agent }) => agent),
    ...adapters.map(({ name }) => name),
  ]);
  const found = [...agents].filter((agent) =>
    exists(activityPath(stateDir, keyOf({ agent, providerSession })))
  )
    .flatMap((agent) => latestEpisodeOf(stateDir, agent, providerSession, onProblem) ?? []);
  if (found.length < 2) return found[0];
  const problem = `${found.map(({ agent }) => agent).join(" and ")} both use ${
    quoted(providerSession)
  }`;
  throw new Failure("ambiguous", problem, { fix: "Give the episode's id" });
}

/** The lists show a title where there is no name. */
function findByTitle(stateDir: string, title: string): ListedEpisode | undefined {
  const listed = [...listOpen(stateDir, () => {}), ...listInterrupted(stateDir, () => {})];
  const found = listed.filter((episode) => episode.title === title);
  return found.length === 1 ? found[0] : undefined;
}

/** The episode that a user means by a name, an id, a part of one, the agent's own id, or a title. */
export function findEpisode(stateDir: string, which: string, onProblem: OnProblem): ListedEpisode {
  const found = findByName(stateDir, which, onProblem) ?? findById(stateDir, which, onProblem) ??
    findByConversation(stateDir, which, onProblem) ?? findByTitle(stateDir, which);
  if (found) return withName(stateDir, found, onProblem);
  throw new Failure(
    "not_found",
    `No name or id matches ${quoted(which)}`,
    { fix: "See `cleat ls`, `cleat log` and `cleat find`" },
  );
}

/** What has become of that episode's conversation: as the list shows it, if it is open. */
export function findLatest(stateDir: string, which: string, onProblem: OnProblem): ListedEpisode {
  const found = findEpisode(stateDir, which, onProblem);
  const { agent, providerSession } = found;
  const open = openEpisodes(stateDir, () => {}).find((episode) => keyOf(episode) === keyOf(found));
  const last = open ??
    (providerSession && latestEpisodeOf(stateDir, agent, providerSession) || found);
  return withName(stateDir, last, onProblem);
}

/** Like `findLatest`, but a client whose record was closed by hand counts as live while its process runs. */
export function findRunning(stateDir: string, which: string, onProblem: OnProblem): ListedEpisode {
  const last = findLatest(stateDir, which, onProblem);
  // A client gives a reason of its own.
  const isByHand = last.endReason === "end" && adapterOf(last.agent);
  const runs = isByHand && livenessOf(last, last.agent, lookAtSystem()) === "alive" &&
    !listOpen(stateDir, () => {}).some(({ pid }) => pid === last.pid);
  return runs ? { ...last, state: "idle" } : last;
}

/** The one agent that has an open episode under this id. */
export function agentHolding(
  stateDir: string,
  providerSession: string,
  onProblem: OnProblem,
): string | undefined {
  const holders = listOpen(stateDir, onProblem).filter((e) =>
    e.providerSession === providerSession
  );
  const agents = holders.map(({ agent }) => agent);
  if (agents.length < 2) return agents[0];
  throw new Failure(
    "ambiguous",
    `${agents.join(" and ")} both use ${quoted(providerSession)}`,
    { fix: "Add --agent" },
  );
}

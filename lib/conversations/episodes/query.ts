import { Failure, type OnProblem, quoted, tolerate } from "../../system/error.ts";
import { lookAtSystem, type System } from "../../system/liveness.ts";
import { exists, lastNamesFirst, listDir, readText } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import { compareText } from "../../system/text.ts";
import { DAY_MS } from "../../system/time.ts";
import { directoriesOf, filesIn, folderPath, isStray } from "../../state/folder.ts";
import { yaml } from "../../state/yaml.ts";
import { type EpisodeRecord, fromOpening, type ListedEpisode } from "./episode.ts";
import { isEpisodeId, isShortId, monthOf, monthOfId, shortId, timeOfId } from "./episode_id.ts";
import { inOtherProcess, withLiveness } from "./liveness.ts";
import {
  ACTIVITY,
  activityPath,
  CLOSED,
  closedPath,
  type Conversation,
  hasClosed,
  INTERRUPTED,
  interruptedPath,
  keyOf,
  lastRecordOf,
  OPEN,
  openPaths,
  readEpisode,
  readOpening,
  REOPENED,
  SHARED,
  sharedPath,
} from "./records.ts";

// Readers take no lock: every file is replaced whole, and they skip what a writer would clean up.

/** How nearly every open file begins. Parsing its YAML would be half the time of a list. */
const USUAL_START = /^format: 1\nid: (\w+)\nagent: ([\w-]+)\nproviderSession: ([\w-]+)\n/;

/** The activity record of the episode that the open file is for, if the file's start leads to it. */
function usualActivity(stateDir: string, path: string): EpisodeRecord | undefined {
  const [, id, agent, providerSession] = readText(path)?.match(USUAL_START) ?? [];
  const activity = id ? lastRecordOf(stateDir, { agent, providerSession }) : undefined;
  return activity?.id === id ? activity : undefined;
}

/** For an open file that cannot be read: the activity record that would have that file. */
function activityBehind(stateDir: string, path: string): EpisodeRecord | undefined {
  const found = filesIn(stateDir, ACTIVITY).values()
    .flatMap((file) => [tolerate(() => {}, () => readEpisode(file)) ?? []].flat())
    .filter((episode) => openPaths(stateDir, episode).includes(path)).toArray();
  return found.find(({ state }) => state !== "closed") ?? found[0];
}

/** An open episode has two records, and either one will do if the other is damaged. */
function readOpen(
  stateDir: string,
  path: string,
  onProblem?: OnProblem,
): ListedEpisode | undefined {
  const ifOpen = (episode?: ListedEpisode) =>
    episode && episode.state !== "closed" && !hasClosed(stateDir, episode.id) ? episode : undefined;
  const usual = tolerate(() => {}, () => usualActivity(stateDir, path));
  if (usual) return ifOpen(usual);
  let isDamaged = false as boolean;
  const noted: OnProblem | undefined = onProblem && ((problem) => {
    isDamaged = true;
    onProblem(problem);
  });
  const opening = tolerate(noted, () => readOpening(path, yaml));
  if (!opening) {
    return isDamaged && !isStray(basename(path))
      ? ifOpen(activityBehind(stateDir, path))
      : undefined;
  }
  if (hasClosed(stateDir, opening.id)) return undefined;
  const activity = tolerate(noted, () => lastRecordOf(stateDir, opening));
  if (activity?.id === opening.id) return ifOpen(activity);
  return {
    ...fromOpening(opening),
    ...isDamaged && { damagedFile: activityPath(stateDir, keyOf(opening)) },
  };
}

/** The open files of the episodes of which neither record can be read. No list has those. */
export function unreadableOpen(stateDir: string): string[] {
  return filesIn(stateDir, OPEN).filter((path) =>
    !isStray(basename(path)) && !tolerate(() => {}, () => readOpening(path, yaml)) &&
    exists(path) && !activityBehind(stateDir, path)
  );
}

/** A closed conversation, as a process has it that has not ended with the one that closed it. */
function stillHeld(
  stateDir: string,
  key: string,
  system: System,
  onProblem?: OnProblem,
): ListedEpisode | undefined {
  const last = tolerate(onProblem, () => readEpisode(activityPath(stateDir, key)));
  return last?.state === "closed" ? inOtherProcess(last, system) : undefined;
}

/** Every open episode, oldest first. */
export function listOpen(
  stateDir: string,
  onProblem?: OnProblem,
  system: System = lookAtSystem(),
): ListedEpisode[] {
  const byId = new Map<string, ListedEpisode>();
  for (const path of filesIn(stateDir, OPEN)) {
    // An id may begin like a stray file, so only one that cannot be read counts as such.
    const episode = readOpen(stateDir, path, isStray(basename(path)) ? () => {} : onProblem);
    // In the middle of a relink an episode has two records. The one under the new id counts.
    const twin = episode && byId.get(episode.id);
    if (episode && (!twin || episode.relinkedFrom === twin.providerSession)) {
      byId.set(episode.id, episode);
    }
  }
  const open = [...byId.values()].map((episode) => withLiveness(episode, system));
  const held = listDir(folderPath(stateDir, SHARED))
    .flatMap((key) => stillHeld(stateDir, key, system, onProblem) ?? [])
    // Its process has gone on to another conversation.
    .filter(({ pid }) => !open.some((episode) => episode.pid === pid));
  return [...open, ...held].sort((a, b) => compareText(a.id, b.id));
}

export function openEpisodeOf(
  stateDir: string,
  conversation: Conversation,
  onProblem?: OnProblem,
): ListedEpisode | undefined {
  const system = lookAtSystem();
  const found = openPaths(stateDir, conversation).flatMap((path) =>
    readOpen(stateDir, path, onProblem) ?? []
  );
  const key = keyOf(conversation);
  const open = found.find((episode) => keyOf(episode) === key);
  if (open) return withLiveness(open, system);
  return exists(sharedPath(stateDir, key))
    ? listOpen(stateDir, () => {}, system).find((e) => keyOf(e) === key)
    : undefined;
}

/** The names of the folders in `sessions`, newest first. */
function closedMonths(stateDir: string): string[] {
  return directoriesOf(stateDir, CLOSED).map((path) => basename(path)).sort().reverse();
}

function idOfFile(file: string): string | undefined {
  const id = file.slice(0, -".yaml".length);
  return file.endsWith(".yaml") && isEpisodeId(id) ? id : undefined;
}

/** The ids of closed episodes that start with `prefix`, newest first, from file names alone. */
export function* closedIds(stateDir: string, prefix = ""): Generator<string> {
  const [first, last] = ["0", "z"].map((digit) => prefix.padEnd(16, digit));
  if (prefix && !isEpisodeId(first)) return;
  for (const month of closedMonths(stateDir)) {
    if (prefix && (month < monthOfId(first) || month > monthOfId(last))) continue;
    for (const file of lastNamesFirst(`${folderPath(stateDir, CLOSED)}/${month}`, prefix)) {
      const id = idOfFile(file);
      if (id) yield id;
    }
  }
}

/** The ids of closed episodes that began before `time`, in no order, from file names alone. */
export function closedBefore(stateDir: string, time: number): string[] {
  const last = monthOf(Math.max(0, time));
  return closedMonths(stateDir).filter((month) => month <= last)
    .flatMap((month) => listDir(`${folderPath(stateDir, CLOSED)}/${month}`))
    .flatMap((file) => idOfFile(file) ?? [])
    .filter((id) => timeOfId(id) < time);
}

export function readClosed(stateDir: string, id: string): EpisodeRecord | undefined {
  return readEpisode(closedPath(stateDir, id), yaml);
}

/** Up to `limit` closed episodes, the last to start first. */
export function listClosed(
  stateDir: string,
  limit: number,
  onProblem?: OnProblem,
  isWanted: (episode: EpisodeRecord) => boolean = () => true,
): EpisodeRecord[] {
  const episodes: EpisodeRecord[] = [];
  if (limit <= 0) return episodes;
  for (const id of closedIds(stateDir)) {
    const episode = tolerate(onProblem, () => readClosed(stateDir, id));
    if (episode && isWanted(episode) && episodes.push(episode) >= limit) break;
  }
  return episodes;
}

/** Interrupted episodes that nothing has continued. One that was reopened may also still run. */
export function listInterrupted(stateDir: string, onProblem?: OnProblem): EpisodeRecord[] {
  const read = (key: string): EpisodeRecord | undefined => {
    const last = readEpisode(activityPath(stateDir, key));
    if (last?.state !== "closed") return undefined;
    const isCut = last.endReason === "interrupted" ||
      readText(interruptedPath(stateDir, key)) === REOPENED;
    return isCut ? { ...last, endReason: "interrupted" } : undefined;
  };
  return listDir(folderPath(stateDir, INTERRUPTED))
    .flatMap((key) => tolerate(onProblem, () => read(key)) ?? []);
}

/** The ids that end in `short`. An open episode's hides those of history, which takes long to list. */
function idsEndingIn(stateDir: string, short: string, open: ListedEpisode[]): string[] {
  const isMeant = (id: string) => shortId(id) === short;
  const ids = open.map(({ id }) => id).filter(isMeant);
  return ids.length ? ids : closedBefore(stateDir, Date.now() + 366 * DAY_MS).filter(isMeant);
}

/** The one episode, open or closed, whose id starts with `text`, or has it as its short form. */
export function findById(
  stateDir: string,
  text: string,
  onProblem?: OnProblem,
): ListedEpisode | undefined {
  if (!text) return undefined;
  const open = listOpen(stateDir, onProblem);
  const short = isShortId(text) ? idsEndingIn(stateDir, text, open) : [];
  const ids = new Set(
    short.length ? short : [
      ...open.map(({ id }) => id).filter((id) => id.startsWith(text)),
      ...closedIds(stateDir, text).take(2),
    ],
  );
  if (ids.size > 1) {
    const message = `Several episodes ${short.length ? "end" : "start"} with ${quoted(text)}`;
    throw new Failure("ambiguous", message, { fix: "Give more of the id" });
  }
  const [id] = ids;
  return open.find((episode) => episode.id === id) ?? (id && readClosed(stateDir, id) || undefined);
}

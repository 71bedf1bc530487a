import { directoriesOf, filesIn, folderPath, isStray } from "../../state/folder.ts";
import { ifIntact, orReport, skipProblem, unlessCorrupt } from "../../state/record.ts";
import { yaml } from "../../state/yaml.ts";
import type { OnProblem } from "../../system/error.ts";
import { exists, lastNamesFirst, listDir, readText } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import { type EpisodeRecord, fromOpening, type ListedEpisode } from "./episode.ts";
import { isEpisodeId, monthOf, monthOfId, timeOfId } from "./episode_id.ts";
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
    .flatMap((file) => [ifIntact(() => readEpisode(file)) ?? []].flat())
    .filter((episode) => openPaths(stateDir, episode).includes(path)).toArray();
  return found.find(({ state }) => state !== "closed") ?? found[0];
}

/** An open episode has two records, and either one will do if the other is damaged. */
function readOpen(
  stateDir: string,
  path: string,
  onProblem: OnProblem,
): ListedEpisode | undefined {
  const ifOpen = (episode?: ListedEpisode) =>
    episode && episode.state !== "closed" && !hasClosed(stateDir, episode.id) ? episode : undefined;
  const usual = ifIntact(() => usualActivity(stateDir, path));
  if (usual) return ifOpen(usual);
  let isDamaged = false as boolean;
  const noted: OnProblem = (problem) => {
    isDamaged = true;
    onProblem(problem);
  };
  const opening = orReport(noted, () => readOpening(path, yaml));
  if (!opening) {
    return isDamaged && !isStray(basename(path))
      ? ifOpen(activityBehind(stateDir, path))
      : undefined;
  }
  if (hasClosed(stateDir, opening.id)) return undefined;
  const activity = orReport(noted, () => lastRecordOf(stateDir, opening));
  if (activity?.id === opening.id) return ifOpen(activity);
  return {
    ...fromOpening(opening),
    ...isDamaged && { damagedFile: activityPath(stateDir, keyOf(opening)) },
  };
}

/** The open files of the episodes of which neither record can be read. No list has those. */
export function unreadableOpen(stateDir: string): string[] {
  return filesIn(stateDir, OPEN).filter((path) =>
    !isStray(basename(path)) && !ifIntact(() => readOpening(path, yaml)) &&
    exists(path) && !activityBehind(stateDir, path)
  );
}

/** What the hooks have recorded of the conversations that may be running. */
export interface OpenRecords {
  open: ListedEpisode[];
  /** Closed by one process, while another may still have the conversation. */
  shared: EpisodeRecord[];
}

/** The records alone. `readConversations` checks them against the processes. */
export function readOpenRecords(stateDir: string, onProblem: OnProblem): OpenRecords {
  const byId = new Map<string, ListedEpisode>();
  for (const path of filesIn(stateDir, OPEN)) {
    // An id may begin like a stray file, so only one that cannot be read counts as such.
    const episode = readOpen(stateDir, path, isStray(basename(path)) ? skipProblem : onProblem);
    // In the middle of a relink an episode has two records. The one under the new id counts.
    const twin = episode && byId.get(episode.id);
    if (episode && (!twin || episode.relinkedFrom === twin.providerSession)) {
      byId.set(episode.id, episode);
    }
  }
  const shared = listDir(folderPath(stateDir, SHARED))
    .flatMap((key) => orReport(onProblem, () => readEpisode(activityPath(stateDir, key))) ?? [])
    .filter(({ state }) => state === "closed");
  return { open: [...byId.values()], shared };
}

/** The record of one conversation's open episode. No other conversation's problem is reported. */
export function openRecordOf(
  stateDir: string,
  conversation: Conversation,
  onProblem: OnProblem,
): ListedEpisode | undefined {
  return openPaths(stateDir, conversation)
    .flatMap((path) => readOpen(stateDir, path, onProblem) ?? [])
    .find((episode) => keyOf(episode) === keyOf(conversation));
}

/** The conversation's last episode, if that has closed. */
export function lastClosedOf(
  stateDir: string,
  conversation: Conversation,
  onProblem: OnProblem,
): EpisodeRecord | undefined {
  const last = unlessCorrupt(() => lastRecordOf(stateDir, conversation), onProblem);
  if (!last || !hasClosed(stateDir, last.id)) return undefined;
  return unlessCorrupt(() => readClosed(stateDir, last.id), onProblem) ?? last;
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
  onProblem: OnProblem,
  isWanted: (episode: EpisodeRecord) => boolean = () => true,
): EpisodeRecord[] {
  const episodes: EpisodeRecord[] = [];
  if (limit <= 0) return episodes;
  for (const id of closedIds(stateDir)) {
    const episode = orReport(onProblem, () => readClosed(stateDir, id));
    if (episode && isWanted(episode) && episodes.push(episode) >= limit) break;
  }
  return episodes;
}

/** Interrupted episodes that nothing has continued. One that was reopened may also still run. */
export function listInterrupted(stateDir: string, onProblem: OnProblem): EpisodeRecord[] {
  const read = (key: string): EpisodeRecord | undefined => {
    const last = readEpisode(activityPath(stateDir, key));
    if (last?.state !== "closed") return undefined;
    const isCut = last.endReason === "interrupted" ||
      readText(interruptedPath(stateDir, key)) === REOPENED;
    return isCut ? { ...last, endReason: "interrupted" } : undefined;
  };
  return listDir(folderPath(stateDir, INTERRUPTED))
    .flatMap((key) => orReport(onProblem, () => read(key)) ?? []);
}

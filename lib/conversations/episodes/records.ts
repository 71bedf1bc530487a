// The files that hold episodes. Only `writer.ts` changes them.
import { isReservedOnWindows } from "../../system/file_name.ts";
import { exists, isOlder } from "../../system/files.ts";
import { digest } from "../../system/hash.ts";
import { pooledLock } from "../../system/lock.ts";
import { basename, dirname } from "../../system/path.ts";
import { DAY_MS } from "../../system/time.ts";
import { conversationKey } from "../../state/conversation.ts";
import { fileIn, type Folder } from "../../state/folder.ts";
import { type Codec, corruptRecord, json, readRecord } from "../../state/record.ts";
import { EPISODE, type EpisodeRecord, OPENING, type Opening } from "./episode.ts";
import { isEpisodeId, monthOfId } from "./episode_id.ts";
import { ProviderSessionId } from "./provider_session_id.ts";

export { EPISODE, OPENING };

/** What finds an episode. A blank or `null` id finds the hand episode, whatever the agent. */
export interface Conversation {
  agent: string;
  providerSession: string | null;
}

export function idOf({ providerSession }: Conversation): ProviderSessionId {
  return new ProviderSessionId(providerSession ?? "");
}

/** Unique to a conversation, and safe as a file name. */
export function keyOf(conversation: Conversation): string {
  const id = idOf(conversation);
  return id.isHand ? "hand" : conversationKey(conversation.agent, id.value);
}

/** Ids that could share a file in `sessions-open` share a lock. */
export function lockOf(stateDir: string, conversation: Conversation): string {
  return pooledLock(`${stateDir}/locks/episodes`, idOf(conversation).storeKey.toLowerCase());
}

/** An open episode's fixed facts, for other programs to read. */
export const OPEN: Folder = { name: "sessions-open", suffix: ".yaml", hasAnyName: true };

/** Closed episodes by month. Only an exit status is added later. */
export const CLOSED: Folder = { name: "sessions", suffix: ".yaml", subfolders: /^\d{4}-\d\d$/ };

/** Each conversation's latest episode, with what changes at every event. */
export const ACTIVITY: Folder = { name: "activity", suffix: ".json", read: readEpisode };

/** What an `INTERRUPTED` file holds while an agent has a closed conversation open, and has not said so. */
export const REOPENED = "reopened";

/** Files, empty or `REOPENED`, that let `resume` find what was interrupted without reading all history. */
export const INTERRUPTED: Folder = { name: "interrupted", suffix: "" };

/** Empty files that mark a conversation which one process has closed while another may still have it. */
export const SHARED: Folder = {
  name: "shared",
  suffix: "",
  expiry: {
    canDelete: (path, { processes }) => {
      const { others = [] } = readEpisode(activityPath(dirname(dirname(path)), basename(path))) ??
        {};
      return isOlder(path, DAY_MS) && !others.some(({ pid }) => processes?.has(pid!) ?? true);
    },
  },
};

const MAX_PLAIN_KEY = 120;

/** The files that may hold a conversation's open episode, in the order of lookup. */
export function openPaths(stateDir: string, conversation: Conversation): string[] {
  const { isHand, storeKey, value } = idOf(conversation);
  if (isHand) return [fileIn(stateDir, OPEN, "hand")];
  const isReserved = isReservedOnWindows(storeKey);
  // Windows reserves whatever comes before the first dot.
  const stem = (isReserved ? storeKey.replace(".", "_") : storeKey).slice(0, 80);
  const suffixed = `${stem}~${digest(conversation.agent, value).slice(0, 16)}`;
  const mustSuffix = isReserved || storeKey.length > MAX_PLAIN_KEY || /^hand$/i.test(storeKey);
  return (mustSuffix ? [suffixed] : [suffixed, storeKey]).map((name) =>
    fileIn(stateDir, OPEN, name)
  );
}

export function activityPath(stateDir: string, key: string): string {
  return fileIn(stateDir, ACTIVITY, key);
}

export function interruptedPath(stateDir: string, key: string): string {
  return fileIn(stateDir, INTERRUPTED, key);
}

export function sharedPath(stateDir: string, key: string): string {
  return fileIn(stateDir, SHARED, key);
}

export function closedPath(stateDir: string, id: string): string {
  return fileIn(stateDir, CLOSED, `${monthOfId(id)}/${id}`);
}

/** Closing commits when this file exists, whatever the other records still say. */
export function hasClosed(stateDir: string, id: string): boolean {
  return exists(closedPath(stateDir, id));
}

/** The id becomes a path, so a record with a strange one is corrupt. */
function withValidId<T extends Opening>(path: string, record: T | undefined): T | undefined {
  if (record && !isEpisodeId(record.id)) throw corruptRecord(path, '"id" is not an episode id');
  return record;
}

export function readOpening(path: string, yaml: Codec): Opening | undefined {
  return withValidId(path, readRecord(path, OPENING, yaml));
}

/** Reads an activity record, or with the YAML codec a closed episode. */
export function readEpisode(path: string, codec = json): EpisodeRecord | undefined {
  return withValidId(path, readRecord(path, EPISODE, codec));
}

/** The conversation's activity record: its latest episode, open or closed, as the hooks left it. */
export function lastRecordOf(
  stateDir: string,
  conversation: Conversation,
): EpisodeRecord | undefined {
  return readEpisode(activityPath(stateDir, keyOf(conversation)));
}

import type { OnProblem } from "../../system/error.ts";
import { safeFileName } from "../../system/file_name.ts";
import { isOlder } from "../../system/files.ts";
import { pooledLock, withLock } from "../../system/lock.ts";
import { DAY_MS } from "../../system/time.ts";
import { fileIn, type Folder } from "../../state/folder.ts";
import {
  orSetAside,
  readRecord,
  recordKind,
  type RecordOf,
  writeRecord,
} from "../../state/record.ts";
import type { EpisodeRecord } from "./episode.ts";
import { lastRecordOf } from "./records.ts";

// No payload ties one id to the next. For an agent that holds one conversation at a time, the
// process does, so `processes/` remembers which conversation each one had last.

const LINK = recordKind(1, ({ text }) => ({ providerSession: text }));

export const PROCESS_LINKS: Folder = {
  name: "processes",
  suffix: ".json",
  read: readLink,
  expiry: {
    canDelete: (path, { processes, retentionMs }) =>
      !processes?.has(pidOf(path)) && isOlder(path, Math.min(DAY_MS, retentionMs)) &&
      readLink(path) !== undefined,
    lock: (stateDir, path) => linkLock(stateDir, pidOf(path)),
  },
};

function linkLock(stateDir: string, pid: number): string {
  return pooledLock(`${stateDir}/locks/processes`, String(pid));
}

function linkPath(stateDir: string, agent: string, pid: number): string {
  return fileIn(stateDir, PROCESS_LINKS, safeFileName(agent, String(pid)));
}

function pidOf(path: string): number {
  return Number(path.match(/(\d+)\.json$/)?.[1]);
}

function readLink(path: string): RecordOf<typeof LINK> | undefined {
  return readRecord(path, LINK);
}

/** The latest episode of the conversation that process `pid` was last seen with. */
export function lastEpisodeInProcess(
  stateDir: string,
  agent: string,
  pid: number,
): EpisodeRecord | undefined {
  const providerSession = readLink(linkPath(stateDir, agent, pid))?.providerSession;
  if (providerSession === undefined) return undefined;
  const episode = lastRecordOf(stateDir, { agent, providerSession });
  return episode?.pid === pid ? episode : undefined;
}

export function linkProcess(
  stateDir: string,
  { agent, providerSession }: EpisodeRecord,
  pid: number,
  onProblem?: OnProblem,
): Promise<void> {
  const path = linkPath(stateDir, agent, pid);
  return withLock(linkLock(stateDir, pid), () => {
    const linked = orSetAside(path, () => readLink(path), onProblem);
    if (!providerSession || linked?.providerSession === providerSession) return;
    writeRecord(path, LINK, { ...linked, providerSession });
  });
}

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
    lock: (dir, path) => linkLock(dir, pidOf(path)),
  },
};

function linkLock(dir: string, pid: number): string {
  return pooledLock(`${dir}/locks/processes`, String(pid));
}

function linkPath(dir: string, agent: string, pid: number): string {
  return fileIn(dir, PROCESS_LINKS, safeFileName(agent, String(pid)));
}

function pidOf(path: string): number {
  return Number(path.match(/(\d+)\.json$/)?.[1]);
}

function readLink(path: string): RecordOf<typeof LINK> | undefined {
  return readRecord(path, LINK);
}

/** The latest episode of the conversation that process `pid` was last seen with. */
export function lastEpisodeInProcess(
  dir: string,
  agent: string,
  pid: number,
): EpisodeRecord | undefined {
  const providerSession = readLink(linkPath(dir, agent, pid))?.providerSession;
  if (providerSession === undefined) return undefined;
  const episode = lastRecordOf(dir, { agent, providerSession });
  return episode?.pid === pid ? episode : undefined;
}

export function linkProcess(
  dir: string,
  { agent, providerSession }: EpisodeRecord,
  pid: number,
  onProblem?: OnProblem,
): Promise<void> {
  const path = linkPath(dir, agent, pid);
  return withLock(linkLock(dir, pid), () => {
    const linked = orSetAside(path, () => readLink(path), onProblem);
    if (!providerSession || linked?.providerSession === providerSession) return;
    writeRecord(path, LINK, { ...linked, providerSession });
  });
}

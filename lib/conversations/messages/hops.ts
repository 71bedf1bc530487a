// Ends a loop of agents that tell each other. A message has one hop more than the most that its
// sender has been sent since the user last spoke to it.
import { fileIn, type Folder } from "../../state/folder.ts";
import { readRecord, recordKind, writeRecord } from "../../state/record.ts";
import { safeFileName } from "../../system/file_name.ts";
import { isOlder } from "../../system/files.ts";
import { pooledLock, withLock } from "../../system/lock.ts";
import type { EpisodeRecord } from "../episodes/episode.ts";

export const MAX_HOPS = 16;

const COUNT = recordKind(1, ({ text, numberOrZero }) => ({ hops: numberOrZero, at: text }));

export const HOPS: Folder = {
  name: "hops",
  suffix: ".json",
  read: (path) => readRecord(path, COUNT),
  expiry: { canDelete: (path, { retentionMs }) => isOlder(path, retentionMs) },
};

export function hopsOf(stateDir: string, address: string, { typedAt }: EpisodeRecord): number {
  const count = readRecord(fileIn(stateDir, HOPS, safeFileName(address)), COUNT);
  return count && count.at > (typedAt ?? "") ? count.hops : 0;
}

/** Notes a message to the episode. One from the user has no hops, and starts the count again. */
export function countHops(
  stateDir: string,
  address: string,
  episode: EpisodeRecord,
  hops: number,
): Promise<void> {
  return withLock(pooledLock(`${stateDir}/locks/hops`, address), () => {
    const before = hopsOf(stateDir, address, episode);
    if (!hops && !before) return;
    const count = { hops: hops && Math.max(hops, before), at: new Date().toISOString() };
    writeRecord(fileIn(stateDir, HOPS, safeFileName(address)), COUNT, count);
  });
}

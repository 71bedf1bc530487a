import * as z from "zod/mini";
import type { OnProblem } from "../base/error.ts";
import { safeFileName } from "../base/file_name.ts";
import { pooledLock, withLock } from "../base/lock.ts";
import { orSetAside, readRecord, writeRecord } from "../state/record.ts";
import { lazy } from "../base/schema.ts";
import type { EpisodeRecord } from "./episode.ts";
import { activityPath, keyOf, readEpisode } from "./records.ts";

// No payload ties one id to the next. For an agent that holds one conversation at a time, the
// process does, so `processes/` remembers which conversation each one had last.

const linkSchema = lazy(() => z.object({ providerSession: z.string() }));

export function linkLock(dir: string, pid: number): string {
  return pooledLock(`${dir}/locks/processes`, String(pid));
}

function linkPath(dir: string, agent: string, pid: number): string {
  return `${dir}/processes/${safeFileName(agent, String(pid))}.json`;
}

export function readProcessLink(path: string): string | undefined {
  return readRecord(path, linkSchema)?.providerSession;
}

/** The latest episode of the conversation that process `pid` was last seen with. */
export function lastEpisodeInProcess(
  dir: string,
  agent: string,
  pid: number,
): EpisodeRecord | undefined {
  const providerSession = readProcessLink(linkPath(dir, agent, pid));
  if (providerSession === undefined) return undefined;
  const episode = readEpisode(activityPath(dir, keyOf({ agent, providerSession })));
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
    const linked = orSetAside(path, () => readProcessLink(path), onProblem);
    if (providerSession && linked !== providerSession) writeRecord(path, { providerSession });
  });
}

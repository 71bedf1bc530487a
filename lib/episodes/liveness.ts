import { isSameProcess, type ProcessTable } from "../base/processes.ts";
import type { EpisodeRecord } from "./episode.ts";

/** How long an episode with no known process may be silent before it counts as lost. */
const SILENCE_LIMIT_MS = 12 * 60 * 60 * 1000;

export function isLost(
  { pid, lastSeenAt }: EpisodeRecord,
  processes: ProcessTable | undefined,
  now: number,
): boolean {
  if (processes && pid !== null) return !isSameProcess(processes, pid, lastSeenAt);
  // Process 1 is as old as the boot, and no agent outlives a reboot.
  const hasRebooted = processes?.has(1) && !isSameProcess(processes, 1, lastSeenAt);
  return hasRebooted || now - Date.parse(lastSeenAt) > SILENCE_LIMIT_MS;
}

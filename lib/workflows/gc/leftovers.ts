import { linkLock, readProcessLink } from "../../episodes/process_link.ts";
import { closedMonths } from "../../episodes/query.ts";
import { indexLock } from "../../names/bind.ts";
import { indexPath, namePath, readIndex, readName } from "../../names/records.ts";
import { readTicket } from "../../names/ticket.ts";
import { listDir, remove, TEMP_SUFFIX } from "../../base/files.ts";
import { withLock } from "../../base/lock.ts";
import { isSameProcess, readProcessTable } from "../../base/processes.ts";
import { DAY_MS } from "../../base/time.ts";
import { recordFolders } from "../record_folders.ts";
import { isOlder, type Sweep } from "./sweep.ts";

/** No write takes this long. */
const TEMP_MS = 60 * 60 * 1000;

function filesIn(folder: string, suffix: string): string[] {
  return listDir(folder, suffix).map((name) => `${folder}/${name}`);
}

/** Whether an index file still leads to a name of its conversation. Throws if that cannot be told. */
export function isIndexInUse(dir: string, path: string): boolean {
  return readIndex(path).flatMap((key) => readName(namePath(dir, key)) ?? [])
    .some(({ agent, token }) => indexPath(dir, agent, token) === path);
}

/** Drops what killed launches and writes left, and hints that lead nowhere. */
export async function dropLeftovers(sweep: Sweep): Promise<void> {
  const { dir, options: { retentionMs, dryRun } } = sweep;
  const drop = (path: string) => (dryRun || remove(path), true);
  const dropLocked = (lock: string, path: string, isSpare: () => unknown) =>
    isSpare() && (dryRun || withLock(lock, () => isSpare() && drop(path)));

  // Listed before the processes, so that no file is younger than that table.
  const [tickets, links] = [
    filesIn(`${dir}/tickets`, ".json"),
    filesIn(`${dir}/processes`, ".json"),
  ];
  const processes = readProcessTable();
  await sweep.each("tickets", tickets, (path) => {
    const ticket = readTicket(path);
    if (!ticket) return false;
    const { launcherPid, childPid, ownerPid, createdAt } = ticket;
    if (!processes) return sweep.isExpired(createdAt) && drop(path);
    const isRunning = isSameProcess(processes, launcherPid, createdAt) ||
      [childPid, ownerPid].some((pid) => processes.has(pid ?? -1));
    return !isRunning && drop(path);
  });
  await sweep.each("other", links, (path) => {
    const pid = Number(path.match(/(\d+)\.json$/)?.[1]);
    const isSpare = () =>
      !processes?.has(pid) && isOlder(path, Math.min(DAY_MS, retentionMs)) && readProcessLink(path);
    return dropLocked(linkLock(dir, pid), path, isSpare);
  });
  await sweep.each(
    "other",
    filesIn(`${dir}/name-index`, ".json"),
    (path) => dropLocked(indexLock(dir, path), path, () => !isIndexInUse(dir, path)),
  );
  await sweep.each(
    "other",
    filesIn(`${dir}/overflow`, ".txt"),
    (path) => isOlder(path, retentionMs) && drop(path),
  );

  const months = closedMonths(dir).map((month) => `${dir}/sessions/${month}`);
  const folders = [dir, ...months, ...recordFolders(dir).map(({ path }) => path)];
  await sweep.each(
    "other",
    folders,
    (folder) =>
      sweep.each(
        "tempFiles",
        filesIn(folder, TEMP_SUFFIX),
        (path) => isOlder(path, TEMP_MS) && drop(path),
      ),
  );
}

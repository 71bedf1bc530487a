import { CONVERSATION_FOLDERS } from "../conversations/folders.ts";
import { LAUNCHES } from "../conversations/launches/launch_record.ts";
import { LEDGER_FOLDERS } from "../ledger/paths.ts";
import { RULE_HEADERS } from "../rules/header_cache.ts";
import { directoriesOf, filesIn, type Folder } from "../state/folder.ts";
import { isOlder, listDir, remove, TEMP_SUFFIX } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { readProcessTable } from "../system/processes.ts";
import { WORKSPACE_FOLDERS } from "../workspaces/folders.ts";
import type { Sweep } from "./sweep.ts";

/** No write takes this long. */
const TEMP_MS = 60 * 60 * 1000;

/** Drops the files that their folder's own rule finds spare, and what killed writes left. */
export async function dropLeftovers(sweep: Sweep): Promise<void> {
  const { stateDir, options: { retentionMs, dryRun } } = sweep;
  const dropIf = (canDelete: () => boolean, path: string): boolean => {
    if (!canDelete()) return false;
    if (!dryRun) remove(path, { recursive: true });
    return true;
  };

  const listed = STATE_FOLDERS.filter(({ expiry }) => expiry).map((folder) => ({
    folder,
    files: filesIn(stateDir, folder),
  }));
  const sweeping = { stateDir, retentionMs, processes: readProcessTable() };
  for (const { folder, files } of listed) {
    const { lock, canDelete } = folder.expiry!;
    await sweep.each(folder === LAUNCHES ? "tickets" : "other", files, (path) => {
      const drop = () => dropIf(() => canDelete(path, sweeping), path);
      if (!lock || dryRun) return drop();
      return canDelete(path, sweeping) && withLock(lock(stateDir, path), drop);
    });
  }

  const directories = [
    stateDir,
    ...STATE_FOLDERS.flatMap((folder) => directoriesOf(stateDir, folder)),
  ];
  await sweep.each("other", directories, async (directory) => {
    const temps = listDir(directory, TEMP_SUFFIX).map((name) => `${directory}/${name}`);
    await sweep.each("tempFiles", temps, (path) => dropIf(() => isOlder(path, TEMP_MS), path));
  });
}

/** Every folder of the state dir that holds records. */
export const STATE_FOLDERS: Folder[] = [
  ...CONVERSATION_FOLDERS,
  ...LEDGER_FOLDERS,
  RULE_HEADERS,
  ...WORKSPACE_FOLDERS,
];

import { EPISODE_FOLDERS } from "../conversations/folders.ts";
import { CLOSED } from "../conversations/episodes/records.ts";
import { LEDGER_FOLDERS } from "../ledger/paths.ts";
import { NAME_FOLDERS } from "../conversations/names/folders.ts";
import { RULE_HEADERS } from "../rules/header_cache.ts";
import { directoriesOf, type Folder } from "../state/folder.ts";
import { WORKSPACE_FOLDERS } from "../workspaces/folders.ts";

/** Every folder of the state dir that holds records. */
export const STATE_FOLDERS: Folder[] = [
  ...EPISODE_FOLDERS,
  ...NAME_FOLDERS,
  ...LEDGER_FOLDERS,
  RULE_HEADERS,
  ...WORKSPACE_FOLDERS,
];

/** The directories of those folders, but for the history of closed episodes, which may be huge. */
export function recordFolders(dir: string): { path: string; read: Folder["read"] }[] {
  return STATE_FOLDERS.filter((folder) => folder !== CLOSED).flatMap((folder) =>
    directoriesOf(dir, folder).map((path) => ({ path, read: folder.read }))
  );
}

import type { Folder } from "../state/folder.ts";
import { CONTESTED, EDITS } from "./episodes/edits.ts";
import { JOURNAL } from "./episodes/journal.ts";
import { PROCESS_LINKS } from "./episodes/process_link.ts";
import { ACTIVITY, CLOSED, INTERRUPTED, OPEN, SHARED } from "./episodes/records.ts";

export const EPISODE_FOLDERS: Folder[] = [
  OPEN,
  CLOSED,
  ACTIVITY,
  INTERRUPTED,
  SHARED,
  PROCESS_LINKS,
  JOURNAL,
  EDITS,
  CONTESTED,
];

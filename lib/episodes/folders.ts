import type { Folder } from "../state/folder.ts";
import { CONTESTED, EDITS } from "./edits.ts";
import { JOURNAL } from "./journal.ts";
import { PROCESS_LINKS } from "./process_link.ts";
import { ACTIVITY, CLOSED, INTERRUPTED, OPEN, SHARED } from "./records.ts";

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

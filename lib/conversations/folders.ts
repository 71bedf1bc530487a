import type { Folder } from "../state/folder.ts";
import { CONTESTED, EDITS, GONE } from "./episodes/edits.ts";
import { JOURNAL } from "./episodes/journal.ts";
import { PROCESS_LINKS } from "./episodes/process_link.ts";
import { ACTIVITY, CLOSED, INTERRUPTED, OPEN, SHARED } from "./episodes/records.ts";
import { SEEN } from "./episodes/seen.ts";
import { LAUNCHES } from "./launches/launch_record.ts";
import { WINDOW_REQUESTS } from "./launches/window_request.ts";
import { BELLS } from "./messages/bell.ts";
import { HOPS } from "./messages/hops.ts";
import { MAILBOXES } from "./messages/mailbox.ts";
import { RECEIPTS } from "./messages/receipts.ts";
import { COPIES } from "./names/copies.ts";
import { PROJECTS } from "./names/projects.ts";
import { NAME_INDEX, NAMES } from "./names/records.ts";

export const CONVERSATION_FOLDERS: Folder[] = [
  OPEN,
  CLOSED,
  ACTIVITY,
  INTERRUPTED,
  SHARED,
  SEEN,
  PROCESS_LINKS,
  JOURNAL,
  EDITS,
  CONTESTED,
  GONE,
  NAMES,
  NAME_INDEX,
  PROJECTS,
  LAUNCHES,
  WINDOW_REQUESTS,
  COPIES,
  MAILBOXES,
  BELLS,
  RECEIPTS,
  HOPS,
];

import { readProcessLink } from "../episodes/process_link.ts";
import { readEpisode } from "../episodes/records.ts";
import { readLedgerRecord } from "../ledger/file.ts";
import { readIndex, readName } from "../names/records.ts";
import { readTicket } from "../names/ticket.ts";
import { listDir } from "../base/files.ts";
import { readBinding } from "../workspaces/binding.ts";

export interface RecordFolder {
  path: string;
  /** Reads one of its JSON records, and throws if that is damaged. */
  read?(path: string): unknown;
}

/** One for each project. */
export function nameFolders(dir: string): string[] {
  return listDir(`${dir}/names`).filter((name) => !name.startsWith(".")).map((name) =>
    `${dir}/names/${name}`
  );
}

/** Every folder of the state dir that holds records, but for the history of closed episodes. */
export function recordFolders(dir: string): RecordFolder[] {
  return [
    { path: `${dir}/sessions-open` },
    { path: `${dir}/interrupted` },
    { path: `${dir}/activity`, read: readEpisode },
    { path: `${dir}/processes`, read: readProcessLink },
    { path: `${dir}/ledgers`, read: readLedgerRecord },
    { path: `${dir}/overflow` },
    { path: `${dir}/workspaces`, read: readBinding },
    { path: `${dir}/tickets`, read: readTicket },
    { path: `${dir}/name-index`, read: readIndex },
    ...nameFolders(dir).map((path) => ({ path, read: readName })),
  ];
}

import { safeFileName } from "../system/file_name.ts";
import { isOlder } from "../system/files.ts";
import { basename } from "../system/path.ts";
import { conversationKey } from "../state/conversation.ts";
import { fileIn, type Folder } from "../state/folder.ts";
import { readLedgerRecord } from "./file.ts";

/** A conversation, or one subagent of it. */
export interface Window {
  agent: string;
  providerSession: string;
  subagent?: string;
}

/** Which ledger: the context window's, or the one that lasts for the whole conversation. */
export type Per = "window" | "conversation";

/** A ledger's file name starts with its conversation's key. */
export const LEDGERS: Folder = { name: "ledgers", suffix: ".json", read: readLedgerRecord };

/** The whole of texts that were cut to fit. */
export const OVERFLOW: Folder = {
  name: "overflow",
  suffix: ".txt",
  expiry: { canDelete: (path, { retentionMs }) => isOlder(path, retentionMs) },
};

export const LEDGER_FOLDERS: Folder[] = [LEDGERS, OVERFLOW];

export function keyOfLedger(path: string): string {
  return basename(path).split(/[@.]/, 1)[0];
}

/** A blank session id has no ledger. */
export function ledgerPath(
  stateDir: string,
  window: Window,
  per: Per = "window",
): string | undefined {
  if (!window.providerSession.trim()) return undefined;
  const subagent = window.subagent ? `@${safeFileName(window.subagent)}` : "";
  const key = conversationKey(window.agent, window.providerSession);
  return fileIn(stateDir, LEDGERS, key + (per === "window" ? subagent : ".conversation"));
}

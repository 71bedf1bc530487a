import { fileIn, type Folder } from "../../state/folder.ts";
import { exists, isOlder, remove, writeAtomic } from "../../system/files.ts";
import { DAY_MS } from "../../system/time.ts";
import { idsIn } from "./text.ts";

/** An empty file for each message whose mark has come back in an event, until its sender has seen that. */
export const RECEIPTS: Folder = {
  name: "receipts",
  suffix: "",
  expiry: { canDelete: (path) => isOlder(path, DAY_MS) },
};

/** `text` is what a client says that it has taken. */
export function writeReceipts(stateDir: string, text: string): void {
  for (const id of idsIn(text)) writeAtomic(fileIn(stateDir, RECEIPTS, id), "");
}

export function hasReceipt(stateDir: string, id: string): boolean {
  return exists(fileIn(stateDir, RECEIPTS, id));
}

export function removeReceipt(stateDir: string, id: string): void {
  remove(fileIn(stateDir, RECEIPTS, id));
}

import { fileIn, type Folder } from "../../state/folder.ts";
import { safeFileName } from "../../system/file_name.ts";
import { appendText, exists, isOlder, remove } from "../../system/files.ts";

/** A file for each conversation whose client has said that it watches one. */
export const BELLS: Folder = {
  name: "bells",
  suffix: "",
  expiry: { canDelete: (path, { retentionMs }) => isOlder(path, retentionMs) },
};

function pathOf(stateDir: string, address: string): string {
  return fileIn(stateDir, BELLS, safeFileName(address));
}

/** The path for a client to watch. */
export function makeBell(stateDir: string, address: string): string {
  const path = pathOf(stateDir, address);
  if (!exists(path)) appendText(path, "");
  return path;
}

export function hasBell(stateDir: string, address: string): boolean {
  return exists(pathOf(stateDir, address));
}

/** It writes in place, since a watch on a file does not outlive a rename onto it. */
export function ringBell(stateDir: string, address: string): void {
  if (hasBell(stateDir, address)) appendText(pathOf(stateDir, address), ".");
}

export function removeBell(stateDir: string, address: string): void {
  remove(pathOf(stateDir, address));
}

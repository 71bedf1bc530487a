import { safeFileName } from "../../system/file_name.ts";
import { isOlder } from "../../system/files.ts";
import { type Folder, folderPath } from "../../state/folder.ts";
import type { NameKey } from "./records.ts";

/** The Markdown copies of jobs that were handed over. Each has a folder, which its agent may read. */
export const COPIES: Folder = {
  name: "hand-overs",
  suffix: ".md",
  subfolders: /^[^.]/,
  expiry: { canDelete: (path, { retentionMs }) => isOlder(path, retentionMs) },
};

function folderOf(stateDir: string, { project, name }: NameKey): string {
  return `${folderPath(stateDir, COPIES)}/${safeFileName(project, name)}`;
}

export function copyPath(stateDir: string, key: NameKey): string {
  return `${folderOf(stateDir, key)}/conversation.md`;
}

/** The brief of the job's latest hand-over. */
export function briefPath(stateDir: string, key: NameKey): string {
  return `${folderOf(stateDir, key)}/brief.md`;
}

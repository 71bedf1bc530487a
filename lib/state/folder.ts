// A store declares each of its folders once. Paths, `gc` and `doctor` all follow from that.
import { listDir } from "../system/files.ts";
import type { ProcessTable } from "../system/processes.ts";

/** What `gc` knows when it asks whether a file is still needed. */
export interface Sweeping {
  stateDir: string;
  retentionMs: number;
  /** Read after the files were listed, so that no file is younger than it. */
  processes: ProcessTable | undefined;
}

export interface Folder {
  /** Below the state dir. */
  name: string;
  /** How its files' names end. */
  suffix: string;
  /** One of its own files may begin with a dot. */
  hasAnyName?: boolean;
  /** Its files lie one level down, in the folders whose names match. */
  subfolders?: RegExp;
  /** Reads one of its files, and throws if that is damaged. */
  read?(path: string): unknown;
  /** For files that `gc` can judge one by one. Without it they stay, or go with their episode. */
  expiry?: {
    /** Throws if that cannot be told. */
    canDelete(path: string, sweeping: Sweeping): boolean;
    /** The lock that a writer of the file holds. */
    lock?(stateDir: string, path: string): string;
  };
}

export function folderPath(stateDir: string, { name }: Folder): string {
  return `${stateDir}/${name}`;
}

export function fileIn(stateDir: string, { name, suffix }: Folder, stem: string): string {
  return `${stateDir}/${name}/${stem}${suffix}`;
}

/** The directories that hold the folder's files. */
export function directoriesOf(stateDir: string, folder: Folder): string[] {
  const { subfolders } = folder;
  const path = folderPath(stateDir, folder);
  if (!subfolders) return [path];
  return listDir(path).filter((name) => subfolders.test(name)).map((name) => `${path}/${name}`);
}

/** macOS leaves these beside files on a disk of another kind, and in archives. */
export function isStray(name: string): boolean {
  return name.startsWith("._");
}

export function filesIn(stateDir: string, folder: Folder): string[] {
  return directoriesOf(stateDir, folder).flatMap((path) =>
    listDir(path, folder.suffix).filter((name) => folder.hasAnyName || !isStray(name)).map((name) =>
      `${path}/${name}`
    )
  );
}

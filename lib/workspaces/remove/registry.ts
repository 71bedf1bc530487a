// The repositories that have a trash, so that `gc` and `doctor` find them from anywhere.
import type { OnProblem } from "../../system/error.ts";
import { safeFileName } from "../../system/file_name.ts";
import { isOlder, listDir } from "../../system/files.ts";
import { fileIn, filesIn, type Folder } from "../../state/folder.ts";
import {
  orReport,
  orSetAside,
  readRecord,
  recordKind,
  type RecordOf,
  writeRecord,
} from "../../state/record.ts";
import { foldersOf, type Repository } from "../clone/repository.ts";
import { adminTrash } from "./record.ts";

const PLACE = recordKind(1, ({ text, textsOrEmpty }) => ({
  main: text,
  commonDir: text,
  /** Its folders of workspaces, the current one first. */
  folders: textsOrEmpty,
}));

export const TRASHES: Folder = {
  name: "trashes",
  suffix: ".json",
  read: (path) => readRecord(path, PLACE),
  expiry: {
    canDelete(path, { retentionMs }) {
      const place = readRecord(path, PLACE);
      // The repository may be on a disk that is not there just now.
      return !!place && isOlder(path, retentionMs) && !listDir(adminTrash(place)).length;
    },
  },
};

export function registerTrash(repository: Repository): void {
  const { stateDir, main, commonDir } = repository;
  const path = fileIn(stateDir, TRASHES, safeFileName(commonDir));
  const old = orSetAside(path, () => readRecord(path, PLACE));
  writeRecord(path, PLACE, { ...old, main, commonDir, folders: foldersOf(repository) });
}

export function knownTrashes(stateDir: string, onProblem: OnProblem): RecordOf<typeof PLACE>[] {
  return filesIn(stateDir, TRASHES).flatMap((path) =>
    orReport(onProblem, () => readRecord(path, PLACE)) ?? []
  );
}

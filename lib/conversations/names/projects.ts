// Where each project that has names was last seen, so that they can follow it.
import { fileIn, type Folder } from "../../state/folder.ts";
import { ifIntact, orSetAside, readRecord, recordKind, writeRecord } from "../../state/record.ts";
import { ifReadable } from "../../system/error.ts";
import { fileInfo, isOlder, listDir } from "../../system/files.ts";
import { projectFolder } from "./records.ts";

const LAST_PLACE = recordKind(1, ({ text, textsOrEmpty }) => ({
  project: text,
  /** Where it was before, which is where its earlier conversations say that they ran. */
  former: textsOrEmpty,
}));

const MAX_FORMER = 8;

export const PROJECTS: Folder = {
  name: "projects",
  suffix: ".json",
  read: (path) => readRecord(path, LAST_PLACE),
  expiry: {
    canDelete(path, { stateDir, retentionMs }) {
      const { project } = readRecord(path, LAST_PLACE) ?? {};
      // A launch notes its project before its name is bound.
      return !!project && isOlder(path, retentionMs) &&
        !listDir(projectFolder(stateDir, project)).length;
    },
  },
};

/** An inode outlasts a rename. Its birth tells it from a later folder that got the same number. */
function pathFor(stateDir: string, folder: string): string | undefined {
  const { ino, birthtime } = ifReadable(() => fileInfo(folder)) ?? {};
  return ino && birthtime?.getTime()
    ? fileIn(stateDir, PROJECTS, `${ino}-${birthtime.getTime()}`)
    : undefined;
}

/** The latest first. `folder` is the project's git dir, or outside git the project itself. */
export function placesSeen(stateDir: string, folder: string): string[] {
  const path = pathFor(stateDir, folder);
  const record = path && ifIntact(() => readRecord(path, LAST_PLACE));
  return record ? [record.project, ...record.former] : [];
}

export function notePlace(stateDir: string, folder: string, project: string): void {
  const path = pathFor(stateDir, folder);
  if (!path) return;
  // One that cannot be read for another reason, such as a newer release's, stays as it is.
  const old = ifIntact(() => ({ ...orSetAside(path, () => readRecord(path, LAST_PLACE)) }));
  if (!old || old.project === project) return;
  const former = placesSeen(stateDir, folder).filter((place) => place !== project);
  writeRecord(path, LAST_PLACE, { ...old, project, former: former.slice(0, MAX_FORMER) });
}

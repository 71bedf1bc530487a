// Where a clone's workspaces are, and were. This only reads, and runs no git.
import { ifReadable } from "../../system/error.ts";
import {
  adminFolders,
  adminOf,
  isAttached,
  pathOf,
  spellingOf,
  type Tree,
} from "../../git/admin.ts";
import { commonDirOf, HOME_FILE } from "../../git/checkout.ts";
import { namesakeOf, parseTreePath, treesFolder } from "../../git/tree_paths.ts";
import {
  ifIntact,
  readRecord,
  recordKind,
  type RecordOf,
  skipProblem,
  writeRecord,
} from "../../state/record.ts";
import { changedSince } from "../../system/disk.ts";
import { exists, fileInfo } from "../../system/files.ts";
import { basename, dirname, realPath } from "../../system/path.ts";
import { isSamePath } from "../../system/platform.ts";
import { trashIn } from "../clone/layout.ts";
import { foldersOf, type RepoPaths, type Repository } from "../clone/repository.ts";
import { adminTrash, readEntries, recordedFolder } from "../remove/record.ts";

/** What the git dir remembers, so that it is still known after a move. */
const RECORD = recordKind(1, ({ text, texts }) => ({
  main: text,
  commonDir: text,
  repo: text,
  folders: texts,
  formerMains: texts,
}));

const MAX_FORMER_MAINS = 8;

/** All of it can be found again, so one that is damaged counts as none. */
export function readHome(commonDir: string): RecordOf<typeof RECORD> | undefined {
  return ifIntact(() => readRecord(`${commonDir}/${HOME_FILE}`, RECORD));
}

export function rememberHome(repository: Repository, formerMains: string[] = []): void {
  const { main, commonDir, repo } = repository;
  const old = readHome(commonDir);
  const mains = new Set([...old?.formerMains ?? [], ...formerMains, old?.main ?? main]);
  mains.delete(main);
  const record = {
    ...old,
    main,
    commonDir,
    repo,
    folders: foldersOf(repository),
    formerMains: [...mains].slice(-MAX_FORMER_MAINS),
  };
  if (JSON.stringify(record) === JSON.stringify(old)) return;
  writeRecord(`${commonDir}/${HOME_FILE}`, RECORD, record);
}

export interface MovedTrees {
  home: RepoPaths;
  /** The trees whose links to the git dir, or back, lead to where one of them was. */
  strays: Tree[];
  /** The trees that have lost their clone, of which this one is an older copy. */
  orphans: string[];
  formerMains: string[];
}

/** Whether the folder is the admin's tree, and no clone that is still in place has it. */
function isStray({ path, admin }: Tree): boolean {
  const target = adminOf(path);
  return !!target && basename(target) === basename(admin) &&
    (isSamePath(target, admin) || !isSamePath(pathOf(target), path));
}

/**
 * Whether the admin folder is a backup, and the tree has been worked in since that was taken. A move
 * within one disk keeps the admin folder, which git makes before the tree.
 */
function isOutdatedCopy({ path, admin }: Tree): boolean {
  const [own, tree] = [fileInfo(admin)!, fileInfo(path)!];
  const [copiedAt, madeAt] = [own.birthtime?.getTime(), tree.birthtime?.getTime()];
  return own.dev === tree.dev && !!copiedAt && !!madeAt && copiedAt > madeAt &&
    !isAttached({ path, admin }) && !!changedSince(path, copiedAt);
}

/** The other folders with this clone's trash. A copy of a clone has the records, but not the trees. */
function trashFolders(home: RepoPaths): string[] {
  return readEntries(home, undefined, skipProblem).flatMap((entry) => {
    const folder = recordedFolder(entry);
    if (!folder || folder === home.folder || !exists(`${trashIn(folder)}/${entry.id}`)) return [];
    const commonDir = (entry.main && commonDirOf(entry.main)) ?? home.commonDir;
    const isShared = commonDir !== home.commonDir &&
      exists(`${adminTrash({ commonDir })}/${entry.id}.json`);
    return isShared ? [] : folder;
  });
}

export function findHome(main: string, commonDir: string, folder: string): MovedTrees {
  const record = readHome(commonDir);
  const home: RepoPaths = { main, commonDir, folder, formerFolders: [] };
  // Earlier releases took the last two for a bare repository and for a submodule.
  const known = [folder, ...record?.folders ?? [], treesFolder(commonDir), treesFolder(main)];
  const inUse = new Set(ifReadable(() => trashFolders(home)));
  const mains = new Set([...record?.formerMains ?? [], record?.main ?? main]);
  const strays: Tree[] = [];
  const orphans: string[] = [];
  for (const admin of adminFolders(commonDir)) {
    ifReadable(() => {
      const recorded = pathOf(admin);
      const parts = recorded && parseTreePath(recorded);
      if (!parts || !(namesakeOf(parts.folder) || known.includes(parts.folder))) return;
      const isInPlace = isSamePath(spellingOf(admin), recorded) &&
        isAttached({ path: recorded, admin });
      if (isInPlace) return inUse.add(parts.folder);
      const treeIn = (each: string) => ({
        path: `${each}/${parts.namespace}/${parts.name}`,
        admin,
      });
      const found = [parts.folder, ...known].find((each) => isStray(treeIn(each)));
      if (!found && exists(recorded)) return;
      if (found === parts.folder && isOutdatedCopy(treeIn(found))) return orphans.push(recorded);
      // One that was deleted comes back where it was, if there still is such a place.
      const place = found ?? (exists(parts.folder) ? parts.folder : folder);
      inUse.add(place);
      if (found || place !== parts.folder) strays.push(treeIn(place));
      const old = found && dirname(dirname(adminOf(treeIn(found).path)!));
      if (old && basename(old) === ".git") mains.add(dirname(old));
    });
  }
  home.formerFolders = [...new Set([...inUse].map(realPath))].filter((each) => each !== folder);
  return { home, strays, orphans, formerMains: [...mains].filter((each) => each !== main) };
}

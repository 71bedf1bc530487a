// A trash entry is a removed worktree in two halves, each on the disk where it was, and a record:
//
//   <checkout>.cleat/.trash/<id>/       the tree
//   <git dir>/cleat-trash/<id>/         its git admin folder, as deep as before so that it works
//   <git dir>/cleat-trash/<id>.json     written before anything moves, under the workspace's lock
import * as z from "zod/mini";
import type { Tree } from "../../git/admin.ts";
import { isUsable, treesFolder } from "../../git/tree_paths.ts";
import {
  corruptRecord,
  ifIntact,
  orReport,
  orSetAside,
  readRecord,
  recordKind,
  type RecordOf,
  throwProblem,
  writeRecord,
} from "../../state/record.ts";
import { ifReadable, type OnProblem } from "../../system/error.ts";
import { exists, listDir, remove } from "../../system/files.ts";
import { openEnum, openObject } from "../../system/schema.ts";
import { compareText } from "../../system/text.ts";
import { identitySchema, originFields } from "../clone/claim.ts";
import { namespaceOf } from "../clone/identity.ts";
import {
  branchOf,
  entryPrefixOf,
  keyOfWorkspace,
  trashIn,
  type WorkspaceKey,
} from "../clone/layout.ts";
import { foldersOf, type RepoPaths, type Repository } from "../clone/repository.ts";

/**
 * Only `whole` and `expired` last. Any other stage is a job that the next command finishes.
 * An `expired` entry has no files. It tells a restore what is missing.
 */
export type Stage = "moving" | "saved" | "whole" | "restoring" | "expiring" | "expired";

export const REMOVAL = recordKind(
  1,
  ({ text, textOrNull, numberOrZero, textsOrEmpty, flagOrFalse }) => ({
    id: text,
    stage: openEnum<Stage>(),
    identity: identitySchema(),
    /** The claim that the tree had, and its base. */
    claim: text,
    base: text,
    removedAt: text,
    /** `vanished`: the folder had been deleted. `displaced`: a restore needed its place. */
    cause: openEnum<"removed" | "vanished" | "displaced">(),
    ...originFields(),
    /** If a merge removed it: the job's commit, the branch that got the work, and that branch's commit. */
    landed: textOrNull,
    mergedInto: textOrNull,
    landing: textOrNull,
    /** The name of its admin folder, and the text of its `.git` file. */
    adminName: text,
    gitFile: text,
    submodules: z._default(z.array(openObject({ path: text, commit: text })), () => []),
    /** What a tool rebuilds, once the size limit or expiry has taken it. */
    deleted: textsOrEmpty,
    setup: textsOrEmpty,
    head: textOrNull,
    branch: textOrNull,
    /** The commit with its uncommitted work, and the ref with its stray commits. */
    snapshot: textOrNull,
    history: textOrNull,
    /** It held uncommitted work, or ignored files of its own. */
    hasWork: flagOrFalse,
    /** A restore has taken its work from the ref. One that is moved back leaves no record. */
    wasRestored: flagOrFalse,
    /** Where the main checkout was, and the folder of workspaces that held the tree. */
    main: textOrNull,
    folder: textOrNull,
    wasSparse: flagOrFalse,
    bytes: numberOrZero,
    /** Why it cannot expire. */
    heldBecause: textOrNull,
    /** The first few of the ignored files that expiry took. */
    missing: z._default(text, ""),
  }),
);

export type RemovalRecord = RecordOf<typeof REMOVAL>;

export function adminTrash({ commonDir }: Pick<RepoPaths, "commonDir">): string {
  return `${commonDir}/cleat-trash`;
}

export function recordedFolder({ folder, main }: RemovalRecord): string | undefined {
  return folder ?? (main ? treesFolder(main) : undefined);
}

/** The folder of workspaces that an entry belongs to. It may have been renamed with the checkout. */
function folderOf(home: RepoPaths, entry: RemovalRecord): string {
  const folders = home.formerFolders.length ? foldersOf(home) : [];
  return folders.find((each) => exists(`${trashIn(each)}/${entry.id}`)) ??
    folders.find((each) => each === recordedFolder(entry)) ?? home.folder;
}

export function trashedTree(home: RepoPaths, entry: RemovalRecord): Tree {
  const { id } = entry;
  return { path: `${trashIn(folderOf(home, entry))}/${id}`, admin: `${adminTrash(home)}/${id}` };
}

/** Where the workspace was. */
export function homeOf(home: RepoPaths, entry: RemovalRecord): string {
  return `${folderOf(home, entry)}/${branchOf(entry.identity)}`;
}

/** It starts with the key, so that a workspace's entries are found without reading the others. */
export function mintEntryId(key: WorkspaceKey, now: Date): string {
  const time = now.toISOString().replace(/\D/g, "").slice(0, 14);
  return `${entryPrefixOf(key)}${time}-${crypto.randomUUID().slice(0, 4)}`;
}

/** Enough to tell one workspace's removals apart. */
export function shortIdOf({ id }: Pick<RemovalRecord, "id">): string {
  return id.slice(-4);
}

function readEntry(place: RepoPaths, file: string): RemovalRecord | undefined {
  const path = `${adminTrash(place)}/${file}`;
  const entry = readRecord(path, REMOVAL);
  if (!entry) return undefined;
  // These become paths that are moved and deleted.
  const isSound = `${entry.id}.json` === file &&
    isUsable(namespaceOf(entry.identity), entry.identity.workspaceName) &&
    [entry.adminName, ...entry.deleted].every((path) =>
      path.split("/").every((part) => !/^\.{0,2}$/.test(part))
    );
  if (isSound) return entry;
  throw corruptRecord(path, "it names a folder outside its entry");
}

function recordsOf(place: RepoPaths, key?: WorkspaceKey): string[] {
  return listDir(adminTrash(place), ".json").filter((file) =>
    !key || file.startsWith(entryPrefixOf(key))
  );
}

/** For a writer. The tree of such a record stays where it is, and cleat never deletes it. */
export function setAsideDamaged(repository: Repository, key?: WorkspaceKey): void {
  for (const file of recordsOf(repository, key)) {
    const id = file.slice(0, -".json".length);
    const tree = foldersOf(repository).map((folder) => `${trashIn(folder)}/${id}`).find(exists);
    const tell: OnProblem = ({ message }) =>
      repository.note(
        tree ? `${message}. Its files stay in ${tree} until you delete them` : message,
      );
    const read = () => readEntry(repository, file);
    // One of a newer format stays, and stops only the commands for its own workspace.
    ifIntact(() => orSetAside(`${adminTrash(repository)}/${file}`, read, tell));
  }
}

/** The entries of one workspace or of all, oldest first. */
export function readEntries(
  place: RepoPaths,
  key?: WorkspaceKey,
  onProblem: OnProblem = throwProblem,
): RemovalRecord[] {
  return recordsOf(place, key)
    .flatMap((file) => orReport(onProblem, () => readEntry(place, file)) ?? [])
    .filter(({ identity }) => !key || keyOfWorkspace(identity) === key)
    .sort((a, b) => compareText(a.removedAt, b.removedAt));
}

export function writeEntry(
  place: RepoPaths,
  entry: RemovalRecord,
  change: Partial<RemovalRecord> = {},
): RemovalRecord {
  const changed = { ...entry, ...change };
  writeRecord(`${adminTrash(place)}/${entry.id}.json`, REMOVAL, changed, { durable: true });
  return changed;
}

export function dropEntry(place: RepoPaths, { id }: RemovalRecord): void {
  remove(`${adminTrash(place)}/${id}.json`);
}

/** Whether both halves are there to be moved back. */
export function isWhole(place: RepoPaths, entry: RemovalRecord): boolean {
  const { path, admin } = trashedTree(place, entry);
  return entry.stage === "whole" && exists(path) && exists(admin);
}

/** Whether it has work that no tree has taken up since. */
export function isUnrestored({ hasWork, wasRestored }: RemovalRecord): boolean {
  return hasWork && !wasRestored;
}

/** Where its tree lies, if this clone is a copy of the one that removed it. */
export function leftBehindAt(place: RepoPaths, entry: RemovalRecord): string | undefined {
  const folder = recordedFolder(entry);
  if (!folder || exists(trashedTree(place, entry).path)) return undefined;
  const path = `${trashIn(folder)}/${entry.id}`;
  return ifReadable(() => exists(path)) ? path : undefined;
}

/** What became of an entry that should be whole, and is not. */
export function whyNotWhole(place: RepoPaths, entry: RemovalRecord): string {
  const { path, admin } = trashedTree(place, entry);
  const old = leftBehindAt(place, entry);
  if (old) return `this clone is a copy, and the files in ${old} belong to the original`;
  return `${exists(path) ? admin : path} was deleted from outside`;
}

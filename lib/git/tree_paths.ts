// Where the workspaces of a checkout lie, and which workspace and project a directory belongs to. This
// goes by paths alone, since either may be gone.
import { ifReadable } from "../system/error.ts";
import { basename, dirname, isInside, realPath } from "../system/path.ts";
import { commonDirOf, findCheckout, lastSeenHome, projectOf } from "./checkout.ts";

export const MAX_SEGMENT_BYTES = 160;

export function isSafeSegment(text: string): boolean {
  return text.length <= MAX_SEGMENT_BYTES && /^(?!-|\.+$)[\w.+-]+$/.test(text);
}

export function isNamespace(text: string): boolean {
  return /^[a-z0-9][a-z0-9_-]{0,31}$/.test(text);
}

const TREES_SUFFIX = ".cleat";

export function isUsable(namespace: string, name: string): boolean {
  return isNamespace(namespace) && isSafeSegment(name) && !/^\.|\.\.|\.(lock)?$/.test(name);
}

/** Beside the main checkout, so that its tools and its `git clean` never reach the worktrees. */
export function treesFolder(main: string): string {
  return main + TREES_SUFFIX;
}

/** The parts of a path that has the shape of a workspace's. */
export function parseTreePath(
  path: string,
): { folder: string; namespace: string; name: string } | undefined {
  const [namespace, name] = [basename(dirname(path)), basename(path)];
  return isUsable(namespace, name)
    ? { folder: dirname(dirname(path)), namespace, name }
    : undefined;
}

/** The checkout that a folder of workspaces is named after. It may have moved since. */
export function namesakeOf(folder: string): string | undefined {
  return folder.endsWith(TREES_SUFFIX) ? folder.slice(0, -TREES_SUFFIX.length) : undefined;
}

/** Where a checkout's new workspaces most likely go, for what cannot wait for git. */
export function likelyFolder(main: string): string {
  const record = lastSeenHome(findCheckout(main)?.gitDir ?? main);
  return record?.main === main ? record.folders[0] : realPath(treesFolder(main));
}

/** The workspace that `dir` is in. `folders` are those of workspaces that do not have the usual name. */
export function treeAround(dir: string, folders: string[] = [], top?: string): string | undefined {
  for (let path = dir; path !== dirname(path) && path !== top; path = dirname(path)) {
    const { folder } = parseTreePath(path) ?? {};
    if (folder && (folders.includes(folder) || namesakeOf(folder))) return path;
  }
}

function foldersOf(project: string): string[] | undefined {
  const commonDir = commonDirOf(project);
  return commonDir ? [likelyFolder(project), ...lastSeenHome(commonDir)?.folders ?? []] : undefined;
}

/** For a `dir` that is known to be the project's. Its folder may be named after an earlier path. */
export function workspaceAround(dir: string, project: string): string | undefined {
  const folders = foldersOf(project);
  return folders && treeAround(dir, folders, project);
}

export interface Project {
  path: string;
  /** Where it was before a move, unless another project is there now. */
  formerPaths: string[];
}

/** A test for the directories of a project, also in a removed workspace. With no project, all pass. */
export function belongingTo(project: Project | undefined): (dir: string | null) => boolean {
  if (!project) return () => true;
  const { path, formerPaths } = project;
  const folders = [
    ...ifReadable(() => foldersOf(path)) ?? [],
    ...formerPaths.flatMap((former) => [former, treesFolder(former)]),
  ];
  return (dir) =>
    dir !== null &&
    (folders.some((folder) => isInside(dir, folder)) ||
      !!ifReadable(() => isInside(projectOf(dir), path)));
}

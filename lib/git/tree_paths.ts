// Which workspace and project a directory belongs to, by its path alone. Either may be gone.
import { commonDirOf, projectOf } from "./checkout.ts";
import { tolerate } from "../system/error.ts";
import { dirname, isInside } from "../system/path.ts";
import { namesakeOf, parseTreePath } from "../workspaces/clone/layout.ts";
import { readHome } from "../workspaces/place/home.ts";
import { likelyFolder } from "../workspaces/place/locate.ts";

/** The workspace that `dir` is in. `folders` are those of workspaces that do not have the usual name. */
export function treeAround(dir: string, folders: string[] = [], top?: string): string | undefined {
  for (let path = dir; path !== dirname(path) && path !== top; path = dirname(path)) {
    const { folder } = parseTreePath(path) ?? {};
    if (folder && (folders.includes(folder) || namesakeOf(folder))) return path;
  }
}

function foldersOf(project: string): string[] | undefined {
  const commonDir = commonDirOf(project);
  return commonDir ? [likelyFolder(project), ...readHome(commonDir)?.folders ?? []] : undefined;
}

/** For a `dir` that is known to be the project's. Its folder may be named after an earlier path. */
export function workspaceAround(dir: string, project: string): string | undefined {
  const folders = foldersOf(project);
  return folders && treeAround(dir, folders, project);
}

/** A test for the directories of a project, also in a removed workspace. With no project, all pass. */
export function belongingTo(project: string | undefined): (dir: string | null) => boolean {
  if (!project) return () => true;
  const folders = tolerate(() => {}, () => foldersOf(project)) ?? [];
  return (dir) =>
    dir !== null &&
    (folders.some((folder) => isInside(dir, folder)) ||
      !!tolerate(() => {}, () => isInside(projectOf(dir), project)));
}

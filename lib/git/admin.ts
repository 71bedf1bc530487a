import { fileInfo, listDir, readText, remove, rename } from "../system/files.ts";
import { basename, dirname, realPath, resolve } from "../system/path.ts";
import { isSamePath } from "../system/platform.ts";

// Git keeps a folder for each worktree in `worktrees/`. It is read directly here, since git's own
// commands fail on one that is half made. What cleat notes there goes when the worktree does.

/** The lock reason of a worktree whose path nobody has been told yet. */
export const UNFINISHED = "cleat is still making this worktree";

export interface Tree {
  path: string;
  admin: string;
}

export function adminFolders(commonDir: string): string[] {
  const folder = `${commonDir}/worktrees`;
  return listDir(folder).map((id) => `${folder}/${id}`).filter((path) =>
    fileInfo(path)?.isDirectory
  );
}

/** Where git has a worktree on record. A part of that may have become a link since. */
export function spellingOf(admin: string): string | undefined {
  const link = readText(`${admin}/gitdir`)?.trimEnd();
  return link ? dirname(resolve(admin, link)) : undefined;
}

export function pathOf(admin: string): string | undefined {
  const path = spellingOf(admin);
  return path && realPath(path);
}

/** The worktree that git has on record at `path`. Its folder may be gone. */
export function treeAt(commonDir: string, path: string): Tree | undefined {
  const isIts = (admin: string) => isSamePath(pathOf(admin), path);
  // Git names it after the folder where it can, so a list of many workspaces need not search for each.
  const usual = `${commonDir}/worktrees/${basename(path)}`;
  const admin = fileInfo(usual)?.isDirectory && isIts(usual)
    ? usual
    : adminFolders(commonDir).find(isIts);
  return admin ? { path, admin } : undefined;
}

export function lockReason({ admin }: Pick<Tree, "admin">): string | undefined {
  return readText(`${admin}/locked`)?.trimEnd();
}

/** The admin folder that a worktree's `.git` file names. */
export function adminOf(path: string): string | undefined {
  const link = fileInfo(`${path}/.git`)?.isFile &&
    readText(`${path}/.git`)!.match(/^gitdir: (.+)$/m)?.[1];
  return link ? realPath(resolve(path, link)) : undefined;
}

/** Whether the folder is still the worktree, and not something else in its place. */
export function isAttached({ path, admin }: Tree): boolean {
  return isSamePath(adminOf(path), admin);
}

/** Takes away whatever a killed `git worktree add` left of `path`, and nothing else. */
export function discardUnfinished(commonDir: string, path: string): void {
  for (const admin of adminFolders(commonDir)) {
    const [target, reason] = [pathOf(admin), lockReason({ admin })];
    // Before it writes `gitdir`, git has made only the two folders and its lock.
    const isEarly = !target && basename(admin).startsWith(basename(path)) &&
      UNFINISHED.startsWith(reason ?? "");
    if (!isEarly && !(isSamePath(target, path) && reason === UNFINISHED)) continue;
    const isBare = fileInfo(path)?.isDirectory && listDir(path).every((name) => name === ".git") &&
      !fileInfo(`${path}/.git`)?.size;
    if (isBare || isAttached({ path, admin })) removeTree(path);
    remove(admin, { recursive: true });
  }
}

/** A name that no workspace can have. */
export function scratchFor(path: string): string {
  return `${dirname(path)}/.${basename(path)}.cleat-tmp`;
}

/** The rename takes the folder away in one step, so that a kill leaves no half of it in place. */
function removeTree(path: string): void {
  remove(scratchFor(path), { recursive: true });
  rename(path, scratchFor(path));
  remove(scratchFor(path), { recursive: true });
}

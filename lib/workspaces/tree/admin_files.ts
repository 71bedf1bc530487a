// What a tool or a person has put into a worktree's admin folder, such as git-crypt's key.
import { isSameFile, walk } from "../../system/disk.ts";
import { listDir } from "../../system/files.ts";
import type { Tree } from "../../git/admin.ts";
import type { Repository } from "../clone/repository.ts";
import { moduleDirs } from "./inner.ts";

/** What git or cleat writes there by itself. */
const ROUTINE =
  /^((\w+_)?HEAD|\w+_(EDIT)?MSG|AUTO_MERGE|MERGE_\w+|index|sharedindex\.\w+|commondir|gitdir|locked|logs|refs|reftable|modules|lfs|fsmonitor--daemon.*|gc\.(log|pid)|.*\.lock|cleat-.*|.*\.cleat-tmp)$/;

/** What a clone writes into a submodule's git dir besides. */
const CLONED = /^(objects|packed-refs|shallow|config|description|branches|hooks|info|rr-cache)$/;

export const SPARSE_PATTERNS = "info/sparse-checkout";

export const FILTER_KEYS = "git-crypt/keys";

/** Git copies these from the main checkout. Put back, they would change what git checks out. */
export const SETTINGS = ["config.worktree", SPARSE_PATTERNS];

/** From the top of the admin folder. `unkeepable` is a link or a folder that cannot be read. */
export function ownAdminFiles(
  { commonDir }: Repository,
  { admin }: Tree,
): { files: string[]; unkeepable?: string } {
  const files: string[] = [];
  let unkeepable: string | undefined;
  for (const dir of listDir(admin).length ? [admin, ...moduleDirs(admin)] : []) {
    const isRoutine = (path: string) => ROUTINE.test(path) || (dir !== admin && CLONED.test(path));
    const fromTop = (path: string) => `${dir}/${path}`.slice(admin.length + 1);
    for (const { folder, entries } of walk(dir, (path) => !path.includes("/") && isRoutine(path))) {
      if (!entries) unkeepable = fromTop(folder);
      for (const { name, isFile, isSymlink } of entries ?? []) {
        if (!folder && isRoutine(name)) continue;
        const file = fromTop(folder ? `${folder}/${name}` : name);
        if (isSymlink) unkeepable = file;
        if (isFile) files.push(file);
      }
    }
  }
  const isCopy = (file: string) =>
    (SETTINGS.includes(file) || file.startsWith(FILTER_KEYS)) &&
    isSameFile(`${admin}/${file}`, `${commonDir}/${file}`);
  return { files: files.filter((file) => !isCopy(file)), unkeepable };
}

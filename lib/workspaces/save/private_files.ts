import {
  exists,
  fileInfo,
  listDir,
  readBytes,
  readText,
  syncDir,
  thenClose,
  writeAtomic,
} from "../../base/files.ts";
import { dirname, isInside, realPath } from "../../base/path.ts";
import { fileTraits } from "../../base/platform.ts";
import type { Tree } from "../git/admin.ts";
import type { Git } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";

// Ignored files such as `.env` never go into git. They are copied as files.

/** An ignored file over this size that `.worktreeinclude` does not name is taken for build output. */
const MAX_LOOSE_BYTES = 1024 * 1024;

/** The files that cleat has put into the tree. They stay private even if its .gitignore misses them. */
export function copiedFiles({ admin }: Tree): string[] {
  return readText(`${admin}/cleat-copied`)?.split("\0").filter(Boolean) ?? [];
}

function noteCopied(tree: Tree, files: string[]): void {
  if (files.length) {
    writeAtomic(
      `${tree.admin}/cleat-copied`,
      [...new Set([...copiedFiles(tree), ...files])].join("\0"),
    );
  }
}

async function includedIn(git: Git, main: string): Promise<string[]> {
  const rules = `${main}/.worktreeinclude`;
  if (!exists(rules)) return [];
  const matching = await git.list([
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    `--exclude-from=${rules}`,
  ]);
  if (!matching.length) return [];
  // The prefix keeps a name that starts with a colon from being read as pathspec magic.
  const input = matching.map((file) => `./${file}\0`).join("");
  const ignored = await git.ask(["check-ignore", "-z", "--stdin"], { input }) ?? "";
  return ignored.split("\0").filter(Boolean).map((file) => file.slice(2));
}

/** Copies a plain file with its mode, unless a link would lead it out of `to`. */
function copy(from: string, to: string, file: string): boolean {
  const target = `${to}/${file}`;
  if (!fileInfo(`${from}/${file}`)?.isFile || !isInside(realPath(target), realPath(to))) {
    return false;
  }
  Deno.mkdirSync(dirname(target), { recursive: true });
  Deno.copyFileSync(`${from}/${file}`, target);
  return true;
}

function isSameFile(a: string, b: string): boolean {
  const [first, second] = [fileInfo(a), fileInfo(b)];
  if (!first?.isFile || !second?.isFile || first.size !== second.size) return false;
  const other = readBytes(b)!;
  return readBytes(a)!.every((byte, i) => byte === other[i]);
}

/** Copies what `.worktreeinclude` names and git ignores. It overwrites nothing. */
export async function copyIncluded({ git, main, note }: Repository, tree: Tree): Promise<void> {
  const files = (await includedIn(git, main)).filter((file) => !exists(`${tree.path}/${file}`));
  noteCopied(tree, files);
  for (const file of files) {
    if (!copy(main, tree.path, file)) {
      note(`Did not copy ${file}: only plain files are copied, and no link is followed`);
    }
  }
}

/** The private files that a removal would destroy. */
export async function privateWork(
  { git, main }: Repository,
  tree: Tree,
): Promise<string[]> {
  // A folder that is ignored as a whole comes as one entry.
  const status = await git.in(tree.path).list([
    "status",
    "--porcelain",
    "-z",
    "--ignored=matching",
    "-uall",
    "--no-renames",
  ]);
  const ignored = status.filter((entry) => entry.startsWith("!! ")).map((entry) => entry.slice(3));
  const loose = ignored.filter((file) =>
    (fileInfo(`${tree.path}/${file}`)?.size ?? 0) <= MAX_LOOSE_BYTES
  );
  const files = new Set([
    ...copiedFiles(tree),
    ...await includedIn(git.in(tree.path), main),
    ...loose,
  ]);
  return [...files].filter((file) =>
    fileInfo(`${tree.path}/${file}`)?.isFile &&
    !isSameFile(`${tree.path}/${file}`, `${main}/${file}`)
  );
}

export function keptFolder({ commonDir }: Repository, id: string): string {
  return `${commonDir}/cleat/kept/${id}`;
}

/** Copies files out of a tree that is about to go, and returns the id of their folder. */
export function keepFiles(repository: Repository, tree: Tree, files: string[]): string {
  const id = crypto.randomUUID();
  const folder = keptFolder(repository, id);
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const copies = files.filter((file) => copy(tree.path, folder, file)).map((file) =>
    `${folder}/${file}`
  );
  if (!fileTraits(Deno.build.os).syncsFolders) return id;
  for (const path of copies) thenClose(Deno.openSync(path), (file) => file.syncSync());
  for (const dir of new Set([...copies, folder].map((path) => dirname(path)))) syncDir(dir);
  return id;
}

function filesIn(folder: string, prefix = ""): string[] {
  return listDir(`${folder}/${prefix}`).map((name) => prefix + name)
    .flatMap((file) =>
      fileInfo(`${folder}/${file}`)?.isDirectory ? filesIn(folder, `${file}/`) : file
    );
}

/** Puts kept files back. Only a plain copy of the main checkout's file is overwritten. */
export function restoreKept(repository: Repository, tree: Tree, id: string): void {
  const folder = keptFolder(repository, id);
  const files = filesIn(folder);
  noteCopied(tree, files);
  for (const file of files) {
    const target = `${tree.path}/${file}`;
    if (!exists(target) || isSameFile(target, `${repository.main}/${file}`)) {
      copy(folder, tree.path, file);
    } else if (!isSameFile(target, `${folder}/${file}`)) {
      repository.note(`Left ${file} as it is. The kept one is in ${folder}`);
    }
  }
}

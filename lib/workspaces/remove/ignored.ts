// Sorts a removed tree's ignored files into three kinds. What a tool rebuilds may go when the trash
// is full, the small files are kept for good, and the rest goes at the age limit.
import { ifReadable } from "../../system/error.ts";
import type { Tree } from "../../git/admin.ts";
import { withParents } from "../../git/file_names.ts";
import type { Git } from "../../git/git.ts";
import { isFinderFile, isSameFile } from "../../system/disk.ts";
import { exists, fileInfo } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import type { Repository } from "../clone/repository.ts";
import { innerTree } from "../tree/inner.ts";
import { copiedFiles } from "../tree/private_files.ts";
import type { Submodule } from "../tree/snapshot.ts";

const MAX_KEPT_BYTES = 1024 * 1024;
const MAX_KEPT_TOTAL = 16 * 1024 * 1024;
/** Each file takes a block of the disk, however short it is. */
const BLOCK = 4096;

const ALWAYS_REBUILT = /^(node_modules|__pycache__)$/;
/** People also tag folders of their own, to keep them out of backups. */
const REBUILT_IF_TAGGED = /^(target|build|dist|out|\.tox|\.nox)$|cache/i;
/** `python -m venv .` puts these beside whatever the folder holds. */
const VENV_PARTS = /^(bin|lib|lib64|include|Scripts|Lib|Include)$/;

export interface Ignored {
  /** The folders that a tool rebuilds, or where git tracks a part of one, its ignored files. */
  rebuildable: string[];
  /** The files that are kept for good. */
  small: string[];
  /** The other files and links. */
  rest: string[];
  /** Some of `small` and `rest` are no mere copies of the main checkout's. */
  hasOwn: boolean;
}

/** The ignored files. A folder that is ignored as a whole comes as one entry, with a `/` at its end. */
async function ignoredIn(main: Git, tree: Tree): Promise<string[]> {
  const status = await main.at(tree).list([
    // A submodule's own setting still names the folder where it was.
    `--work-tree=${tree.path}`,
    "status",
    "--porcelain",
    "-z",
    "--ignored=matching",
    "-uall",
    "--no-renames",
    "--ignore-submodules=all",
  ]);
  return status.filter((entry) => entry.startsWith("!! ")).map((entry) => entry.slice(3));
}

/** The same, with what the checked-out submodules ignore. */
export async function listIgnored(
  main: Git,
  tree: Tree,
  submodules: Submodule[],
): Promise<string[]> {
  const lists = [await ignoredIn(main, tree)];
  for (const { path } of submodules) {
    const inner = innerTree(tree, path);
    if (exists(inner.path)) {
      lists.push((await ignoredIn(main, inner)).map((file) => `${path}/${file}`));
    }
  }
  return lists.flat();
}

/** Each ignored file by its name. An ignored clone comes as a folder, and then what that ignores. */
async function ignoredFiles(main: Git, tree: Tree, folder = ""): Promise<string[]> {
  const inner = folder ? innerTree(tree, folder.slice(0, -1)) : tree;
  if (!exists(`${inner.path}/.git`)) return [];
  const args = [`--work-tree=${inner.path}`, "ls-files", "-z", "-oi", "--exclude-standard"];
  const files = (await main.at(inner).list(args)).map((file) => folder + file);
  const clones = files.filter((file) => file.endsWith("/"));
  // One that git cannot read holds its entry in the trash.
  const more = await Array.fromAsync(
    clones,
    (each) => ignoredFiles(main, tree, each).catch(() => []),
  );
  return files.concat(...more);
}

export function isWithin(file: string, folders: string[]): boolean {
  return folders.some((folder) => file.startsWith(`${folder}/`));
}

/** A function that gives the outermost folder of a tool's own around a file. */
function toolFolders(files: string[]): (file: string) => string | undefined {
  const markers = new Set(files.filter((file) => /(^|\/)(pyvenv\.cfg|CACHEDIR\.TAG)$/.test(file)));
  return (file) => {
    let above = "";
    for (const name of file.split("/").slice(0, -1)) {
      const folder = above + name;
      const isTagged = markers.has(`${folder}/CACHEDIR.TAG`) &&
        !markers.has(`${folder}/pyvenv.cfg`);
      const isTools = ALWAYS_REBUILT.test(name) || (isTagged && REBUILT_IF_TAGGED.test(name)) ||
        (VENV_PARTS.test(name) && markers.has(`${above}pyvenv.cfg`));
      if (isTools) return folder;
      above = `${folder}/`;
    }
  };
}

/**
 * As many files as fit the bound for all. Loose files and small folders come first, since a
 * build's output is large and a person's notes are not.
 */
function withinTotal(sizes: Map<string, number>, groupOf: (file: string) => string): string[] {
  const total = (files: string[]) => files.reduce((sum, file) => sum + sizes.get(file)!, 0);
  let room = MAX_KEPT_TOTAL;
  return [...Map.groupBy(sizes.keys(), groupOf).values()]
    .map((files) => ({ files, size: total(files) })).sort((a, b) => a.size - b.size)
    .flatMap(({ files }) => files.sort((a, b) => sizes.get(a)! - sizes.get(b)!))
    .filter((file) => (room -= sizes.get(file)!) >= 0);
}

export async function sortIgnored(
  { git, main }: Repository,
  tree: Tree,
  submodules: Submodule[],
): Promise<Ignored> {
  const tops = new Set(
    exists(tree.path) && exists(tree.admin) ? await listIgnored(git, tree, submodules) : [],
  );
  const places = tops.size ? ["", ...submodules.map(({ path }) => `${path}/`)] : [];
  const files = (await Array.fromAsync(places, (place) => ignoredFiles(git, tree, place))).flat();
  const topOf = (file: string) => withParents(file).find((path) => tops.has(`${path}/`)) ?? file;
  const byTool = Map.groupBy(files, toolFolders(files));
  const rebuildable = [...byTool].flatMap(([folder, inside]) => {
    // A clone in there may have work, and ignored files of its own.
    if (folder === undefined || inside.some((file) => file.endsWith("/"))) return [];
    const isWhole = withParents(folder).some((path) => tops.has(`${path}/`));
    return isWhole ? folder : [...new Set(inside.map(topOf))];
  });

  const infoOf = (file: string) => ifReadable(() => fileInfo(`${tree.path}/${file}`));
  const copied = new Set(copiedFiles(tree));
  const others = [...new Set([...byTool.get(undefined) ?? [], ...[...copied].filter(infoOf)])];
  const own = others.filter((file) =>
    !isFinderFile(basename(file)) && !(copied.has(file) && infoOf(file)?.isSymlink) &&
    !isSameFile(`${tree.path}/${file}`, `${main}/${file}`)
  );
  const sizes = new Map(own.flatMap((file) => {
    const { isFile, size } = file.isWellFormed() ? infoOf(file) ?? {} : { isFile: true, size: 0 };
    return isFile && size! <= MAX_KEPT_BYTES ? [[file, Math.max(BLOCK, size!)] as const] : [];
  }));
  const small = new Set(withinTotal(sizes, topOf));
  // A new tree gets the unchanged copies again.
  const isOwn = new Set(own);
  const rest = others.filter((file) => !small.has(file) && (isOwn.has(file) || !copied.has(file)));
  return { rebuildable: rebuildable.sort(), small: [...small], rest, hasOwn: own.length > 0 };
}

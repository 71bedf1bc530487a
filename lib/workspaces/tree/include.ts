// Gives a new tree the ignored files that `.worktreeinclude` names, and links to shared folders.
import { messageOf, quoted, unlessBug } from "../../system/error.ts";
import { exists, fileInfo, readBytes } from "../../system/files.ts";
import { dirname, isAbsolute, isInside, realPath, resolve } from "../../system/path.ts";
import { run } from "../../system/run.ts";
import { someOf } from "../../system/text.ts";
import type { Tree } from "../../git/admin.ts";
import { whyGitNeverMatches } from "../../git/dead_pattern.ts";
import { encodeNames } from "../../git/file_names.ts";
import type { Repository } from "../clone/repository.ts";
import { copyPlain, INCLUDE_FILE, includedIn, isCheckout, noteCopied } from "./private_files.ts";

/** The checkouts that have the user's private files: the one that the caller is in, then the main one. */
export async function sourcesOf({ git, main, checkout }: Repository): Promise<string[]> {
  if (checkout === main) return [main];
  // In a bare repository, the worktree of its default branch stands in.
  const format = "--format=%(if)%(HEAD)%(then)%(worktreepath)%(end)";
  const mains = await isCheckout(git)
    ? [main]
    : (await git.lines(["for-each-ref", format, "refs/heads"])).filter((dir) => dir !== main);
  return [...new Set([checkout ?? [], mains].flat())].filter((dir) => exists(`${dir}/.git`));
}

/** Runs a program on each pair of paths. Deno makes a link only with the right to write anywhere. */
async function eachPair(program: string[], pairs: [string, string][]): Promise<void> {
  if (!pairs.length) return;
  await run(["xargs", "-0", "-n2", ...program, "--"], { input: encodeNames(pairs.flat()) })
    .catch(unlessBug);
}

/** Makes the folder for `file`, unless it is there or a link would lead it out of the tree. */
function makeRoom({ path }: Tree, file: string): boolean {
  const folder = dirname(`${path}/${file}`);
  if (exists(`${path}/${file}`) || !isInside(realPath(folder), path)) return false;
  Deno.mkdirSync(folder, { recursive: true });
  return true;
}

async function copyLinks(from: string, tree: Tree, links: string[]): Promise<void> {
  const [copies, remade]: [string, string][][] = [[], []];
  for (const file of links.filter((each) => makeRoom(tree, each))) {
    const text = Deno.readLinkSync(`${from}/${file}`);
    const target = resolve(dirname(`${from}/${file}`), text);
    // A relative way out of the checkout leads elsewhere from the workspace.
    if (isAbsolute(text) || isInside(target, from)) {
      copies.push([`${from}/${file}`, `${tree.path}/${file}`]);
    } else remade.push([target, `${tree.path}/${file}`]);
  }
  // Before macOS 13, cp follows a link unless it has -R too.
  await eachPair(["cp", "-RPp"], copies);
  await eachPair(["ln", "-s"], remade);
}

async function copyFrom(
  { note }: Repository,
  from: string,
  tree: Tree,
  files: string[],
): Promise<void> {
  const links: string[] = [];
  const causes = new Map<string, string>();
  for (const file of files) {
    try {
      const { isSymlink, atime, mtime } = fileInfo(`${from}/${file}`) ?? {};
      if (isSymlink) links.push(file);
      // The system shares the blocks of a copy where the file system can.
      else if (copyPlain(from, tree.path, file)) {
        Deno.utimeSync(`${tree.path}/${file}`, atime!, mtime!);
      }
    } catch (error) {
      // A part of a file must not pass for the whole, as on a full disk.
      if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
      causes.set(file, messageOf(error));
    }
  }
  await copyLinks(from, tree, links);
  const missing = files.filter((file) => !exists(`${tree.path}/${file}`));
  const reasonFor = (file: string) =>
    causes.get(file) ?? "only files and links are copied, and none through a link";
  for (const [reason, left] of Map.groupBy(missing, reasonFor)) {
    note(`Did not copy ${someOf(left)}: ${reason}`);
  }
}

/** Git is silent about a pattern that can never match, and the tree would just lack the file. */
function nameDeadPatterns({ note }: Repository, sources: string[]): void {
  const folder = sources.find((dir) => exists(`${dir}/${INCLUDE_FILE}`));
  const bytes = folder && readBytes(`${folder}/${INCLUDE_FILE}`);
  if (!bytes) return;
  const text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  for (const line of text.split(/[\r\n]+/).filter((each) => !/^\s*(#|$)/.test(each))) {
    const pattern = line.replace(/^!/, "").trimEnd();
    const why = sources.some((dir) => pattern.startsWith(`${dir}/`))
      ? "a path starts at the checkout's root"
      : whyGitNeverMatches(pattern);
    if (why) note(`The pattern ${quoted(line)} in ${INCLUDE_FILE} can never match: ${why}`);
  }
}

/** Copies what `.worktreeinclude` names and git ignores. It overwrites nothing. */
export async function copyIncluded(
  repository: Repository,
  tree: Tree,
  isWanted: (file: string) => boolean = () => true,
): Promise<void> {
  const sources = (await sourcesOf(repository)).filter((dir) => dir !== tree.path);
  nameDeadPatterns(repository, sources);
  for (const from of sources) {
    const files = (await includedIn(repository.git.in(from), ...sources)).filter((file) =>
      isWanted(file) && !exists(`${tree.path}/${file}`)
    );
    noteCopied(tree, files);
    await copyFrom(repository, from, tree, files);
  }
}

/** Links folders of the main checkout into the tree. */
export async function linkFolders(
  repository: Repository,
  tree: Tree,
  given: string[],
): Promise<void> {
  const from = given.length ? (await sourcesOf(repository)).at(-1) : undefined;
  const linked: string[] = [];
  for (const name of given) {
    const target = from && resolve(from, name);
    const folder = target && target !== from && isInside(target, from) &&
      target.slice(from.length + 1);
    // A sparse tree lacks folders that git tracks.
    const isFree = folder && exists(target) &&
      !await repository.git.at(tree).run(["ls-files", "--", `:(literal)${folder}`]);
    if (isFree && makeRoom(tree, folder)) linked.push(folder);
    else repository.note(`Did not link ${name}: the checkout has no such folder, or git tracks it`);
  }
  noteCopied(tree, linked);
  await eachPair(
    ["ln", "-s"],
    linked.map((folder) => [`${from}/${folder}`, `${tree.path}/${folder}`]),
  );
  const failed = linked.filter((folder) => !exists(`${tree.path}/${folder}`));
  if (failed.length) repository.note(`Could not link ${someOf(failed)}`);
}

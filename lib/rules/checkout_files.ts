// Reads one checkout's files for their text. No link leads out of it, and every read is bounded.
import { Failure, ifReadable, messageOf, quoted } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { dirname, isInside, resolve } from "../system/path.ts";
import { compareText, encodingFault } from "../system/text.ts";
import type { Tracked } from "./tracked.ts";

const MAX_BYTES = 1024 * 1024;
const MAX_ENTRIES = 5000;
const LIMIT_MS = 2000;
const COARSEST_CLOCK_MS = 2000;
const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A limit on a whole search, in time and in the entries of rule folders. */
export class Budget {
  readonly #now: () => number;
  #deadline = 0;
  #entries = 0;

  constructor(now: () => number = () => performance.now()) {
    this.#now = now;
    this.renew();
  }

  /** For a caller that asks several questions of the same files. */
  renew(): void {
    this.#deadline = this.#now() + LIMIT_MS;
  }

  /** Throws `too_large` once it is spent. */
  check(entries = 0): void {
    const over = (this.#entries += entries) > MAX_ENTRIES
      ? `The rule folders hold over ${MAX_ENTRIES} entries`
      : this.#now() > this.#deadline && `The rules took over ${LIMIT_MS / 1000} s to search`;
    if (over) throw new Failure("too_large", `${over}, so none was sent`);
  }
}

function badFile(cause: string): Failure {
  return new Failure("bad_rule", cause);
}

/** Where `path` really is, or `undefined` if it is absent. */
function follow(root: string, path: string): string | undefined {
  let real: string;
  try {
    real = Deno.realPathSync(path);
  } catch (error) {
    const { NotFound, NotADirectory } = Deno.errors;
    if (error instanceof NotFound || error instanceof NotADirectory) return undefined;
    throw badFile(`it cannot be read: ${messageOf(error)}`);
  }
  if (real === path || isInside(real = resolve(real), root)) return real;
  throw badFile("it is a link that leads out of the project");
}

/** The text of a file whose path holds no link, with `\n` line ends. */
function readReal(path: string): string {
  let bytes: Uint8Array | undefined;
  try {
    const { isFile, size } = Deno.lstatSync(path);
    // Opening a pipe would never return.
    if (isFile && size <= MAX_BYTES) bytes = Deno.readFileSync(path);
  } catch (error) {
    throw badFile(`it cannot be read: ${messageOf(error)}`);
  }
  if (!bytes) throw badFile("it is no plain file of at most 1 MiB");
  try {
    const text = UTF8.decode(bytes);
    if (!text.includes("\0")) return text.replaceAll("\r\n", "\n").replaceAll("\r", "\n");
  } catch {
    // Told below.
  }
  throw badFile(encodingFault(bytes));
}

/** Some file systems take `.GIT` for the same folder. */
export function isGitName(name: string): boolean {
  return name.toLowerCase() === ".git";
}

/** Whether nothing on the way to `path` has come with the clone, so that the user has made the link. */
function isUsersOwn(root: string, path: string, tracked: Tracked): boolean {
  if (path === root) return exists(`${root}/.git`);
  return tracked.has(root, path) === false && isUsersOwn(root, dirname(path), tracked);
}

/**
 * A clone can bring a link to any private file, so a rule's link must lead to one that git tracks.
 * The user's own may lead to any Markdown file.
 */
function checkTarget(root: string, path: string, real: string, tracked: Tracked): void {
  const isTracked = real === path || tracked.has(root, real);
  if (isTracked) return;
  if (/\.mdc?$/.test(real) && isInside(path, root) && isUsersOwn(root, path, tracked)) return;
  const why = isTracked === false
    ? "which git does not track"
    : "and git's index is split or unreadable, so cleat cannot tell whether git tracks that";
  throw badFile(`a link leads to ${quoted(real.slice(root.length + 1))}, ${why}`);
}

/** Like `textAt`, for a text that may be sent. */
export function ruleAt(root: string, path: string, tracked: Tracked): string | undefined {
  const real = follow(root, path);
  if (real) checkTarget(root, path, real, tracked);
  return real && readReal(real);
}

/** A file's text, only to compare or to read settings from, or `undefined` if it is absent. Throws `bad_rule`. */
export function textAt(root: string, path: string): string | undefined {
  const real = follow(root, path);
  return real && readReal(real);
}

/** A file or a folder that a walk has come to. `read` throws `bad_rule`. */
export interface Found {
  path: string;
  /** Where it really is, unless it cannot be reached. */
  real?: string;
  /** It lies in a subfolder that is a link. */
  isBehindLink?: boolean;
  read(): string;
}

/** Changes whenever the file does. One that is too new has none: its next change might not show. */
export function stampOf({ path, real }: Found, now: number = Date.now()): string | undefined {
  const info = real && ifReadable(() => Deno.lstatSync(real));
  if (!info) return undefined;
  const { size, ino, mtime, ctime } = info;
  if (!ctime || now - ctime.getTime() < COARSEST_CLOCK_MS) return undefined;
  return `${size} ${ino} ${mtime?.getTime()} ${ctime.getTime()} ${path}`;
}

/** The files below `folder` whose names end in `suffix`, in order, and whatever cannot be entered. */
export function filesBelow(
  root: string,
  folder: string,
  suffix: string,
  budget: Budget,
  tracked: Tracked,
): Found[] {
  const found: Found[] = [];
  const visited = new Set<string>();
  const visit = (path: string, isLink: boolean) => {
    try {
      const real = follow(root, path);
      if (!real && isLink) throw badFile("it is a link to nothing");
      if (!real) return;
      const before = found.length;
      if (!Deno.lstatSync(real).isDirectory) {
        if (!path.endsWith(suffix)) return;
        checkTarget(root, path, real, tracked);
        found.push({ path, real, read: () => readReal(real) });
        return;
      }
      enter(path, real);
      for (const file of isLink ? found.slice(before) : []) file.isBehindLink = true;
    } catch (error) {
      if (error instanceof Failure && error.code === "too_large") throw error;
      const read = () => {
        throw error instanceof Failure ? error : badFile(`it cannot be read: ${messageOf(error)}`);
      };
      found.push({ path, read });
    }
  };
  const enter = (path: string, real: string) => {
    if (visited.has(real)) return;
    visited.add(real);
    for (const { name, isDirectory, isSymlink } of Deno.readDirSync(real)) {
      budget.check(1);
      // Editors' locks and macOS's `._` files.
      if (/^\.[#_]/.test(name) || isGitName(name)) continue;
      const entry = `${path}/${name}`;
      if (isSymlink || isDirectory) visit(entry, isSymlink);
      else if (!name.endsWith(suffix)) continue;
      else if (path !== real) visit(entry, false);
      else found.push({ path: entry, real: entry, read: () => readReal(entry) });
    }
  };
  visit(folder, false);
  return found.sort((a, b) => compareText(a.path, b.path));
}

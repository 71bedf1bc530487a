import * as pathe from "pathe";
import { Failure } from "./error.ts";

let hasLostDirectory = false;

/** The process was started in a deleted folder, and had to leave it for the root. */
export function noteLostDirectory(): void {
  hasLostDirectory = true;
}

/** The directory that the user is in, or `undefined` if that was deleted. */
export function directoryIfAny(): string | undefined {
  try {
    return hasLostDirectory ? undefined : Deno.cwd();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

export function currentDirectory(): string {
  const dir = directoryIfAny();
  if (dir) return dir;
  throw new Failure("directory_missing", "The folder that this shell is in has been deleted", {
    fix: "`cd` to your checkout, or to the same path again if it is back",
  });
}

// pathe reads a backslash as a separator everywhere, but outside Windows it is an ordinary
// character. No path holds a NUL, so one stands in for it.
function withBackslashes(call: (...paths: string[]) => string): (...paths: string[]) => string {
  if (Deno.build.os === "windows") return call;
  return (...paths) =>
    call(...paths.map((path) => path.replaceAll("\\", "\0"))).replaceAll("\0", "\\");
}

/** pathe takes a drive for a folder: it makes `/C:` of `C:/`, and lets `..` lead out of it. */
function resolveOnDrive(...paths: string[]): string {
  const [first, ...rest] = paths.slice(paths.findLastIndex(pathe.isAbsolute));
  const [, drive = "", path] = first.match(/^([a-z]:)?(.*)/is)!;
  return drive.toUpperCase() + pathe.resolve(path, ...rest);
}

const resolveAll = Deno.build.os === "windows" ? resolveOnDrive : withBackslashes(pathe.resolve);
export const isAbsolute = (path: string): boolean =>
  Deno.build.os === "windows" ? pathe.isAbsolute(path) : path.startsWith("/");

/** An absolute path with nothing to tidy. Nearly all are, and pathe is slow in a cold process. */
function isPlain(path: string): boolean {
  return path[0] === "/" && !path.endsWith("/") && !path.includes("//") && !path.includes("\\") &&
    !`${path}/`.includes("/./") && !`${path}/`.includes("/../") && !path.includes(":");
}

/** Left to itself pathe asks Node's `process` for the directory, and loading that takes 20 ms. */
export function resolve(...paths: string[]): string {
  const joined = paths.slice(Math.max(0, paths.findLastIndex(isAbsolute))).join("/");
  if (isPlain(joined) && paths[0]) return joined;
  return paths.some(isAbsolute) ? resolveAll(...paths) : resolveAll(currentDirectory(), ...paths);
}

const [anyDirname, anyBasename] = [pathe.dirname, pathe.basename].map(withBackslashes);

export function dirname(path: string): string {
  if (Deno.build.os === "windows" && /^[a-z]:[\\/]$/i.test(path)) return resolve(path);
  return isPlain(path) ? path.slice(0, path.lastIndexOf("/")) || "/" : anyDirname(path);
}

export function basename(path: string): string {
  return isPlain(path) ? path.slice(path.lastIndexOf("/") + 1) : anyBasename(path);
}

/** Whether `path` is `dir` or lies below it. Both are absolute and resolved. */
export function isInside(path: string, dir: string): boolean {
  return path === dir || path.startsWith(dir.endsWith("/") ? dir : `${dir}/`);
}

/** `path` with its links followed, as far as it exists. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  try {
    return resolve(Deno.realPathSync(absolute));
  } catch {
    const parent = dirname(absolute);
    return parent === absolute ? absolute : resolve(realPath(parent), basename(absolute));
  }
}

import * as pathe from "pathe";

// pathe reads a backslash as a separator everywhere, but outside Windows it is an ordinary
// character. No path holds a NUL, so one stands in for it.
function withBackslashes(call: (...paths: string[]) => string): (...paths: string[]) => string {
  if (Deno.build.os === "windows") return call;
  return (...paths) =>
    call(...paths.map((path) => path.replaceAll("\\", "\0"))).replaceAll("\0", "\\");
}

const resolveAll = withBackslashes(pathe.resolve);
export const isAbsolute = (path: string): boolean =>
  Deno.build.os === "windows" ? pathe.isAbsolute(path) : path.startsWith("/");

/** Left to itself pathe asks Node's `process` for the directory, and loading that takes 20 ms. */
export function resolve(...paths: string[]): string {
  return paths.some(isAbsolute) ? resolveAll(...paths) : resolveAll(Deno.cwd(), ...paths);
}

export const dirname: (path: string) => string = withBackslashes(pathe.dirname);
export const basename: (path: string) => string = withBackslashes(pathe.basename);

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

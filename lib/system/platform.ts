export type Os = typeof Deno.build.os;

/** Looks up an environment variable. Empty counts as unset. */
export type Env = (name: string) => string | undefined;

export const processEnv: Env = (name) => Deno.env.get(name) || undefined;

export interface FileTraits {
  /** Windows cannot open a folder to flush it. */
  syncsFolders: boolean;
  /** Windows has access lists in place of modes. */
  hasModes: boolean;
  /** On Windows a scanner that has the target open makes a rename fail for a moment. */
  renameAttempts: number;
  /** Windows does not rename a folder that a process works in. */
  movesFoldersInUse: boolean;
}

export function fileTraits(os: Os = Deno.build.os): FileTraits {
  const posix = os !== "windows";
  return {
    syncsFolders: posix,
    hasModes: posix,
    renameAttempts: posix ? 1 : 20,
    movesFoldersInUse: posix,
  };
}

/** The paths that together cover the whole file system. */
export function fileSystemRoots(os: Os = Deno.build.os): string[] {
  return os === "windows" ? [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((drive) => `${drive}:/`) : ["/"];
}

export function homeDir(env: Env = processEnv, os: Os = Deno.build.os): string | undefined {
  return env(os === "windows" ? "USERPROFILE" : "HOME");
}

/** The file name of a launcher script. */
export function launcherName(name: string): string {
  return Deno.build.os === "windows" ? `${name}.cmd` : name;
}

/** On macOS git composes the accents that the Finder has decomposed. */
export function isSamePath(a: string | undefined, b: string, os: Os = Deno.build.os): boolean {
  return a === b || (os === "darwin" && a?.normalize() === b.normalize());
}

/** The folder in which the user's programs keep their state. */
export function stateHome(env: Env, os: Os = Deno.build.os): string | undefined {
  if (os === "windows") return env("LOCALAPPDATA");
  // The XDG specification says to ignore a relative value.
  const xdg = env("XDG_STATE_HOME");
  if (xdg?.startsWith("/")) return xdg;
  const home = homeDir(env, os);
  return home && `${home}/.local/state`;
}

/** The folder in which an administrator keeps a program's settings for every user. */
export function machineConfigDir(names: { linux: string; other: string }): string {
  const { os } = Deno.build;
  if (os === "windows") return `C:/Program Files/${names.other}`;
  return os === "darwin" ? `/Library/Application Support/${names.other}` : `/etc/${names.linux}`;
}

/** One spelling for all the names that a disk may take for the same: in any case, with accents composed or not. */
export function foldName(path: string): string {
  return path.normalize().toLowerCase();
}

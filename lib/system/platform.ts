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
}

export function fileTraits(os: Os): FileTraits {
  const posix = os !== "windows";
  return { syncsFolders: posix, hasModes: posix, renameAttempts: posix ? 1 : 20 };
}

/** The paths that together cover the whole file system. */
export function fileSystemRoots(os: Os): string[] {
  return os === "windows" ? [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((drive) => `${drive}:/`) : ["/"];
}

export function homeDir(os: Os, env: Env): string | undefined {
  return env(os === "windows" ? "USERPROFILE" : "HOME");
}

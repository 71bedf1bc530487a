import { outputOf } from "../system/processes.ts";

export const OLDEST_GIT = "2.37";

/** The version of the git on PATH, such as `2.39.5`, if it runs. */
export function gitVersion(): string | undefined {
  return outputOf(["git", "--version"], 0).match(/\d+(\.\d+)+/)?.[0];
}

export function isTooOld(version: string): boolean {
  const [[major, minor], oldest] = [version, OLDEST_GIT].map((text) => text.split(".").map(Number));
  return (major - oldest[0] || minor - oldest[1]) < 0;
}

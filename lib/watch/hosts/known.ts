// The hosts that have ever answered, as an empty file for each. `build:shop` may be a row of `ls`
// or a new name with a colon, and only this tells `open` which.
import { ifReadable } from "../../system/error.ts";
import { exists, writeAtomic } from "../../system/files.ts";
import { digest } from "../../system/hash.ts";

function pathOf(stateDir: string, host: string): string {
  return `${stateDir}/hosts/${digest(host)}`;
}

export function hasAnswered(stateDir: string, host: string): boolean {
  return exists(pathOf(stateDir, host));
}

export function noteAnswer(stateDir: string, host: string): void {
  // Where the state dir cannot be written, `open` starts nothing either.
  if (!hasAnswered(stateDir, host)) ifReadable(() => writeAtomic(pathOf(stateDir, host), ""));
}

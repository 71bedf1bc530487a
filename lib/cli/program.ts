import { stateDirFor } from "../state/state_dir.ts";
import { dirname, realPath, resolve } from "../system/path.ts";
import { launcherName, processEnv } from "../system/platform.ts";
import { findProgram, type Invocation } from "../system/shell.ts";
import { startFlags } from "./permissions.ts";

/**
 * Whether a path lies in a folder that a version manager makes for each release. A folder of Node's
 * versions is none, since npm upgrades a package in place.
 */
function goesAtUpgrade(path: string): boolean {
  const folders = dirname(path).replace(/\/node(js|-versions)?\/v?[\d.]+\//, "/");
  return /[/@-]v?\d+\.\d+|\/v\d+(\/|$)/.test(folders);
}

/** The file that has started this cleat: the binary, or the launcher in the `bin` above the bundle. */
function ownFile(): string | undefined {
  if (Deno.build.standalone) return resolve(Deno.execPath());
  const { filename } = import.meta;
  const name = launcherName("cleat");
  const root = filename &&
    resolve(filename).match(/^(.*)\/(bundle|lib\/cleat\/\d+)\/[^/]+\.js$/)?.[1];
  return root ? `${root}/bin/${name}` : undefined;
}

/**
 * The words that start this same cleat from anywhere, also after an upgrade. A path with a version in
 * it would be deleted then, so the link or the shim on PATH takes its place, or else the bare name.
 */
export function thisProgram(): string[] {
  const own = ownFile();
  if (!own) {
    return [Deno.execPath(), "run", "--quiet", ...startFlags(), Deno.mainModule];
  }
  const onPath = goesAtUpgrade(own) && findProgram("cleat");
  return [!onPath ? own : goesAtUpgrade(onPath) ? "cleat" : onPath];
}

/** How a line that is run in another window starts this cleat, on this state dir. */
export function programToPrint(stateDir: string): Invocation {
  const words = thisProgram();
  const onPath = findProgram("cleat");
  const isOnPath = words.length === 1 && onPath && realPath(onPath) === realPath(words[0]);
  // That window may not have this one's variables.
  const usual = stateDirFor(
    (name) => /^(CLEAT|XDG)_/.test(name) ? undefined : processEnv(name),
  );
  return {
    words: isOnPath ? ["cleat"] : words,
    flags: usual && realPath(usual) === realPath(stateDir) ? [] : ["--state-dir", stateDir],
  };
}

/** How another process starts this same cleat on this state dir, whatever its environment. */
export function programOn(stateDir: string): Invocation {
  return { words: thisProgram(), flags: ["--state-dir", stateDir] };
}

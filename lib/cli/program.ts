import { realPath } from "../base/path.ts";
import { processEnv } from "../base/platform.ts";
import { findProgram } from "../base/shell.ts";
import { stateDirFor } from "../state/state_dir.ts";
import type { Program } from "../workflows/install/hook_command.ts";
import { startFlags } from "./permissions.ts";

/** The words that start this same cleat from anywhere, with nothing on PATH. */
export function thisProgram(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  const launcher = processEnv("CLEAT_LAUNCHER");
  if (launcher) return [launcher];
  return [Deno.execPath(), "run", "--quiet", ...startFlags(Deno.build.os), Deno.mainModule];
}

/** How a line that is run in another window starts this cleat, on this state dir. */
export function programToPrint(dir: string): Program {
  const words = thisProgram();
  const onPath = findProgram("cleat");
  const isOnPath = words.length === 1 && onPath && realPath(onPath) === realPath(words[0]);
  // That window may not have this one's variables.
  const usual = stateDirFor(
    Deno.build.os,
    (name) => /^(CLEAT|XDG)_/.test(name) ? undefined : processEnv(name),
  );
  return {
    words: isOnPath ? ["cleat"] : words,
    flags: usual && realPath(usual) === realPath(dir) ? [] : ["--state-dir", dir],
  };
}

/** How another process starts this same cleat on this state dir, whatever its environment. */
export function programOn(dir: string): Program {
  return { words: thisProgram(), flags: ["--state-dir", dir] };
}

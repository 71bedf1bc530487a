import { Failure } from "../system/error.ts";
import { resolve } from "../system/path.ts";
import { type Env, homeDir, type Os, processEnv } from "../system/platform.ts";

export function stateDirFor(os: Os, env: Env): string | undefined {
  const chosen = env("CLEAT_STATE_DIR");
  if (chosen) return chosen;
  if (os === "windows") {
    const local = env("LOCALAPPDATA");
    return local && `${local}/cleat`;
  }
  // The XDG specification says to ignore a relative value.
  const xdg = env("XDG_STATE_HOME");
  if (xdg?.startsWith("/")) return `${xdg}/cleat`;
  const home = homeDir(os, env);
  return home && `${home}/.local/state/cleat`;
}

export function defaultStateDir(): string | undefined {
  const dir = stateDirFor(Deno.build.os, processEnv);
  return dir && resolve(dir);
}

/** The absolute state dir. A permission follows a path's spelling, so all I/O uses this one. */
export function resolveStateDir(given?: string): string {
  if (given === "") throw new Failure("usage", "The state dir is empty", { fix: "Give a path" });
  const dir = given === undefined ? defaultStateDir() : resolve(given);
  if (dir) return dir;
  throw new Failure("no_state_dir", "Cannot find a home for the state", {
    fix: "Set CLEAT_STATE_DIR",
  });
}

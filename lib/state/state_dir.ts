import { Failure } from "../system/error.ts";
import { resolve } from "../system/path.ts";
import { type Env, type Os, processEnv, stateHome } from "../system/platform.ts";

export function stateDirFor(env: Env, os?: Os): string | undefined {
  const chosen = env("CLEAT_STATE_DIR");
  if (chosen) return chosen;
  const home = stateHome(env, os);
  return home && `${home}/cleat`;
}

export function defaultStateDir(): string | undefined {
  const dir = stateDirFor(processEnv);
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

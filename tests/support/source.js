import { check, exec, ROOT } from "../../scripts/lib/task.ts";

/** The real cache, which holds the npm packages that the unbundled sources import. */
export const DENO_DIR = JSON.parse(await check([Deno.execPath(), "info", "--json"])).denoDir;

/** `deno run` in a sandbox, with this checkout's import map. */
export function runSource(box, args, options = {}) {
  const command = [Deno.execPath(), "run", "--quiet", "--config", `${ROOT}/deno.json`, ...args];
  return exec(command, box.options({ ...options, env: { DENO_DIR, ...options.env } }));
}

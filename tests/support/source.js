import { denoDir, exec, ROOT } from "../../scripts/lib/task.ts";

const DENO_DIR = await denoDir();

/** `deno run` in a sandbox, with this checkout's import map. */
export function runSource(box, args, options = {}) {
  const command = [Deno.execPath(), "run", "--quiet", "--config", `${ROOT}/deno.json`, ...args];
  return exec(command, box.options({ ...options, env: { DENO_DIR, ...options.env } }));
}

import { denoDir, exec, ROOT } from "../../scripts/lib/task.ts";

let cache;

/** `deno run` in a sandbox, with this checkout's import map. */
export async function runSource(box, args, options = {}) {
  const DENO_DIR = await (cache ??= denoDir());
  const command = [Deno.execPath(), "run", "--quiet", "--config", `${ROOT}/deno.json`, ...args];
  return await exec(command, box.options({ ...options, env: { DENO_DIR, ...options.env } }));
}

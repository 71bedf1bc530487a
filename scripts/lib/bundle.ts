import { listDir } from "../../lib/base/files.ts";
import { check, ROOT } from "./task.ts";

/** Flags for the runtime that an installed cleat and a compiled one share. */
export const RUNTIME_FLAGS: string[] = [
  "--no-config",
  "--no-lock",
  "--no-npm",
  "--no-remote",
  // The code cache then holds every function, and no run is long enough to repay a compiler.
  // Not --single-threaded: it stops the timer that ends a hook's wait for stdin.
  "--v8-flags=--no-lazy,--jitless",
];

/** The bundle of `cleat hook` alone. */
export const HOOK_FILE = "hook_entry.js";

/** The bundle of every command but the hooks. */
export const APP_FILE = "app.js";

/**
 * Bundles the command into `dir`, and returns the entry. The hooks and the other commands are built
 * apart and share no chunk, so a hook loads only what it runs.
 */
export async function bundle(dir: string): Promise<string> {
  // The bundler cannot write to a path with a quote in it.
  const temp = Deno.makeTempDirSync();
  const build = (...args: string[]) =>
    check([Deno.execPath(), "bundle", "-q", "--minify", "--outdir", temp, ...args], { cwd: ROOT });
  try {
    await build("--code-splitting", "--external=*/app.ts", "cli.ts");
    await build("--code-splitting", "--external=*/app.ts", "lib/cli/hook_entry.ts");
    await build("--code-splitting", "lib/cli/app.ts");
    for (const name of listDir(temp)) {
      // At start Deno analyses every import whose path it can see, dynamic ones too.
      const text = Deno.readTextFileSync(`${temp}/${name}`)
        .replace(/import\("[^"]*\/app\.ts"\)/, `import(String("./${APP_FILE}"))`);
      Deno.writeTextFileSync(`${dir}/${name}`, text);
    }
  } finally {
    Deno.removeSync(temp, { recursive: true });
  }
  return `${dir}/cli.js`;
}

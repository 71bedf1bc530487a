import { listDir } from "../../lib/base/files.ts";
import { check, ROOT } from "./task.ts";

// Not --single-threaded: it stops the timer that ends a hook's wait for stdin.
const V8_FLAGS = [
  // No run is long enough to repay a compiler.
  "--jitless",
  // Formatting a date, even in UTC, would load ICU's time zones.
  "--no-icu-timezone-data",
  // In MB. Most commands then end before their first collection.
  "--min-semi-space-size=4",
];

const HOOK_FLAGS = [
  // A hook runs most of its bundle, so the code cache should hold every function.
  "--no-lazy",
  "--no-enable-lazy-source-positions",
  // Its patterns see little text. `find` would take twice as long.
  "--no-regexp-optimization",
];

/** Flags for the runtime. A compiled cleat has one set for all commands, the hooks'. */
export function runtimeFlags(use: "hooks" | "app"): string[] {
  const v8 = [...V8_FLAGS, ...use === "hooks" ? HOOK_FLAGS : []];
  return ["--no-config", "--no-lock", "--no-npm", "--no-remote", `--v8-flags=${v8.join(",")}`];
}

/** The bundle that serves every command. */
export const MAIN_FILE = "cli.js";

/** The bundle of `cleat hook` alone. */
export const HOOK_FILE = "hook_entry.js";

/** The bundle of `cleat hook --rules`. */
export const RULES_FILE = "rules_hook.js";

/** Starts the bundle below, and loads nothing of the hooks'. */
export const APP_ENTRY_FILE = "app_entry.js";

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
    await build("--code-splitting", "--external=*/app.ts", "--external=*/rules_hook.ts", "cli.ts");
    await build("--code-splitting", "--external=*/app.ts", "lib/cli/rules_hook.ts");
    await build("--code-splitting", "--external=*/app.ts", "lib/cli/hook_entry.ts");
    await build("--external=*/app.ts", "lib/cli/app_entry.ts");
    await build("--code-splitting", "lib/cli/app.ts");
    for (const name of listDir(temp)) {
      // At start Deno analyses every import whose path it can see, dynamic ones too.
      const text = Deno.readTextFileSync(`${temp}/${name}`)
        .replace(/import\("[^"]*\/(app|rules_hook)\.ts"\)/g, 'import(String("./$1.js"))')
        // `ignore` asks this as it loads, which loads Node's `process`: 20 ms. It gets no backslash.
        .replace('typeof process<"u"&&process.platform==="win32"', "false");
      Deno.writeTextFileSync(`${dir}/${name}`, text);
    }
  } finally {
    Deno.removeSync(temp, { recursive: true });
  }
  return `${dir}/${MAIN_FILE}`;
}

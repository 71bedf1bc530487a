import { listDir } from "../../lib/base/files.ts";
import { check, ROOT } from "./task.ts";

// Not --single-threaded: it stops the timer that ends a hook's wait for stdin.
const V8_FLAGS = [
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

export type Use = "hooks" | "app" | "long";

/** Flags for the runtime. A compiled cleat has one set for all commands, the hooks'. */
export function runtimeFlags(use: Use): string[] {
  // Few runs are long enough to repay a compiler.
  const v8 = [
    ...use === "long" ? [] : ["--jitless"],
    ...V8_FLAGS,
    ...use === "hooks" ? HOOK_FLAGS : [],
  ];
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

const HOOK_BUNDLES = [MAIN_FILE, HOOK_FILE, RULES_FILE];

/** The files in `lib/cli/parts`. Each is bundled on its own, and so starts a fifth sooner. */
export const PARTS: { name: string; commands: string[]; use: Use }[] = [
  { name: "ls", commands: ["ls"], use: "long" },
  { name: "workspace", commands: ["workspace", "ws"], use: "app" },
  { name: "long", commands: ["find", "gc"], use: "long" },
];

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
    for (const { name } of PARTS) await build("--code-splitting", `lib/cli/parts/${name}.ts`);
    for (const name of listDir(temp)) {
      // At start Deno analyses every import whose path it can see, dynamic ones too.
      const text = Deno.readTextFileSync(`${temp}/${name}`)
        .replace(/import\("[^"]*\/(app|rules_hook)\.ts"\)/g, 'import(String("./$1.js"))')
        .replace(
          /import\(("\.\/[^"]*")\)/g,
          (call, path) => HOOK_BUNDLES.includes(name) ? call : `import(String(${path}))`,
        )
        // `ignore` asks this as it loads, which loads Node's `process`: 20 ms. It gets no backslash.
        .replace('typeof process<"u"&&process.platform==="win32"', "false");
      Deno.writeTextFileSync(`${dir}/${name}`, text);
    }
    const entry = Deno.readTextFileSync(`${dir}/${APP_ENTRY_FILE}`);
    for (const { name } of PARTS) {
      Deno.writeTextFileSync(`${dir}/${name}_entry.js`, entry.replace(APP_FILE, `${name}.js`));
    }
  } finally {
    Deno.removeSync(temp, { recursive: true });
  }
  return `${dir}/${MAIN_FILE}`;
}

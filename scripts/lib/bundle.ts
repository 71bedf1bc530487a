import { listDir } from "../../lib/base/files.ts";
import { check, ROOT } from "./task.ts";

// Not --single-threaded: it stops the timer that ends a hook's wait for stdin.
const V8_FLAGS = [
  // Formatting a date, even in UTC, would load ICU's time zones.
  "--no-icu-timezone-data",
  // In MB. Most commands then end before their first collection.
  "--min-semi-space-size=4",
];

/**
 * `--jitless`: few runs are long enough to repay a compiler. `--no-lazy`: a small bundle is mostly
 * run, so the code cache should hold every function.
 */
const FLAGS_BY_USE = {
  // Its patterns see little text. `find` would take twice as long.
  hooks: ["--jitless", "--no-lazy", "--no-regexp-optimization"],
  part: ["--jitless", "--no-lazy"],
  long: ["--no-lazy"],
  app: ["--jitless"],
};

export type Use = keyof typeof FLAGS_BY_USE;

/** Flags for the runtime. A compiled cleat has one set for all commands, the hooks'. */
export function runtimeFlags(use: Use): string[] {
  const v8 = [...FLAGS_BY_USE[use], ...V8_FLAGS];
  return ["--no-config", "--no-lock", "--no-npm", "--no-remote", `--v8-flags=${v8.join(",")}`];
}

/** The bundle that serves every command. */
export const MAIN_FILE = "cli.js";

/** The bundle of `cleat hook` alone. */
export const HOOK_FILE = "hook_entry.js";

/** The bundle of `cleat hook --rules`. */
export const RULES_FILE = "rules_hook.js";

/** The bundle of every command but the hooks. */
export const APP_FILE = "app.js";

const HOOK_BUNDLES = [MAIN_FILE, HOOK_FILE, RULES_FILE];

/** The files in `lib/cli/parts`. Each is bundled on its own, and so starts a fifth sooner. */
export const PARTS: { name: string; commands: string[]; use: Use }[] = [
  { name: "ls", commands: ["ls"], use: "long" },
  { name: "long", commands: ["find", "gc"], use: "long" },
  { name: "workspace", commands: ["workspace", "ws"], use: "part" },
  { name: "open", commands: ["open"], use: "part" },
  { name: "wiring", commands: ["doctor", "install", "rules", "uninstall"], use: "part" },
  {
    name: "records",
    commands: ["episode", "go", "ledger", "log", "name", "resume", "show", "stop", "wait", "watch"],
    use: "part",
  },
];

/** What starts a part, or `app`. Deno does not keep the compiled code of a main module that exits at once. */
export function entryOf(name: string): string {
  return `${name}_entry.js`;
}

function adjusted(name: string, text: string): string {
  // At start Deno analyses every import whose path it can see, dynamic ones too.
  return text.replace(/import\("[^"]*\/(app|rules_hook)\.ts"\)/g, 'import(String("./$1.js"))')
    .replace(
      /import\(("\.\/[^"]*")\)/g,
      (call, path) => HOOK_BUNDLES.includes(name) ? call : `import(String(${path}))`,
    )
    // `ignore` asks this as it loads, which loads Node's `process`: 20 ms. It gets no backslash.
    .replace('typeof process<"u"&&process.platform==="win32"', "false");
}

async function bundleOne(dir: string, entry: string): Promise<void> {
  // The bundler cannot write to a path with a quote in it.
  const temp = Deno.makeTempDirSync();
  const apart = ["app.ts", "rules_hook.ts"].filter((name) => !entry.endsWith(`/${name}`));
  const flags = ["--minify", "--code-splitting", ...apart.map((name) => `--external=*/${name}`)];
  try {
    await check([Deno.execPath(), "bundle", "-q", ...flags, "--outdir", temp, entry], {
      cwd: ROOT,
    });
    for (const name of listDir(temp)) {
      const text = Deno.readTextFileSync(`${temp}/${name}`);
      Deno.writeTextFileSync(`${dir}/${name}`, adjusted(name, text));
    }
  } finally {
    Deno.removeSync(temp, { recursive: true });
  }
}

/** Bundles the command into `dir`, and returns the entry. Each bundle is built apart, so it loads only what it runs. */
export async function bundle(dir: string): Promise<string> {
  const names = PARTS.map(({ name }) => name);
  const others = ["rules_hook", "hook_entry", "app", ...names.map((name) => `parts/${name}`)];
  // The first call may have to fetch the bundler.
  await bundleOne(dir, "cli.ts");
  await Promise.all(others.map((name) => bundleOne(dir, `lib/cli/${name}.ts`)));
  for (const name of ["app", ...names]) {
    Deno.writeTextFileSync(
      `${dir}/${entryOf(name)}`,
      `import(String("./${name}.js")).then(({ runApp }) => runApp(Deno.args)).then(Deno.exit);\n`,
    );
  }
  return `${dir}/${MAIN_FILE}`;
}

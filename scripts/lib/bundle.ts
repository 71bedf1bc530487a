// The program that ships: one entry, and one set of flags. `setup`, `package` and `compile` all take
// them from here.
import { listDir } from "../../lib/system/files.ts";
import type { Os } from "../../lib/system/platform.ts";
import { startFlags } from "../../lib/cli/permissions.ts";
import { check, ROOT } from "./task.ts";

// Not --single-threaded: it stops the timer that ends a hook's wait for stdin.
export const V8_FLAGS = [
  // A hook runs most of its bundle, so the code cache should hold every function.
  "--no-lazy",
  // Formatting a date, even in UTC, would load ICU's time zones.
  "--no-icu-timezone-data",
  // In MB. Most commands then end before their first collection.
  "--min-semi-space-size=4",
];

/** The flags of `deno run` and of `deno compile`. With `stateDir`, for a build that only serves hooks. */
export function programFlags(os: Os, stateDir?: string): string[] {
  const alone = ["--quiet", "--no-config", "--no-lock", "--no-npm", "--no-remote"];
  return [...alone, `--v8-flags=${V8_FLAGS.join(",")}`, ...startFlags(os, stateDir)];
}

export const ENTRY = "cli.js";

/** Bundles the program into `dir`, and returns the entry. The app is apart, so that a hook loads none of it. */
export async function bundle(dir: string): Promise<string> {
  // The bundler cannot write to a path with a quote in it.
  const temp = Deno.makeTempDirSync();
  const command = [
    Deno.execPath(),
    "bundle",
    "-q",
    "--minify",
    "--code-splitting",
    "--outdir",
    temp,
  ];
  try {
    await check([...command, "--external=*/app.ts", "cli.ts"], { cwd: ROOT });
    await check([...command, "lib/cli/app.ts"], { cwd: ROOT });
    for (const name of listDir(temp)) Deno.copyFileSync(`${temp}/${name}`, `${dir}/${name}`);
  } finally {
    Deno.removeSync(temp, { recursive: true });
  }
  return `${dir}/${ENTRY}`;
}

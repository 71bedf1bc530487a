import { check, ROOT } from "./task.ts";

/** Flags for the runtime that an installed cleat and a compiled one share. */
export const RUNTIME_FLAGS: string[] = ["--no-config", "--no-lock", "--no-npm", "--no-remote"];

/** Bundles the command into `dir`, split so that a hook loads only what it runs. Returns the entry. */
export async function bundle(dir: string): Promise<string> {
  await check(
    [
      Deno.execPath(),
      "bundle",
      "--quiet",
      "--minify",
      "--code-splitting",
      "--outdir",
      dir,
      "cli.ts",
    ],
    { cwd: ROOT },
  );
  return `${dir}/cli.js`;
}

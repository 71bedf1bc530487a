import { createHash } from "node:crypto";
import { listDir, readText, remove, writeAtomic } from "../lib/system/files.ts";
import { sleep } from "../lib/system/time.ts";
import { startFlags } from "../lib/cli/permissions.ts";
import { launcherFor } from "./lib/install.ts";
import { denoDir, ROOT, runTask, start } from "./lib/task.ts";

const DIR = `${ROOT}/dist/coverage`;
const PROFILES = `${DIR}/profiles`;
const LIB = new URL("../lib", import.meta.url).href;

/** Most of lib runs in cleat's own processes, and coverage of a bundle says nothing of its sources. */
async function writeLauncher(): Promise<string> {
  const { path, text } = launcherFor(Deno.build.os, `${DIR}/bin`, [
    "/usr/bin/env",
    `DENO_DIR=${await denoDir()}`,
    Deno.execPath(),
    "run",
    "--quiet",
    `--config=${ROOT}/deno.json`,
    `--coverage=${PROFILES}`,
    ...startFlags(),
    `${ROOT}/cli.ts`,
  ]);
  writeAtomic(path, text, { mode: 0o755 });
  return path;
}

/**
 * Each process leaves a profile of each module, which would add up to gigabytes. Until `run` ends,
 * this drops those that are not of lib, or that repeat another.
 */
async function pruneProfiles(run: Promise<unknown>): Promise<void> {
  const [kept, seen] = [new Set<string>(), new Set<string>()];
  const ended = run.then(() => true);
  for (let isOver = false; !isOver;) {
    isOver = await Promise.race([ended, sleep(2000).then(() => false)]);
    for (const name of listDir(PROFILES, ".json").filter((name) => !kept.has(name))) {
      const path = `${PROFILES}/${name}`;
      let profile: { url: string; functions: unknown };
      try {
        profile = JSON.parse(readText(path)!);
      } catch {
        // It is still being written, or its process was killed.
        if (isOver) remove(path);
        continue;
      }
      const { url, functions } = profile;
      const key = createHash("sha256").update(url + JSON.stringify(functions)).digest("hex");
      if (!url.startsWith(LIB) || seen.has(key)) remove(path);
      else kept.add(name);
      seen.add(key);
    }
  }
}

async function deno(args: string[], env?: Record<string, string>): Promise<boolean> {
  return (await start([Deno.execPath(), ...args], { cwd: ROOT, env }).status).success;
}

// Arguments go to `deno test`.
await runTask(async () => {
  if (Deno.build.os === "windows") throw new Error("Coverage needs Linux or macOS");
  remove(DIR, { recursive: true });
  const tests = deno(
    ["task", "test:all", `--coverage=${PROFILES}`, "--coverage-raw-data-only", ...Deno.args],
    { CLEAT_BIN: await writeLauncher() },
  );
  await pruneProfiles(tests);
  const hasReported = await deno(["coverage", `--include=^${RegExp.escape(LIB)}`, PROFILES]);
  console.log("For the lines: deno coverage --detailed dist/coverage/profiles");
  if (!await tests || !hasReported) Deno.exitCode = 1;
});

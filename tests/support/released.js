// The earlier releases, built from this repository's history, to write what this one must open.
import { exists } from "../../lib/system/files.ts";
import { withLock } from "../../lib/system/lock.ts";
import { check, exec, ROOT } from "../../scripts/lib/task.ts";

const COMMITS = { "0.1.0": "2ad753c", "0.2.0": "6300e99" };

/** A shallow clone or a source archive lacks the commit, and skips the tests that need it. */
export const HAS_RELEASED = Deno.build.os !== "windows" &&
  (await exec(["git", "cat-file", "-e", `${COMMITS["0.1.0"]}^{commit}`], { cwd: ROOT })).code === 0;

function build(commit) {
  const root = `${ROOT}/dist/released-${commit}-${Deno.version.deno}`;
  return withLock(`${root}.lock`, async () => {
    if (exists(`${root}/bin/cleat`)) return `${root}/bin/cleat`;
    const source = Deno.makeTempDirSync();
    await check(["sh", "-c", 'git archive "$0" | tar -xC "$1"', commit, source], { cwd: ROOT });
    await check([Deno.execPath(), "task", "setup", "--root", root], { cwd: source });
    Deno.removeSync(source, { recursive: true });
    return `${root}/bin/cleat`;
  }, { timeoutMs: 300_000 });
}

/** Runs a released cleat in a sandbox, and returns its stdout. A failure throws. */
export async function released(box, args, options, version = "0.1.0") {
  return (await check([await build(COMMITS[version]), ...args], box.options(options))).trimEnd();
}

// The last release, built from this repository's history, to run beside the build under test.
import { exists } from "../../lib/base/files.ts";
import { withLock } from "../../lib/base/lock.ts";
import { check, exec, ROOT } from "../../scripts/lib/task.ts";

const COMMIT = "2ad753c";

/** A shallow clone or a source archive lacks the commit, and skips the tests that need it. */
export const HAS_RELEASED = Deno.build.os !== "windows" &&
  (await exec(["git", "cat-file", "-e", `${COMMIT}^{commit}`], { cwd: ROOT })).code === 0;

function build() {
  const root = `${ROOT}/dist/released-${COMMIT}-${Deno.version.deno}`;
  return withLock(`${root}.lock`, async () => {
    if (exists(`${root}/bin/cleat`)) return `${root}/bin/cleat`;
    const source = Deno.makeTempDirSync();
    await check(["sh", "-c", 'git archive "$0" | tar -xC "$1"', COMMIT, source], { cwd: ROOT });
    await check([Deno.execPath(), "task", "setup", "--root", root], { cwd: source });
    Deno.removeSync(source, { recursive: true });
    return `${root}/bin/cleat`;
  }, { timeoutMs: 300_000 });
}

/** Runs the released cleat in a sandbox, and returns its stdout. A failure throws. */
export async function released(box, args, options) {
  return (await check([await build(), ...args], box.options(options))).trimEnd();
}

import { exists, listDir } from "../../lib/base/files.ts";
import { digest } from "../../lib/base/hash.ts";
import { withLock } from "../../lib/base/lock.ts";
import { resolve } from "../../lib/base/path.ts";
import { installInto } from "../../scripts/lib/install.ts";
import { ROOT } from "../../scripts/lib/task.ts";

function versions(path) {
  const { isFile, size, ctime, mtime } = Deno.statSync(path);
  if (isFile) return [`${path} ${size} ${+ctime} ${+mtime}`];
  return listDir(path).sort().flatMap((name) => versions(`${path}/${name}`));
}

/** Installs the sources under dist/test, once for all test files, and again when they change. */
function build() {
  const root = `${ROOT}/dist/test`;
  const sources = ["cli.ts", "deno.json", "lib", "scripts/lib"].flatMap((p) =>
    versions(`${ROOT}/${p}`)
  );
  const stamp = `${root}/${digest(Deno.version.deno, ...sources)}`;
  return withLock(`${ROOT}/dist/test.lock`, async () => {
    if (!exists(stamp)) {
      if (exists(root)) Deno.removeSync(root, { recursive: true });
      Deno.writeTextFileSync(stamp, await installInto(root));
    }
    return Deno.readTextFileSync(stamp);
  }, { timeoutMs: 300_000 });
}

/** The program under test: $CLEAT_BIN, or else an installed build of this checkout. */
export const CLEAT = Deno.env.get("CLEAT_BIN") ? resolve(Deno.env.get("CLEAT_BIN")) : await build();

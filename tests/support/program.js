import { exists, listDir } from "../../lib/system/files.ts";
import { digest } from "../../lib/system/hash.ts";
import { withLock } from "../../lib/system/lock.ts";
import { resolve } from "../../lib/system/path.ts";
import { ROOT } from "../../scripts/lib/task.ts";

function versions(path) {
  const { isFile, size, ctime, mtime } = Deno.statSync(path);
  if (isFile) return [`${path} ${size} ${+ctime} ${+mtime}`];
  return listDir(path).sort().flatMap((name) => versions(`${path}/${name}`));
}

const DIR = `${ROOT}/dist/test`;
const given = Deno.env.get("CLEAT_BIN");

export const IS_GIVEN = !!given;

/** The program under test: $CLEAT_BIN, or else this checkout as `buildProgram` installs it. */
export const CLEAT = given
  ? resolve(given)
  : `${DIR}/bin/cleat${Deno.build.os === "windows" ? ".cmd" : ""}`;

/** The file that marks a finished build of the sources as they are now. */
function stamp() {
  const sources = ["cli.ts", "deno.json", "lib", "scripts/lib"].flatMap((p) =>
    versions(`${ROOT}/${p}`)
  );
  return `${DIR}/${digest(Deno.version.deno, ...sources)}`;
}

let isBuilt = IS_GIVEN;

/** Installs the sources, once for all test files, and again when they change. */
export function buildProgram() {
  if (!isBuilt && !exists(stamp())) {
    // In a process of its own, so that callers need not be asynchronous.
    const args = ["run", "-A", import.meta.filename];
    const { success, stderr } = new Deno.Command(Deno.execPath(), { args, cwd: ROOT }).outputSync();
    if (!success) throw new Error(`The build failed: ${new TextDecoder().decode(stderr)}`);
  }
  isBuilt = true;
}

if (import.meta.main) {
  const { installInto } = await import("../../scripts/lib/install.ts");
  await withLock(`${DIR}.lock`, async () => {
    const mark = stamp();
    if (exists(mark)) return;
    if (exists(DIR)) Deno.removeSync(DIR, { recursive: true });
    await installInto(DIR);
    Deno.writeTextFileSync(mark, "");
  }, { timeoutMs: 300_000 });
}

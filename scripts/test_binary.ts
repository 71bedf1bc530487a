// Runs the tests against the nearest thing to a compiled cleat that needs no download: the binary's
// entry and flags under `deno run`, with no launcher. Every command is then a process.
import { remove, writeAtomic } from "../lib/system/files.ts";
import { commandLine } from "../lib/system/shell.ts";
import { bundle, programFlags } from "./lib/bundle.ts";
import { ROOT, runTask, start } from "./lib/task.ts";

const DIR = `${ROOT}/dist/binary`;

// Arguments go to `deno test`.
await runTask(async () => {
  if (Deno.build.os === "windows") throw new Error("Set CLEAT_BIN to a compiled cleat instead");
  remove(DIR, { recursive: true });
  Deno.mkdirSync(`${DIR}/bundle`, { recursive: true });
  const command = [
    Deno.execPath(),
    "run",
    ...programFlags(Deno.build.os),
    await bundle(`${DIR}/bundle`),
  ];
  const CLEAT_BIN = `${DIR}/bin/cleat`;
  writeAtomic(CLEAT_BIN, `#!/bin/sh\nexec ${commandLine("posix", command)} "$@"\n`, {
    mode: 0o755,
  });
  const tests = start([Deno.execPath(), "task", "-q", "test:all", ...Deno.args], {
    cwd: ROOT,
    env: { CLEAT_BIN },
  });
  Deno.exitCode = (await tests.status).code;
});

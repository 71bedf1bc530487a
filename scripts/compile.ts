import { createHash } from "node:crypto";
import { parseArgs } from "node:util";
import { listDir } from "../lib/system/files.ts";
import { bundle } from "./lib/bundle.ts";
import { binaryName, compileArgs, TARGETS } from "./lib/targets.ts";
import { exec, ROOT, runTask, userPath } from "./lib/task.ts";

const USAGE = "Usage: deno task compile [--target T | --all] [--state-dir DIR] [--out DIR]";

function failure(target: string, stderr: string): Error {
  const cause = stderr.replace(/^[^]*?^error: |Stack backtrace[^]*/gm, "").replace(/\s+/g, " ");
  if (/download|dl\.deno\.land|sending request/i.test(stderr)) {
    return new Error(
      `Cannot download Deno's runtime for ${target}: \`deno task setup\` installs cleat without it`,
    );
  }
  return new Error(`Cannot compile for ${target}: ${cause}`);
}

/** A build that can reach one directory must not look for another. */
function writePreload(dir: string, stateDir: string): string {
  const code = `Deno.env.set("CLEAT_STATE_DIR", ${JSON.stringify(stateDir)});\n`;
  Deno.writeTextFileSync(`${dir}/state_dir.js`, code);
  return "./state_dir.js";
}

function writeChecksums(out: string): void {
  const lines = listDir(out).filter((name) => name.startsWith("cleat-")).sort()
    .map((name) =>
      `${createHash("sha256").update(Deno.readFileSync(`${out}/${name}`)).digest("hex")}  ${name}\n`
    );
  Deno.writeTextFileSync(`${out}/SHA256SUMS`, lines.join(""));
}

await runTask(async () => {
  const text = { type: "string" } as const;
  const { values } = parseArgs({
    args: Deno.args,
    options: { target: text, all: { type: "boolean" }, "state-dir": text, out: text },
  });
  if (values.all && values.target) throw new Error(USAGE);
  const targets = values.all ? Object.keys(TARGETS) : [values.target ?? Deno.build.target];
  const stateDir = values["state-dir"];
  const out = values.out ? userPath(values.out) : `${ROOT}/dist/bin`;
  const temp = Deno.makeTempDirSync();
  try {
    const builds = targets.map((target) => ({ target, args: compileArgs(target, stateDir) }));
    const entry = await bundle(temp);
    // The entry imports the app in a way that Deno cannot see.
    const files = [
      "--include",
      "app.js",
      ...stateDir ? ["--preload", writePreload(temp, stateDir)] : [],
    ];
    Deno.mkdirSync(out, { recursive: true });
    for (const { target, args } of builds) {
      const path = `${out}/${binaryName(target, stateDir)}`;
      const { code, stderr } = await exec([
        Deno.execPath(),
        "compile",
        ...args,
        ...files,
        "--output",
        path,
        entry,
      ], { cwd: temp, env: { NO_COLOR: "1" } });
      if (code !== 0) throw failure(target, stderr);
      console.log(path);
    }
    writeChecksums(out);
  } finally {
    Deno.removeSync(temp, { recursive: true });
  }
});

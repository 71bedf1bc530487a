// `deno task test:macos [ARG...]`: runs tests on Debian under a stand-in for macOS. With no arguments
// those are the tour and the tests that depend on the system.
//
// Deno says that it is on macOS, and the programs in bin/ answer as Apple's do. The kernel, the disk
// and the other tools are still Linux's.
import { findProgram } from "../../lib/system/shell.ts";
import { installInto } from "../lib/install.ts";
import { check, ROOT } from "../lib/task.ts";

const HERE = `${ROOT}/scripts/macos`;
const PRELOAD = `${HERE}/darwin.js`;

/** The Debian package of each program that the tests use. */
const PACKAGES = { git: "git", ps: "procps", lsof: "lsof", tmux: "tmux", cc: "gcc libc6-dev" };

/** Programs of Linux that a test might reach for, and that a Mac lacks. */
const ABSENT = ["setsid", "unshare", "flock", "timeout", "tac", "nproc", "notify-send"];

async function installPackages(): Promise<void> {
  const missing = Object.entries(PACKAGES).filter(([program]) => !findProgram(program))
    .flatMap(([, names]) => names.split(" "));
  if (!missing.length) return;
  const apt = [
    ...Deno.uid() === 0 ? [] : ["sudo"],
    "env",
    "DEBIAN_FRONTEND=noninteractive",
    "apt-get",
    "-qq",
  ];
  await check([...apt, "update"], {});
  await check([...apt, "install", "-y", ...missing], {});
}

/** Installs a cleat under `root` that takes itself to be on macOS, and returns its launcher. */
async function installCleat(root: string): Promise<string> {
  const launcher = await installInto(root);
  const text = Deno.readTextFileSync(launcher);
  Deno.writeTextFileSync(launcher, text.replace(" run -", () => ` run --preload '${PRELOAD}' -`));
  return launcher;
}

function writeAbsent(dir: string): void {
  Deno.mkdirSync(dir);
  for (const name of ABSENT) {
    const script = `#!/bin/sh\necho "${name}: command not found" >&2\nexit 127\n`;
    Deno.writeTextFileSync(`${dir}/${name}`, script, { mode: 0o755 });
  }
}

await installPackages();
const root = Deno.makeTempDirSync({ prefix: "cleat-macos-" });
try {
  writeAbsent(`${root}/absent`);
  const listed = Deno.readTextFileSync(`${ROOT}/tests/system/dependent.txt`).trim().split("\n");
  const tests = Deno.args.length ? Deno.args : listed;
  const { code } = await new Deno.Command(Deno.execPath(), {
    args: ["test", "-A", "--no-check", "--parallel", "--preload", PRELOAD, ...tests],
    cwd: ROOT,
    env: {
      CLEAT_BIN: await installCleat(root),
      DENO_JOBS: "3",
      PATH: `${HERE}/bin:${root}/absent:${Deno.env.get("PATH")}`,
    },
  }).spawn().status;
  Deno.exitCode = code;
} finally {
  Deno.removeSync(root, { recursive: true });
}

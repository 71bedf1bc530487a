import { listDir, writeAtomic } from "../../lib/system/files.ts";
import { basename, dirname, realPath } from "../../lib/system/path.ts";
import type { Os } from "../../lib/system/platform.ts";
import { commandLine } from "../../lib/system/shell.ts";
import { LOST_DIRECTORY, NODE_OPTIONS_COPY, OWN_VALUE } from "../../lib/cli/environment.ts";
import { bundle, ENTRY, programFlags } from "./bundle.ts";

/** What `deno run` needs in order to start, and a compiled binary does not. */
const BEFORE_DENO = [
  "# Deno does not start in a deleted directory, where an agent's last hooks may run.",
  `[ "$PWD" -ef . ] || { cd /; export ${LOST_DIRECTORY}=1; }`,
  "# Deno would obey it. cleat gives it back to the programs that it starts.",
  `[ -z "$NODE_OPTIONS" ] || { export ${NODE_OPTIONS_COPY}="$NODE_OPTIONS"; unset NODE_OPTIONS; }`,
  `export DENO_NO_UPDATE_CHECK="\${DENO_NO_UPDATE_CHECK:-${OWN_VALUE}}"`,
];

function shScript(...lines: string[]): string {
  return ["#!/bin/sh", ...lines, ""].join("\n");
}

function shLauncher(command: string[]): string {
  return shScript(...BEFORE_DENO, `exec ${commandLine("posix", command)} "$@"`);
}

/** The launcher of the npm package, which finds its own folder and Deno's when it runs. */
export function packageLauncher(): string {
  const flags = commandLine("posix", ["run", ...programFlags("linux")]);
  return shScript(
    // `install` wires this file itself, so a hook needs no subprocess here.
    'cleat_root=$0; [ ! -L "$0" ] && [ ! -L "${0%/*}" ] || cleat_root=$(readlink -f -- "$0")',
    "cleat_root=${cleat_root%cleat}..",
    "# Inside this package, or beside it, or where pnpm puts it.",
    'for cleat_deno in "$cleat_root"/node_modules/@deno/*/deno "$cleat_root"/../../@deno/*/deno "$cleat_root"/../../deno/../@deno/*/deno; do',
    '  [ -x "$cleat_deno" ] && break',
    "done",
    `[ -x "$cleat_deno" ] || { echo 'cleat: Found no Deno for this system. Install cleat again, with its optional dependencies' >&2; exit 1; }`,
    ...BEFORE_DENO,
    `exec "$cleat_deno" ${flags} "$cleat_root"/bundle/${ENTRY} "$@"`,
  );
}

/** The file name and the text of a launcher that runs `command`. */
export function launcherFor(
  os: Os,
  binDir: string,
  command: string[],
): { path: string; text: string } {
  if (os !== "windows") return { path: `${binDir}/cleat`, text: shLauncher(command) };
  // cmd.exe reads its files in the console's code page, so the user's own path must not be in one.
  const root = `${dirname(binDir)}/`;
  const literal = (text: string) => text.replaceAll("%", "%%");
  const words = command.map((word) =>
    word.startsWith(root) ? `%~dp0../${literal(word.slice(root.length))}` : literal(word)
  );
  const lines = [
    "@echo off",
    "setlocal",
    `if not defined DENO_NO_UPDATE_CHECK set DENO_NO_UPDATE_CHECK=${OWN_VALUE}`,
    `if defined NODE_OPTIONS set "${NODE_OPTIONS_COPY}=%NODE_OPTIONS%"`,
    "set NODE_OPTIONS=",
    `${words.map((word) => `"${word}"`).join(" ")} %*`,
  ];
  return { path: `${binDir}/cleat.cmd`, text: `${lines.join("\r\n")}\r\n` };
}

/** Installs cleat, with a Deno of its own, under `root`. Returns the launcher's path. */
export async function installInto(root: string): Promise<string> {
  const builds = `${root}/lib/cleat`;
  const build = `${builds}/${Date.now()}`;
  Deno.mkdirSync(build, { recursive: true });
  Deno.mkdirSync(`${root}/bin`, { recursive: true });
  await bundle(build);
  const deno = `${build}/${basename(Deno.execPath())}`;
  try {
    // A link costs no disk, and shares the runtime's pages in memory.
    Deno.linkSync(Deno.execPath(), deno);
  } catch {
    Deno.copyFileSync(Deno.execPath(), deno);
  }

  const command = [deno, "run", ...programFlags(Deno.build.os), `${build}/${ENTRY}`];
  const { path, text } = launcherFor(Deno.build.os, `${root}/bin`, command);
  writeAtomic(path, text, { mode: 0o755 });
  // Git's bash does not find a .cmd by its bare name.
  if (Deno.build.os === "windows") writeAtomic(`${root}/bin/cleat`, shLauncher(command));

  // The build before this one stays, for hooks that are still loading from it.
  for (const old of listDir(builds).filter((name) => /^\d+$/.test(name)).sort().slice(0, -2)) {
    Deno.removeSync(`${builds}/${old}`, { recursive: true });
  }
  return path;
}

/** A cleat that is deleted again with its folder. */
export interface ScratchInstall extends Disposable {
  root: string;
  program: string;
}

/** Installs this checkout in a temporary folder, unless $CLEAT_BIN names the program to use. */
export async function scratchInstall(): Promise<ScratchInstall> {
  using cleanup = new DisposableStack();
  const root = realPath(Deno.makeTempDirSync({ prefix: "cleat-" }));
  cleanup.defer(() => Deno.removeSync(root, { recursive: true }));
  const program = Deno.env.get("CLEAT_BIN") ?? await installInto(root);
  return Object.assign(cleanup.move(), { root, program });
}

import { listDir, writeAtomic } from "../../lib/base/files.ts";
import { STAMP_FILES, STAMP_VARIABLE } from "../../lib/base/host.ts";
import { basename, dirname, realPath } from "../../lib/base/path.ts";
import type { Os } from "../../lib/base/platform.ts";
import { commandLine, quote } from "../../lib/base/shell.ts";
import {
  DENO_SWITCHES,
  LOST_DIRECTORY,
  NODE_OPTIONS_COPY,
  OWN_SWITCHES,
} from "../../lib/cli/environment.ts";
import { startFlags } from "../../lib/cli/permissions.ts";
import {
  bundle,
  entryOf,
  HOOK_FILE,
  MAIN_FILE,
  PARTS,
  RULES_FILE,
  runtimeFlags,
  type Use,
} from "./bundle.ts";

/** Shell builtins alone, since this runs before every hook. */
function stampLines(): string[] {
  return [
    `export ${STAMP_VARIABLE}=$$`,
    `for cleat_file in ${STAMP_FILES.join(" ")}; do`,
    '  read -r cleat_line <"$cleat_file" || cleat_line=',
    `  ${STAMP_VARIABLE}="$${STAMP_VARIABLE}\n$cleat_line"`,
    "done 2>/dev/null",
  ];
}

/** For arguments that match a pattern of sh's `case`, a command that starts sooner. The first counts. */
type Shortcuts = [pattern: string, command: string[]][];

/** The command for any arguments, and the shortcuts, for a bundle in `build`. */
function commandsFor(os: Os, deno: string, build: string): [string[], Shortcuts] {
  const run = (
    use: Use,
    file: string,
  ) => [deno, "run", "--quiet", ...runtimeFlags(use), ...startFlags(os), `${build}/${file}`];
  const command = run("hooks", MAIN_FILE);
  return [command, [
    ["hook*--rules*", run("hooks", RULES_FILE)],
    ["once*|offer*", command],
    ["hook*", run("hooks", HOOK_FILE)],
    ...PARTS.map((
      { name, commands, use },
    ): Shortcuts[0] => [
      commands.map((each) => `${each}|"${each} "*`).join("|"),
      run(use, entryOf(name)),
    ]),
    ["[a-z]*", run("app", entryOf("app"))],
  ]];
}

/**
 * The launcher of the npm package, which finds its own folder and Deno's when it runs. Only a call
 * through npm's link needs a subprocess for that, and `install` wires the file itself.
 */
export function packageLauncher(): string {
  const [command, shortcuts] = commandsFor("linux", "DENO", "ROOT/bundle");
  const { text } = shLauncher("linux", "", command, "ROOT/bin/cleat", shortcuts);
  const finding = [
    "cleat_root=$0",
    'case $0 in /*/@cleat/cleat/bin/cleat) ;; *) cleat_root=$(readlink -f -- "$0") ;; esac',
    "cleat_root=${cleat_root%/bin/cleat}",
    "# Inside this package, or beside it, or where pnpm puts it.",
    'for cleat_deno in "$cleat_root"/node_modules/@deno/*/deno "$cleat_root"/../../@deno/*/deno "$cleat_root"/../../deno/../@deno/*/deno; do',
    '  [ -x "$cleat_deno" ] && break',
    "done",
    `[ -x "$cleat_deno" ] || { echo 'cleat: Found no Deno for this system. Install cleat again, with its optional dependencies' >&2; exit 1; }`,
  ];
  return text.replaceAll("exec DENO", 'exec "$cleat_deno"').replaceAll("ROOT/", '"$cleat_root"/')
    .replace("\n", () => `\n${finding.join("\n")}\n`);
}

/** The launcher's file name and text. `command` starts the bundle that serves every command. */
export function launcherFor(
  os: Os,
  binDir: string,
  command: string[],
  shortcuts: Shortcuts = [],
): { path: string; text: string } {
  if (os === "windows") {
    // cmd.exe reads its files in the console's code page, so the user's own path must not be in one.
    const root = `${dirname(binDir)}/`;
    const literal = (text: string) => text.replaceAll("%", "%%");
    const words = command.map((word) =>
      word.startsWith(root) ? `%~dp0../${literal(word.slice(root.length))}` : literal(word)
    );
    const lines = [
      "@echo off",
      "setlocal",
      'set "CLEAT_LAUNCHER=%~f0"',
      ...DENO_SWITCHES.map((name) =>
        `if not defined ${name} set "${name}=1" & set "${OWN_SWITCHES}=%${OWN_SWITCHES}% ${name}"`
      ),
      `if defined NODE_OPTIONS set "${NODE_OPTIONS_COPY}=%NODE_OPTIONS%"`,
      "set NODE_OPTIONS=",
      `${words.map((word) => `"${word}"`).join(" ")} %*`,
    ];
    return { path: `${binDir}/cleat.cmd`, text: `${lines.join("\r\n")}\r\n` };
  }
  return shLauncher(os, binDir, command, `${binDir}/cleat`, shortcuts);
}

/** `self` is the launcher that cleat writes into hook configs. */
function shLauncher(
  os: Os,
  binDir: string,
  command: string[],
  self: string,
  shortcuts: Shortcuts = [],
): { path: string; text: string } {
  const path = `${binDir}/cleat`;
  const lines = [
    "#!/bin/sh",
    "# Deno does not start in a deleted directory, where an agent's last hooks may run.",
    `[ "$PWD" -ef . ] || { cd /; export ${LOST_DIRECTORY}=1; }`,
    `export CLEAT_LAUNCHER=${quote("posix", self)}`,
    ...DENO_SWITCHES.map((name) =>
      `[ -n "$${name}" ] || export ${name}=1 ${OWN_SWITCHES}="$${OWN_SWITCHES} ${name}"`
    ),
    "# Deno would obey it. cleat gives it back to the programs that it starts.",
    `[ -z "$NODE_OPTIONS" ] || { export ${NODE_OPTIONS_COPY}="$NODE_OPTIONS"; unset NODE_OPTIONS; }`,
    ...os === "linux" ? stampLines() : [],
    'case "$*" in',
    ...[...shortcuts, ["*", command] as Shortcuts[0]].map(([pattern, words]) =>
      `  ${pattern}) exec ${commandLine("posix", words)} "$@" ;;`
    ),
    "esac",
  ];
  return { path, text: `${lines.join("\n")}\n` };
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

  const [command, shortcuts] = commandsFor(Deno.build.os, deno, build);
  const { path, text } = launcherFor(Deno.build.os, `${root}/bin`, command, shortcuts);
  writeAtomic(path, text, { mode: 0o755 });
  if (Deno.build.os === "windows") {
    // Git's bash does not find a .cmd by its bare name.
    const forBash = shLauncher("windows", `${root}/bin`, command, path);
    writeAtomic(forBash.path, forBash.text);
  }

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

import { Failure, ifReadable } from "./error.ts";
import { resolve } from "./path.ts";
import { type Env, type Os, processEnv } from "./platform.ts";

export type Shell = "posix" | "powershell";

/** How another process starts cleat. */
export interface Invocation {
  /** The program, and any arguments that come before cleat's own. */
  words: string[];
  /** Arguments that go last, such as `--state-dir`. */
  flags: string[];
}

export function shellOf(os: Os): Shell {
  return os === "windows" ? "powershell" : "posix";
}

export function quote(shell: Shell, word: string): string {
  if (/^[\w./:+-]+$/.test(word)) return word;
  // PowerShell also closes a string at a typographic quote.
  if (shell === "powershell") return `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
  // Some agents expand $NAME in their settings, quoted or not. The empty quotes prevent that.
  return `'${word.replaceAll("'", "'\\''").replaceAll("$", () => "$''")}'`;
}

export function commandLine(shell: Shell, words: string[]): string {
  const line = words.map((word) => quote(shell, word)).join(" ");
  return shell === "powershell" ? `& ${line}` : line;
}

/** How to start the program at `path`. A batch file needs cmd.exe, with its syntax disarmed. */
export function spawnable(
  os: Os,
  path: string,
  args: string[],
): { program: string; args: string[]; windowsRawArguments?: boolean } {
  if (os !== "windows" || !/\.cmd$/i.test(path)) return { program: path, args };
  if (args.some((arg) => /[\r\n]/.test(arg))) {
    throw new Failure("usage", `Cannot pass a line break to ${path}`, {
      fix: "Put the text on one line",
    });
  }
  const disarm = (text: string) => text.replace(/[()%!^"<>&| ]/g, "^$&");
  // An argument is parsed twice: on this line, and where the batch file passes it on.
  const words = args.map((arg) =>
    disarm(
      disarm(
        `"${
          arg.replace(/(\\*)("|$)/g, (_, slashes, mark) => slashes + slashes + (mark && '\\"'))
        }"`,
      ),
    )
  );
  const line = [disarm(path.replaceAll("/", "\\")), ...words].join(" ");
  return { program: "cmd.exe", args: ["/d", "/s", "/c", `"${line}"`], windowsRawArguments: true };
}

/** The first word of a line that `commandLine` made, or that a person wrote in the same way. */
export function programOf(line: string): string {
  // PowerShell doubles a quote inside a string.
  const called = line.match(/^(?:try \{ )?& '((?:[^']|'')*)'/)?.[1];
  if (called) return called.replaceAll("''", "'");
  const word = line.match(
    /^(?:try \{ )?(?:& |(?:\w+=(?:'[^']*'|"[^"]*"|[^\s'"])* +)*)((?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+)/,
  )?.[1] ?? "";
  return word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3");
}

/** A line's words without their quotes, and its operators as words of their own. Nothing is expanded. */
export function wordsOf(line: string, shell: Shell = "posix"): string[] {
  const words = line.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;&|<>()`])+|[;&|<>()`\n]+/g) ??
    [];
  return words.map((word) =>
    shell === "powershell" && /^'.*'$/s.test(word)
      ? word.slice(1, -1).replaceAll("''", "'")
      : word.replace(/'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g, "$1$2$3")
  );
}

/** Where a shell would look for `program`, in order. On Windows, npm installs `.cmd` launchers. */
export function programCandidates(os: Os, env: Env, program: string): string[] {
  const endings = os === "windows" && !/\.(exe|cmd)$/i.test(program) ? [".exe", ".cmd"] : [""];
  const dirs = (env("PATH") ?? "").split(os === "windows" ? ";" : ":").filter(Boolean);
  const places = /[\\/]/.test(program) ? [program] : dirs.map((dir) => `${dir}/${program}`);
  return places.flatMap((place) => endings.map((ending) => place + ending));
}

export function findProgram(program: string): string | undefined {
  const found = programCandidates(Deno.build.os, processEnv, program).find((path) => {
    const info = ifReadable(() => Deno.statSync(path));
    return info?.isFile && (Deno.build.os === "windows" || info.mode! & 0o111);
  });
  return found && resolve(found);
}

/** `program` as it must be spawned. Windows does not find a `.cmd` launcher by its bare name. */
export function locate(program: string): string {
  return Deno.build.os === "windows" && !/[\\/]/.test(program) && findProgram(program) || program;
}

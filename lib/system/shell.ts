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

export function shellOf(os: Os = Deno.build.os): Shell {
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

export function spawnableHere(path: string, args: string[]): ReturnType<typeof spawnable> {
  return spawnable(Deno.build.os, path, args);
}

/** One command of a shell line. Its words have lost their quotes, and nothing is expanded. */
export interface SimpleCommand {
  words: string[];
  redirections: { operator: string; target: string }[];
}

/** How a shell writes one word, and how it takes the quotes off. */
const WORDS: Record<Shell, { pattern: RegExp; unquote(word: string): string }> = {
  posix: {
    pattern: /(?:'[^']*'|"(?:\\[^]|[^"\\])*"|\\[^]|[^\s'"\\;&|<>()`])+/,
    unquote: (word) =>
      word.replace(
        /'([^']*)'|"((?:\\[^]|[^"\\])*)"|\\([^])/g,
        (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\([$`"\\])/g, "$1"),
      ),
  },
  // A backslash is part of a path here, and a quote inside a string is doubled.
  powershell: {
    pattern: /(?:'[^']*'|"[^"]*"|[^\s'";&|<>()`])+/,
    unquote: (word) =>
      word.replace(
        /'((?:[^']|'')*)'|"([^"]*)"/g,
        (_, single, double) => double ?? single.replace(/(['\u2018-\u201b])\1/g, "$1"),
      ),
  },
};

/** Splits a line into its commands, and drops its comments. It knows no keywords, and is no shell. */
export function commandsIn(line: string, shell: Shell = "posix"): SimpleCommand[] {
  const { pattern, unquote } = WORDS[shell];
  // A comment, a continued line, a redirection, the end of a command, or a word.
  const token = new RegExp(`#.*|\\\\\n|((?:&|\\d*)[<>]+&?)|([;&|()\`\n])|(${pattern.source})`, "g");
  const commands: SimpleCommand[] = [{ words: [], redirections: [] }];
  let operator: string | undefined;
  for (const [, redirection, end, word] of line.matchAll(token)) {
    const { words, redirections } = commands.at(-1)!;
    if (end) commands.push({ words: [], redirections: [] });
    else if (word && operator) redirections.push({ operator, target: unquote(word) });
    else if (word) words.push(unquote(word));
    operator = redirection;
  }
  return commands.filter(({ words }) => words.length);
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

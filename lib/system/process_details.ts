// What `ps -A` does not tell. Each answer is empty where the system does not give it.
import { startTicks } from "./boot.ts";
import { ifReadable } from "./error.ts";
import type { Os } from "./platform.ts";
import { outputOf, type RunningProcess } from "./processes.ts";

/** How far the start in a list of processes may be off, as ps counts whole seconds and takes time. */
const START_ERROR_MS = 2000;

/** When a process started: to a hundredth of a second on Linux, and elsewhere the whole second. */
function exactStart(pid: number): number {
  if (Deno.build.os !== "linux") {
    const date = outputOf(["ps", "-o", "lstart=", "-p", String(pid)], 0, {
      LC_ALL: "C",
      TZ: "UTC",
    });
    return Date.parse(`${date.trim()} UTC`);
  }
  const [uptime, stat = ""] = outputOf(["cat", "/proc/uptime", `/proc/${pid}/stat`]).split("\n");
  return Date.now() - parseFloat(uptime) * 1000 + parseInt(startTicks(stat)) * 10;
}

/** Whether a process is known to have started at `time` or later. Each look gives the same answer. */
export function startedAfter({ pid, startedAt }: RunningProcess, time: number): boolean {
  return (Math.abs(startedAt - time) > START_ERROR_MS ? startedAt : exactStart(pid)) >= time;
}

function environmentOf(pid: number): string[] {
  if (Deno.build.os === "windows") return [];
  const entries = Deno.build.os === "linux" && outputOf(["cat", `/proc/${pid}/environ`]);
  if (entries) return entries.split("\0");
  // ps puts only a space between two variables, and a value may have spaces too.
  return outputOf(["ps", "eww", "-o", "args=", "-p", String(pid)]).trimEnd().split(/ (?=[^\s=]+=)/);
}

export type Variables = (name: string) => string | undefined;

/** A variable's value in a process's environment, as of its start. */
export function variablesOf(pid: number): Variables {
  const entries = environmentOf(pid);
  return (name) =>
    entries.findLast((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1) || undefined;
}

/** macOS shows no variable of the programs that come with it, such as /bin/zsh. */
export function areHidden(variables: Variables): boolean {
  return Deno.build.os === "darwin" && variables("HOME") === undefined;
}

/** The device of a process's terminal. */
export function terminalOf(pid: number): string | undefined {
  const name = outputOf(["ps", "-o", "tty=", "-p", String(pid)]).trim();
  return /^\w/.test(name) ? `/dev/${name}` : undefined;
}

/** The process group of each process. */
export function processGroups(): Map<number, number> {
  if (Deno.build.os === "windows") return new Map();
  const lines = outputOf(["ps", "-A", "-o", "pid=", "-o", "pgid="]).matchAll(
    /^ *(\d+) +(\d+) *$/gm,
  );
  return new Map(lines.map(([, pid, group]) => [Number(pid), Number(group)]));
}

/** The command that prints `p<pid>` and `n<directory>` for each process, each ended by a NUL. */
export function directoriesCommand(
  os: Os = Deno.build.os,
  pids: number[] = [],
): string[] | undefined {
  if (os === "windows") return undefined;
  // lsof waits for each dead network mount: 15 seconds, unless -S says otherwise.
  if (os !== "linux") return ["lsof", "-S", "5", "-w", "-a", "-d", "cwd", "-F0pn"];
  return [
    "find",
    ...pids.map((pid) => `/proc/${pid}/cwd`),
    "-maxdepth",
    "0",
    "-printf",
    "p%h\\0n%l\\0",
  ];
}

const ESCAPES: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", "\\": "\\" };

/** lsof escapes a backslash, control characters, and each byte that the locale cannot print. */
function unescaped(path: string): string {
  return path.replace(
    /(?:\\x[\da-f]{2})+|\\([bfnrt\\])/g,
    (bytes, letter) =>
      letter
        ? ESCAPES[letter]
        : new TextDecoder().decode(Uint8Array.fromHex(bytes.replaceAll("\\x", ""))),
  );
}

export function parseDirectories(text: string): Map<number, string> {
  const found = text.matchAll(/p(\/proc\/)?(\d+)\0\n?(?:fcwd\0)?n([^\0]+)\0/g);
  return new Map(
    found.map(([, isFind, pid, path]) => [Number(pid), isFind ? path : unescaped(path)]),
  );
}

/** Where each process works, if the system can tell. An answer that lacks this very process is none. */
export function workingDirectories(pids: Iterable<number>): Map<number, string> | undefined {
  const command = directoriesCommand(Deno.build.os, [...pids]);
  const directories = parseDirectories(command ? outputOf(command) : "");
  return directories.has(Deno.pid) ? directories : undefined;
}

/** The most spaces that a script's path is tried with. */
const MAX_SPACES = 8;

/** Joins the pieces of the first argument that is no flag, where together they name a file. */
function withScriptWhole(words: string[]): string[] {
  const start = words.findIndex((word, i) => i > 0 && !word.startsWith("-"));
  if (!words[start]?.startsWith("/")) return words;
  for (let end = Math.min(words.length, start + MAX_SPACES + 1); end > start + 1; end--) {
    const path = words.slice(start, end).join(" ");
    if (ifReadable(() => Deno.statSync(path))) return words.toSpliced(start, end - start, path);
  }
  return words;
}

/** A process's arguments, which `ps` runs together. Outside Linux only the paths of the program and its script keep their spaces. */
export function argumentsOf({ pid, command }: RunningProcess): string[] {
  if (Deno.build.os === "linux") {
    const words = outputOf(["cat", `/proc/${pid}/cmdline`]).split("\0").filter(Boolean);
    // A program that sets its own title may leave one text with spaces.
    if (words.length > 1 || words[0]?.startsWith("/")) return words;
  } else if (command.startsWith("/")) {
    const path = outputOf(["ps", "-o", "comm=", "-p", String(pid)]).trim();
    if (path && command.startsWith(path)) {
      return withScriptWhole([path, ...command.slice(path.length).split(" ").filter(Boolean)]);
    }
  }
  return withScriptWhole(command.split(" "));
}

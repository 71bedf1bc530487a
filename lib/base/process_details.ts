// What `ps -A` does not tell. Each answer is empty where the system does not give it.
import { startTicks } from "./host.ts";
import { isInside } from "./path.ts";
import type { Os } from "./platform.ts";
import { outputOf, type ProcessTable, type RunningProcess } from "./processes.ts";

/** Whether a process started at `time` or later, also where whole seconds cannot tell. */
export function startedAfter({ pid, startedAt }: RunningProcess, time: number): boolean {
  if (startedAt < time || startedAt >= time + 1100) return startedAt >= time;
  const [uptime, stat = ""] = outputOf(["cat", "/proc/uptime", `/proc/${pid}/stat`]).split("\n");
  return Date.now() - parseFloat(uptime) * 1000 + parseInt(startTicks(stat)) * 10 >= time;
}

/** Whether a process has this `NAME=value` in its environment. */
export function hasVariable(pid: number, assignment: string): boolean {
  return outputOf(["ps", "eww", "-o", "args=", "-p", String(pid)]).split(/\s/).includes(assignment);
}

/** The command that prints `p<pid>` and `n<directory>` for each process, each ended by a NUL. */
export function directoriesCommand(os: Os, pids: number[]): string[] | undefined {
  if (os === "windows") return undefined;
  if (os !== "linux") return ["lsof", "-w", "-a", "-d", "cwd", "-F0pn"];
  return [
    "find",
    ...pids.map((pid) => `/proc/${pid}/cwd`),
    "-maxdepth",
    "0",
    "-printf",
    "p%h\\0n%l\\0",
  ];
}

export function parseDirectories(text: string): Map<number, string> {
  const found = text.matchAll(/p(?:\/proc\/)?(\d+)\0\n?(?:fcwd\0)?n([^\0]+)\0/g);
  return new Map(found.map(([, pid, directory]) => [Number(pid), directory]));
}

/** The processes whose working directory is inside `path`. */
export function processesIn(path: string, table: ProcessTable): RunningProcess[] {
  const command = directoriesCommand(Deno.build.os, [...table.keys()]);
  return [...parseDirectories(command ? outputOf(command) : "")]
    .flatMap(([pid, directory]) => isInside(directory, path) && table.get(pid) || []);
}

import type { Os } from "./platform.ts";
import { sleep } from "./time.ts";

export interface RunningProcess {
  pid: number;
  parent: number;
  /** Epoch milliseconds, up to a second late. */
  startedAt: number;
  /** It leads a session, as a command does that an agent runs for the model. */
  isLeader: boolean;
  command: string;
}

export type ProcessTable = Map<number, RunningProcess>;

/** The command that lists processes as `pid parent state age command`, one on each line. */
export function processListCommand(os: Os, withCommands = false): string[] {
  if (os !== "windows") {
    return [
      "ps",
      "-A",
      ...["pid", "ppid", "stat", "etime", ...withCommands ? ["args"] : []].flatMap((
        f,
      ) => ["-o", `${f}=`]),
    ];
  }
  const script = "Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { " +
    "$_.ProcessId, $_.ParentProcessId, 'R', " +
    "[long]([DateTime]::UtcNow - $_.CreationDate.ToUniversalTime()).TotalSeconds, " +
    "$_.CommandLine -join ' ' }";
  return ["powershell", "-NoProfile", "-NonInteractive", "-Command", script];
}

/** Reads that listing, whose ages are `[[[days-]hours:]minutes:]seconds`. Zombies are left out. */
export function parseProcessList(text: string, now: number): ProcessTable {
  const table: ProcessTable = new Map();
  for (const match of text.matchAll(/^ *(\d+) +(\d+) +(\S+) +([\d:-]+) *(.*)$/gm)) {
    const [, pid, parent, state, age, command] = match;
    if (state.startsWith("Z")) continue;
    const [seconds, minutes = 0, hours = 0, days = 0] = age.split(/[:-]/).map(Number).reverse();
    const startedAt = now - (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
    const isLeader = state.includes("s");
    table.set(Number(pid), {
      pid: Number(pid),
      parent: Number(parent),
      startedAt,
      isLeader,
      command,
    });
  }
  return table;
}

/** What a program that describes the system prints, or `""` where the caller may not, or cannot, run it. */
export function outputOf([command, ...args]: string[]): string {
  if (Deno.permissions.querySync({ name: "run", command }).state !== "granted") return "";
  try {
    // Some versions of ps cut their lines to the terminal's width.
    const { stdout } = new Deno.Command(command, { args, env: { COLUMNS: "65536" } }).outputSync();
    return new TextDecoder().decode(stdout);
  } catch {
    return "";
  }
}

/** What is running now, if `ps` can tell. */
export function readProcessTable(withCommands = false): ProcessTable | undefined {
  const now = Date.now();
  const table = parseProcessList(outputOf(processListCommand(Deno.build.os, withCommands)), now);
  return table.has(Deno.pid) ? table : undefined;
}

/** `pid`, its parent, and so on. */
export function lineageOf(table: ProcessTable, pid: number): number[] {
  const line = new Set([pid]);
  for (const each of line) line.add(table.get(each)?.parent ?? each);
  return [...line];
}

/** Whether `pid` is still the process that was seen at `seenAt`, and not a later one. */
export function isSameProcess(table: ProcessTable, pid: number, seenAt: string): boolean {
  const found = table.get(pid);
  // ps counts whole seconds.
  return found !== undefined && found.startedAt <= Date.parse(seenAt) + 1500;
}

/**
 * Ends the processes that `isTarget` picks and all below them, politely at first, and waits for that.
 * Where there is no process list, it can only end `child`.
 */
export async function endProcesses(
  isTarget: (process: RunningProcess, table: ProcessTable) => boolean,
  child?: Deno.ChildProcess,
): Promise<void> {
  const doomed = new Set<number>();
  for (let round = 0; round < 100; round++, await sleep(20)) {
    const table = readProcessTable(true);
    if (!table) return child?.kill();
    const isDoomed = (process?: RunningProcess, depth = 0): boolean =>
      !!process && depth < 64 &&
      (doomed.has(process.pid) || isTarget(process, table) ||
        isDoomed(table.get(process.parent), depth + 1));
    const left = [...table.values()].filter((process) =>
      process.pid !== Deno.pid && isDoomed(process)
    );
    if (!left.length) return;
    for (const { pid } of left) {
      doomed.add(pid);
      try {
        Deno.kill(pid, round < 25 ? "SIGTERM" : "SIGKILL");
      } catch {
        // It has ended meanwhile.
      }
    }
  }
}

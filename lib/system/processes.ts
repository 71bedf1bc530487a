import type { Os } from "./platform.ts";

export interface RunningProcess {
  pid: number;
  parent: number;
  /** Epoch milliseconds, up to a second off. */
  startedAt: number;
  /** It leads a session, as a command does that an agent runs for the model. */
  isLeader: boolean;
  command: string;
}

export type ProcessTable = Map<number, RunningProcess>;

/** The command that lists processes as `pid parent state age command`, one on each line. */
export function processListCommand(os: Os = Deno.build.os, withCommands = false): string[] {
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

/** A program that uses the library may have been started without that right. */
export function mayRun(command: string): boolean {
  return Deno.permissions.querySync({ name: "run", command }).state === "granted";
}

/**
 * What a program that describes the system prints, or `""` where the caller may not, or cannot, run
 * it. A status above `worstStatus` means that the output may be cut short, so that gives `""` too.
 */
export function outputOf(
  [command, ...args]: string[],
  worstStatus = 1,
  env: Record<string, string> = {},
): string {
  if (!mayRun(command)) return "";
  try {
    // Some versions of ps cut their lines to the terminal's width.
    const { code, stdout } = new Deno.Command(command, { args, env: { ...env, COLUMNS: "65536" } })
      .outputSync();
    return code > worstStatus ? "" : new TextDecoder().decode(stdout);
  } catch {
    return "";
  }
}

/** What is running now, if `ps` can tell. A list that lacks this very process is no list. */
export function readProcessTable(withCommands = false): ProcessTable | undefined {
  const now = Date.now();
  const table = parseProcessList(outputOf(processListCommand(Deno.build.os, withCommands), 0), now);
  const own = table.get(Deno.pid);
  return own && (own.command || !withCommands) ? table : undefined;
}

/** For two processes of one list. ps counts whole seconds, and one may pass while it prints. */
export function isOlderThan(one: RunningProcess, other: RunningProcess): boolean {
  return one.startedAt < other.startedAt - 1000;
}

/** Windows goes on listing a dead parent's pid, which a later process may have by now. */
export function parentOf(table: ProcessTable, pid: number): RunningProcess | undefined {
  const child = table.get(pid);
  const parent = child && table.get(child.parent);
  return parent && !isOlderThan(child, parent) ? parent : undefined;
}

/** `pid`, its parent, and so on. */
export function lineageOf(table: ProcessTable, pid: number): number[] {
  const line = new Set([pid]);
  for (const each of line) line.add(parentOf(table, each)?.pid ?? each);
  return [...line];
}

/** Whether `pid` is still the process that was seen at `seenAt`, in epoch milliseconds, and not a later one. */
export function isSameProcess(table: ProcessTable, pid: number, seenAt: number): boolean {
  const found = table.get(pid);
  // ps counts whole seconds.
  return found !== undefined && found.startedAt <= seenAt + 1500;
}

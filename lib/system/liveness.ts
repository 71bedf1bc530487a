// Whether a process that was once seen still runs. Doubt counts as alive.
import { type BootInfo, readBootInfo } from "./boot.ts";
import { workingDirectories } from "./process_details.ts";
import { isSameProcess, type ProcessTable, readProcessTable } from "./processes.ts";
import { lazy } from "./schema.ts";

/** A process, as it was last seen. */
export interface SeenProcess {
  pid: number | null;
  lastSeenAt: string;
  /** The boot in which it was seen. */
  stamp: BootInfo | null;
}

/** The system as a reader sees it. Each part is read once, when it is first needed. */
export interface System {
  now: number;
  boot(): BootInfo | undefined;
  processes(): ProcessTable | undefined;
  /** Where each process works. */
  directories(): Map<number, string> | undefined;
  commandOf(pid: number): string;
}

/** `elsewhere`: on another machine or in another pid namespace. `unknown`: no pid, or no `ps`. */
export type Liveness = "alive" | "gone" | "elsewhere" | "unknown";

export function lookAtSystem(): System {
  // In a list, so that an answer of `undefined` is kept too.
  const boot = lazy(() => [readBootInfo()]);
  const table = lazy(() => [readProcessTable(true)]);
  const directories = lazy(() => [workingDirectories(table()[0]?.keys() ?? [])]);
  return {
    now: Date.now(),
    boot: () => boot()[0],
    processes: () => table()[0],
    directories: () => directories()[0],
    commandOf: (pid) => table()[0]?.get(pid)?.command ?? "",
  };
}

/** `program` is a word of the process's command line, by which a later owner of the pid is told apart. */
export function livenessOf(
  { pid, lastSeenAt, stamp: then }: SeenProcess,
  program: string,
  system: System,
): Liveness {
  const here = system.boot();
  let seenAt = Date.parse(lastSeenAt);
  if (here && then) {
    if (then.boot !== here.boot) return then.host === here.host ? "gone" : "elsewhere";
    if (then.space !== here.space) return "elsewhere";
    seenAt = system.now - (here.uptime - then.uptime) * 1000;
  }
  const processes = system.processes();
  if (!processes) return "unknown";
  const isLater = (id: number) => processes.has(id) && !isSameProcess(processes, id, seenAt);
  if (pid !== null && processes.has(pid)) {
    if (!isLater(pid) || system.commandOf(pid).includes(program)) return "alive";
  }
  // On Windows the first process is number 4.
  if (isLater(processes.has(1) ? 1 : 4) && !(here && then)) {
    // Process 1 is as old as the boot, unless this namespace is younger than the boot.
    return here && system.now - here.uptime * 1000 < seenAt ? "elsewhere" : "gone";
  }
  return pid === null ? "unknown" : "gone";
}

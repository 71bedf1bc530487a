// Whether a process that was once seen still runs. Doubt counts as alive.
import { type BootInfo, readBootInfo } from "./boot.ts";
import { isSameProcess, type ProcessTable, readProcessTable } from "./processes.ts";
import { lazy } from "./schema.ts";

/** A process, as it was last seen. */
export interface SeenProcess {
  pid: number | null;
  lastSeenAt: string;
  stamp: BootInfo | null;
}

/** The system as a reader sees it. Each part is read when it is first needed. */
export interface System {
  now: number;
  stamp(): BootInfo | undefined;
  processes(): ProcessTable | undefined;
  commandOf(pid: number): string;
}

/** `elsewhere`: on another machine or in another pid namespace. `unknown`: no pid, or no `ps`. */
export type Liveness = "alive" | "gone" | "elsewhere" | "unknown";

export function lookAtSystem(): System {
  const stamp = lazy(() => [readBootInfo()]);
  const [plain, full] = [false, true].map((withCommands) =>
    lazy(() => [readProcessTable(withCommands)])
  );
  return {
    now: Date.now(),
    stamp: () => stamp()[0],
    processes: () => plain()[0],
    commandOf: (pid) => full()[0]?.get(pid)?.command ?? "",
  };
}

/** `program` is a word of the process's command line, by which a later owner of the pid is told apart. */
export function livenessOf(
  { pid, lastSeenAt, stamp }: SeenProcess,
  program: string,
  system: System,
): Liveness {
  const here = system.stamp();
  let seenAt = Date.parse(lastSeenAt);
  if (here && stamp) {
    if (stamp.boot !== here.boot) return stamp.host === here.host ? "gone" : "elsewhere";
    if (stamp.space !== here.space) return "elsewhere";
    seenAt = system.now - (here.uptime - stamp.uptime) * 1000;
  }
  const processes = system.processes();
  if (!processes) return "unknown";
  const isLater = (id: number) => processes.has(id) && !isSameProcess(processes, id, seenAt);
  if (pid !== null && processes.has(pid)) {
    if (!isLater(pid) || system.commandOf(pid).includes(program)) return "alive";
  }
  // On Windows the first process is number 4.
  if (isLater(processes.has(1) ? 1 : 4) && !(here && stamp)) {
    // Process 1 is as old as the boot, unless this namespace is younger than the boot.
    return here && system.now - here.uptime * 1000 < seenAt ? "elsewhere" : "gone";
  }
  return pid === null ? "unknown" : "gone";
}

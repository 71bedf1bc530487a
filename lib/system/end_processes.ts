// The one way to end a tree of processes.
import { isIoError } from "./error.ts";
import {
  isSameProcess,
  parentOf,
  type ProcessTable,
  readProcessTable,
  type RunningProcess,
} from "./processes.ts";
import { after, sleep } from "./time.ts";

const POLITE_MS = 1000;
const FIRM_MS = 5000;
const CHECK_MS = 20;

export type ProcessTest = (process: RunningProcess, table: ProcessTable) => boolean;

export interface EndOptions {
  /** How long they get between SIGTERM and SIGKILL. */
  politeMs?: number;
  /** A process below a target that goes on running, with all below it. */
  isSpared?: ProcessTest;
}

export interface Ended {
  /** The pids that needed SIGKILL. */
  killed: number[];
  /** The pids that may still run. */
  left: number[];
}

/** Returns whether the system allows it. A process that has ended meanwhile counts as reached. */
function signal(pid: number, name: Deno.Signal): boolean {
  try {
    Deno.kill(pid, name);
    return true;
  } catch (error) {
    return error instanceof Deno.errors.NotFound;
  }
}

/** Does nothing to a child that has ended. */
export function signalChild(child: Deno.ChildProcess, name: Deno.Signal): void {
  try {
    child.kill(name);
  } catch (error) {
    // Deno tells of a child that it has already waited for with a TypeError.
    if (!(error instanceof TypeError || isIoError(error))) throw error;
  }
}

/**
 * Ends the processes that `isTarget` picks and all below them, and waits for that. Those that run
 * now get SIGTERM. One that starts later may be part of their tidying up, such as an agent's last
 * hook, and so gets no signal before SIGKILL. Resolves to `undefined` if there is no process list.
 */
export async function endProcesses(
  isTarget: ProcessTest,
  { politeMs = POLITE_MS, isSpared }: EndOptions = {},
): Promise<Ended | undefined> {
  // A process that loses its parent is no longer below anything, so each is remembered until it ends.
  const seenAt = new Map<number, number>();
  const [killed, refused] = [new Set<number>(), new Set<number>()];
  const find = (table: ProcessTable): number[] => {
    const all = [...table.values()].filter(({ pid }) => pid !== Deno.pid);
    const found = new Set(
      all.filter((process) =>
        (seenAt.has(process.pid) && isSameProcess(table, process.pid, seenAt.get(process.pid)!)) ||
        isTarget(process, table)
      ),
    );
    const children = Map.groupBy(all, (process) => parentOf(table, process.pid));
    for (const parent of found) {
      for (const child of children.get(parent) ?? []) {
        if (!isSpared?.(child, table)) found.add(child);
      }
    }
    seenAt.clear();
    for (const { pid } of found) seenAt.set(pid, Date.now());
    return [...found].map(({ pid }) => pid).filter((pid) => !refused.has(pid));
  };

  const first = readProcessTable(true);
  if (!first) return undefined;
  let left = find(first);
  for (const pid of left) {
    if (!signal(pid, "SIGTERM")) refused.add(pid);
    // A suspended process takes its signal only once it runs.
    signal(pid, "SIGCONT");
  }
  const firmFrom = performance.now() + politeMs;
  while (left.length && performance.now() < firmFrom + FIRM_MS) {
    await sleep(CHECK_MS);
    const table = readProcessTable(true);
    if (!table) continue;
    left = find(table);
    if (performance.now() < firmFrom) continue;
    for (const pid of left) (signal(pid, "SIGKILL") ? killed : refused).add(pid);
  }
  return { killed: [...killed], left: [...left, ...refused] };
}

/**
 * Ends a child of this process, and with `isGroup` the group that it leads. `endTree` ends what the
 * process list shows of it. These signals need no list, and so also work where there is none.
 */
export async function endChild(
  child: Deno.ChildProcess,
  endTree: () => Promise<Ended | undefined>,
  isGroup = false,
): Promise<void> {
  const send = (name: Deno.Signal) => isGroup ? signal(-child.pid, name) : signalChild(child, name);
  if (!await endTree()) {
    send("SIGTERM");
    await Promise.race([child.status, after(POLITE_MS)]);
  }
  send("SIGKILL");
}

import { endChild, type Ended, signalChild } from "../system/end_processes.ts";
import { Failure, messageOf } from "../system/error.ts";
import { outputOf } from "../system/processes.ts";
import { spawnableHere } from "../system/shell.ts";
import { relaySignals } from "../system/signals.ts";
import { LONGEST_TIMER_MS } from "../system/time.ts";

export interface Foreground {
  path: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** What this process is called meanwhile. tmux names the window after it, or else `deno`. */
  title?: string;
  /** It gets no stdout, since that is this process's own. */
  isQuiet?: boolean;
  /** It runs beside a program that is not cleat, which keeps its stdin, its signals and its terminal. */
  isBeside?: boolean;
  /** After `ms` it is ended, and `endTree` ends all that it has started. */
  timeout?: { ms?: number; endTree(pid: number): Promise<Ended | undefined> };
  /** Must not reject, nor must `onStop`: the program runs by then. */
  onStart(pid: number): Promise<unknown>;
  /** Runs before a hang-up or a request to end is passed on. */
  onStop(): Promise<unknown>;
}

export interface Ending extends Deno.CommandStatus {
  wasTooLate?: boolean;
}

/** The status of a run that was ended for its time, as `timeout` has it. */
const TIMED_OUT: Ending = { success: false, code: 124, signal: null, wasTooLate: true };

/** Runs a program on this terminal, and passes it the signals that only this process got. */
export async function runInForeground(
  { path, args, cwd, env, title, isQuiet, isBeside, timeout, onStart, onStop }: Foreground,
): Promise<Ending> {
  let child: Deno.ChildProcess | undefined;
  const pass = (signal: Deno.Signal) => child && signalChild(child, signal);
  const isOnTerminal = !isBeside &&
    [Deno.stdin, Deno.stdout, Deno.stderr].some((stream) => stream.isTerminal());
  let stopping: Promise<unknown> | undefined;
  const listeners = isBeside ? [] : relaySignals(pass, () => stopping = onStop(), isOnTerminal);
  for (const listener of listeners) Deno.addSignalListener(...listener);
  try {
    const { program, ...options } = spawnableHere(path, args);
    try {
      const stdin = isBeside ? "null" : "inherit";
      const stdout = isQuiet ? "null" : "inherit";
      child = new Deno.Command(program, { ...options, cwd, env, stdin, stdout }).spawn();
    } catch (error) {
      throw new Failure("launch_failed", `Cannot start ${path}: ${messageOf(error)}`);
    }
    await onStart(child.pid);
    if (title && isOnTerminal) (await import("node:process")).default.title = title;
    let ending: Promise<void> | undefined;
    const end = () => ending = endChild(child!, () => timeout!.endTree(child!.pid));
    const { ms = Infinity } = timeout ?? {};
    const timer = ms <= LONGEST_TIMER_MS ? setTimeout(end, ms) : undefined;
    const status = await child.status;
    if (timer) clearTimeout(timer);
    await ending;
    // A hang-up reaches the program too, which may be gone before that is on record.
    await stopping;
    // A shell repairs the terminal's modes only after a child of its own was killed.
    if (status.signal && isOnTerminal) {
      outputOf(["sh", "-c", "stty icanon isig echo opost icrnl </dev/tty"]);
    }
    return ending ? TIMED_OUT : status;
  } finally {
    for (const listener of listeners) Deno.removeSignalListener(...listener);
  }
}

/** Lends this terminal to a command that shows another one, as `tmux attach` and `ssh -t` do. */
export function lendTerminal([path, ...args]: string[]): Promise<Ending> {
  const idle = () => Promise.resolve();
  return runInForeground({ path, args, cwd: "/", env: {}, onStart: idle, onStop: idle });
}

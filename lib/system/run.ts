// The one way to run a program and collect what it prints. An agent in the foreground owns the
// terminal, and has its own runner.
import { ifReadable } from "./error.ts";
import { endChild, endProcesses } from "./end_processes.ts";
import { writeAll } from "./files.ts";
import { resolve } from "./path.ts";
import { processGroups } from "./process_details.ts";
import { isSameProcess } from "./processes.ts";
import { findProgram, locate, spawnableHere } from "./shell.ts";
import { after } from "./time.ts";

/** Something that the program left running may hold its pipes for good. */
const DRAIN_MS = 100;
const POLITE_MS = 500;

export interface RunOptions {
  cwd?: string;
  /** The whole environment. By default this process's. */
  env?: Record<string, string>;
  input?: string | Uint8Array<ArrayBuffer> | ReadableStream<Uint8Array>;
  /** `drop`: nobody reads its stderr. `show`: both streams go to this process's stderr. */
  messages?: "drop" | "show";
  /** With `show`: gets all that is shown. The program then writes to a pipe, and not to a terminal. */
  onShown?(chunk: Uint8Array): void;
  /** Without `input`, it reads this process's stdin. */
  inheritsStdin?: boolean;
  /** Wait for the end of stdout. A part would be a wrong answer, and a writer would die of SIGPIPE. */
  needsWholeOutput?: boolean;
  /** In a session of its own it finds no terminal, and its children can be ended with it. */
  detached?: boolean;
  timeoutMs?: number;
  /** Each output starts the time limit again. */
  isSilenceLimit?: boolean;
  /** Of stdout. Over it the program is ended, and its output is not kept. More of stderr than that is dropped. */
  maxBytes?: number;
  onStart?(pid: number): void;
}

export interface RunResult {
  code: number;
  signal: Deno.Signal | null;
  stdout: Uint8Array<ArrayBuffer>;
  stderr: string;
  /** The limit over which it was ended. */
  exceeded?: "time" | "size";
}

/** Ends a program and all that it started, politely at first, so that git can tidy its locks. */
function end(child: Deno.ChildProcess, startedAt: number, isGroup: boolean): Promise<void> {
  const groups = isGroup ? processGroups() : undefined;
  const endTree = () =>
    endProcesses(
      ({ pid }, table) =>
        pid === child.pid ? isSameProcess(table, pid, startedAt) : groups?.get(pid) === child.pid,
      { politeMs: POLITE_MS },
    );
  return endChild(child, endTree, isGroup);
}

/**
 * Joins stdout and stderr. They go through a pipe of ours only for `onShown`, since a server that
 * the program leaves running would then die at its next line.
 */
function withOneStream(
  name: string,
  words: string[],
  { cwd = ".", onShown }: RunOptions,
): { program: string; args: string[] } {
  const path = findProgram(name.includes("/") ? resolve(cwd, name) : name);
  if (!path) throw new Deno.errors.NotFound("there is no such program");
  return {
    program: "/bin/sh",
    args: ["-c", `exec "$0" "$@" ${onShown ? "2>&1" : ">&2"}`, path, ...words],
  };
}

function stderrOf({ messages, onShown }: RunOptions): "null" | "inherit" | "piped" {
  return messages === "drop" ? "null" : messages === "show" && !onShown ? "inherit" : "piped";
}

function spawn(
  [name, ...words]: string[],
  options: RunOptions,
  detached: boolean,
): Deno.ChildProcess {
  const { cwd, env, input, messages } = options;
  const { program, ...args } = messages === "show" && Deno.build.os !== "windows"
    ? withOneStream(name, words, options)
    : spawnableHere(locate(name, cwd), words);
  const child = new Deno.Command(program, {
    ...args,
    cwd,
    env,
    clearEnv: env !== undefined,
    stdin: input !== undefined ? "piped" : options.inheritsStdin ? "inherit" : "null",
    stdout: "piped",
    stderr: stderrOf(options),
    detached,
  }).spawn();
  child.ref();
  if (input !== undefined) {
    const stream = input instanceof ReadableStream ? input : new Blob([input]).stream();
    // A program may end before it has read all its input, and its exit status tells the rest.
    stream.pipeTo(child.stdin).catch(() => {});
  }
  return child;
}

/** Starts a program to talk to through its three streams. It finds no terminal to ask on. */
export function startPiped([name, ...words]: string[]): Deno.ChildProcess {
  const { program, ...args } = spawnableHere(locate(name), words);
  const streams = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
  const detached = Deno.build.os !== "windows";
  const child = new Deno.Command(program, { ...args, ...streams, detached }).spawn();
  child.ref();
  return child;
}

/** Runs a program to its end. It rejects only if that did not start. */
export async function run(words: string[], options: RunOptions = {}): Promise<RunResult> {
  const { messages, timeoutMs, maxBytes = Infinity } = options;
  const isGroup = !!options.detached && Deno.build.os !== "windows";
  const child = spawn(words, options, isGroup);
  const startedAt = Date.now();
  options.onStart?.(child.pid);

  const limit = Promise.withResolvers<RunResult["exceeded"]>();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const startClock = () => {
    // Even clearing no timer would load Node's timers, which is slow.
    if (timeoutMs === undefined) return;
    clearTimeout(timer);
    timer = setTimeout(limit.resolve, timeoutMs, "time");
  };
  startClock();

  const pipes = (stderrOf(options) === "piped" ? [child.stdout, child.stderr] : [child.stdout]).map(
    (stream, isStderr) => {
      let size = 0;
      const reader = stream.getReader();
      const chunks: Uint8Array<ArrayBuffer>[] = [];
      const read = async () => {
        for (let chunk; (chunk = (await reader.read()).value);) {
          if (options.isSilenceLimit) startClock();
          if (isStderr && size > maxBytes) continue;
          if ((size += chunk.length) > maxBytes && !isStderr) return limit.resolve("size");
          options.onShown?.(chunk);
          if (messages === "show") ifReadable(() => writeAll(Deno.stderr, chunk));
          else chunks.push(chunk);
        }
      };
      return { reader, chunks, done: read() };
    },
  );

  const finish = async (): Promise<undefined> => {
    await child.status;
    const drained = Promise.all(pipes.map(({ done }) => done));
    if (options.needsWholeOutput) await pipes[0].done;
    // Twice, since on a starved machine one timer can overtake bytes that were there all along.
    for (const _ of [1, 2]) await Promise.race([drained, after(DRAIN_MS)]);
  };
  const exceeded = await Promise.race([limit.promise, finish()]);
  if (exceeded) await end(child, startedAt, isGroup);
  await Promise.all(pipes.map(({ reader }) => reader.cancel()));
  if (timer) clearTimeout(timer);
  const { code, signal } = await child.status;
  const [stdout, stderr] = pipes.map(({ chunks }) => new Blob(exceeded === "size" ? [] : chunks));
  return {
    code,
    signal,
    stdout: await stdout.bytes(),
    stderr: await stderr?.text() ?? "",
    exceeded,
  };
}

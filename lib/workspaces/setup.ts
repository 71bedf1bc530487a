import { Failure, messageOf, quoted } from "../base/error.ts";
import { exists, readText, remove, writeAtomic } from "../base/files.ts";
import { endProcesses, isSameProcess } from "../base/processes.ts";
import { findProgram, spawnable } from "../base/shell.ts";
import type { Tree } from "./git/admin.ts";
import { cleanEnv } from "./git/git.ts";

const DRAIN_MS = 200;

export function forgetSetup({ admin }: Tree): void {
  remove(`${admin}/cleat-setup-done`);
}

/** Ends a set-up that has outlived a killed cleat, so that two never run at once. */
export async function endStraySetup({ admin }: Tree): Promise<void> {
  const [pid, startedAt] = readText(`${admin}/cleat-setup-running`)?.split(" ") ?? [];
  if (!pid) return;
  await endProcesses((process, table) =>
    process.pid === Number(pid) && isSameProcess(table, process.pid, startedAt)
  );
  remove(`${admin}/cleat-setup-running`);
}

async function run(
  { path, admin }: Tree,
  [command, ...words]: string[],
): Promise<Deno.CommandStatus> {
  const { program, ...options } = spawnable(
    Deno.build.os,
    /[\\/]/.test(command) ? command : findProgram(command) ?? command,
    words,
  );
  const env = { ...cleanEnv(), PWD: path };
  const child = new Deno.Command(program, {
    ...options,
    cwd: path,
    clearEnv: true,
    env,
    stdin: "null",
    stdout: "piped",
  }).spawn();
  writeAtomic(`${admin}/cleat-setup-running`, `${child.pid} ${new Date().toISOString()}`);
  // stdout is for the path alone.
  const stop = new AbortController();
  const copying = child.stdout.pipeTo(Deno.stderr.writable, {
    preventClose: true,
    preventAbort: true,
    signal: stop.signal,
  });
  const status = await child.status;
  // A server that the set-up started may hold the pipe for good.
  const timer = setTimeout(() => stop.abort(), DRAIN_MS);
  await copying.catch(() => {});
  clearTimeout(timer);
  remove(`${admin}/cleat-setup-running`);
  return status;
}

/** Runs the set-up command, unless one has succeeded in this tree. */
export async function setUp(tree: Tree, command: string[]): Promise<void> {
  const done = `${tree.admin}/cleat-setup-done`;
  if (!command.length || exists(done)) return;
  await endStraySetup(tree);
  const failed = (cause: string, retryable: boolean) =>
    new Failure(
      "setup_failed",
      `The set-up ${quoted(command[0])} ${cause} in ${tree.path}. The next ensure runs it again`,
      { retryable },
    );
  const { success, code, signal } = await run(tree, command).catch((error) => {
    throw failed(`did not start (${messageOf(error)})`, false);
  });
  if (!success) {
    throw failed(signal ? `was ended by ${signal}` : `exited with status ${code}`, true);
  }
  writeAtomic(done, "");
}

import { Failure, messageOf, quoted } from "../base/error.ts";
import { exists, readText, remove, writeAtomic } from "../base/files.ts";
import { endProcesses, isSameProcess } from "../base/processes.ts";
import { run, type RunResult } from "../base/run.ts";
import { tryJson } from "../base/schema.ts";
import type { Tree } from "./git/admin.ts";
import { cleanEnv } from "./git/git.ts";
import { lendingLock } from "./git/locks.ts";
import type { Repository } from "./git/repository.ts";
import type { Slot } from "./layout.ts";

export function forgetSetup({ admin }: Tree): void {
  remove(`${admin}/cleat-setup-done`);
}

function commandIn(path: string): string[] {
  const words = tryJson(readText(path) ?? "");
  return Array.isArray(words) ? words.map(String) : [];
}

/** The set-up that has succeeded in the tree, or is due there. Release 0.1.0 did not note it. */
export function lastSetup({ admin }: Tree): string[] {
  return [commandIn(`${admin}/cleat-setup-done`), commandIn(`${admin}/cleat-setup-due`)].find((
    words,
  ) => words.length) ?? [];
}

/** Whether a set-up has failed, was cut short, or is still running. */
export function isSetupDue({ admin }: Pick<Tree, "admin">): boolean {
  return exists(`${admin}/cleat-setup-due`) && !exists(`${admin}/cleat-setup-done`);
}

/** Makes the next `ensure` run a set-up again: its own, or else `command`. */
export function requireSetup(tree: Tree, command: string[]): void {
  if (command.length) writeAtomic(`${tree.admin}/cleat-setup-due`, JSON.stringify(command));
  forgetSetup(tree);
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

async function runSetup(
  { path, admin }: Tree,
  command: string[],
  env: Record<string, string>,
): Promise<RunResult> {
  const mark = `${admin}/cleat-setup-running`;
  const result = await run(command, {
    cwd: path,
    env: { ...cleanEnv(), ...env, PWD: path },
    // stdout is for the path alone.
    messages: "show",
    onStart: (pid) => writeAtomic(mark, `${pid} ${new Date().toISOString()}`),
  });
  remove(mark);
  return result;
}

/** Runs the set-up command, unless one has succeeded in this tree. */
export async function setUp(
  repository: Repository,
  slot: Slot,
  tree: Tree,
  given: string[],
): Promise<void> {
  const done = `${tree.admin}/cleat-setup-done`;
  const command = given.length ? given : lastSetup(tree);
  if (!command.length || exists(done)) return;
  await endStraySetup(tree);
  requireSetup(tree, command);
  const failed = (cause: string, retryable: boolean) =>
    new Failure(
      "setup_failed",
      `The set-up ${
        quoted(command[0])
      } ${cause} in ${tree.path}. The next ensure runs it again, unless you give that another`,
      { retryable },
    );
  const { code, signal } = await lendingLock(
    repository,
    slot,
    (env) => runSetup(tree, command, env),
  ).catch((error) => {
    throw failed(`did not start (${messageOf(error)})`, false);
  });
  if (code !== 0) {
    throw failed(signal ? `was ended by ${signal}` : `exited with status ${code}`, true);
  }
  writeAtomic(done, JSON.stringify(command));
}

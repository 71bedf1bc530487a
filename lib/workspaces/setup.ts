import { Failure, messageOf, quoted } from "../base/error.ts";
import { exists, readText, remove, writeAtomic } from "../base/files.ts";
import { endProcesses, isSameProcess } from "../base/processes.ts";
import { run, type RunResult } from "../base/run.ts";
import type { Tree } from "./git/admin.ts";
import { cleanEnv } from "./git/git.ts";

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

async function runSetup({ path, admin }: Tree, command: string[]): Promise<RunResult> {
  const mark = `${admin}/cleat-setup-running`;
  const result = await run(command, {
    cwd: path,
    env: { ...cleanEnv(), PWD: path },
    // stdout is for the path alone.
    messages: "show",
    onStart: (pid) => writeAtomic(mark, `${pid} ${new Date().toISOString()}`),
  });
  remove(mark);
  return result;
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
  const { code, signal } = await runSetup(tree, command).catch((error) => {
    throw failed(`did not start (${messageOf(error)})`, false);
  });
  if (code !== 0) {
    throw failed(signal ? `was ended by ${signal}` : `exited with status ${code}`, true);
  }
  writeAtomic(done, "");
}

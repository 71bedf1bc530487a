// Runs a command of the user's in a worktree: a set-up, a teardown or a check.
import { endProcesses } from "../../system/end_processes.ts";
import { messageOf } from "../../system/error.ts";
import { readText, remove, writeAtomic } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import { isSameProcess } from "../../system/processes.ts";
import { run, type RunOptions } from "../../system/run.ts";
import type { Tree } from "../../git/admin.ts";
import { cleanEnv, type Git } from "../../git/git.ts";
import { lendingLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import type { WorkspaceKey } from "../clone/layout.ts";
import { reservePorts } from "./ports.ts";

type Setting = "cleat.setup" | "cleat.teardown";

export interface Failed {
  /** As it goes on a sentence that names the command. */
  cause: string;
  hasStarted: boolean;
}

/** What a user's command and an agent are told about their workspace. */
export function variablesFor(root: string, path: string, port?: number): Record<string, string> {
  return { CLEAT_WORKSPACE: basename(path), CLEAT_ROOT: root, CLEAT_PORT: `${port ?? ""}` };
}

/** The words that run a setting's shell line: none for an empty one, `undefined` if it is not set. */
export async function configured(git: Git, setting: Setting): Promise<string[] | undefined> {
  const line = await git.ask(["config", "--get", setting]);
  if (line === undefined) return undefined;
  return line.trim() ? ["sh", "-c", line, setting] : [];
}

export function isConfigured(command: string[]): boolean {
  return command.length === 4 && /^cleat\.(setup|teardown)$/.test(command[3]);
}

/** Ends the tree's running command, as one that has outlived a killed cleat. */
export async function endCommand({ admin }: Tree): Promise<void> {
  const [pid, startedAt] = readText(`${admin}/cleat-setup-running`)?.split(" ") ?? [];
  if (!pid) return;
  await endProcesses((process, table) =>
    process.pid === Number(pid) && isSameProcess(table, process.pid, Date.parse(startedAt))
  );
  remove(`${admin}/cleat-setup-running`);
}

/** Call it under the workspace's lock. The command's output goes to stderr, and it may call cleat. */
export async function runInTree(
  repository: Repository,
  key: WorkspaceKey,
  tree: Tree,
  command: string[],
  streams: Pick<RunOptions, "onShown" | "inheritsStdin"> = {},
): Promise<Failed | undefined> {
  const { path, admin } = tree;
  const mark = `${admin}/cleat-setup-running`;
  const variables = variablesFor(
    repository.main,
    path,
    await reservePorts(repository.stateDir, tree),
  );
  await endCommand(tree);
  try {
    const { code, signal } = await lendingLock(repository, key, (loan) =>
      run(command, {
        ...streams,
        cwd: path,
        env: { ...cleanEnv(), ...variables, ...loan, PWD: path },
        messages: "show",
        onStart: (pid) => writeAtomic(mark, `${pid} ${new Date().toISOString()}`),
      }));
    remove(mark);
    const cause = signal ? `was ended by ${signal}` : `exited with status ${code}`;
    return code === 0 ? undefined : { cause, hasStarted: true };
  } catch (error) {
    return { cause: `did not start (${messageOf(error)})`, hasStarted: false };
  }
}

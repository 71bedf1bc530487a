import { Failure, quoted } from "../../system/error.ts";
import { exists, readText, remove, writeAtomic } from "../../system/files.ts";
import { tryJson } from "../../system/schema.ts";
import type { Tree } from "../../git/admin.ts";
import type { Repository } from "../clone/repository.ts";
import { configured, isConfigured, runInTree } from "./user_command.ts";
import type { WorkspaceKey } from "../clone/layout.ts";
import { commandLine } from "../../system/shell.ts";

export function forgetSetup({ admin }: Tree): void {
  remove(`${admin}/cleat-setup-done`);
}

function commandIn(path: string): string[] {
  const words = tryJson(readText(path) ?? "");
  return Array.isArray(words) ? words.map(String) : [];
}

/** The set-up that has succeeded in the tree, or is due there. A tree of 0.1.0 names none. */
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

/** Runs `given`, else what was given before, else `cleat.setup`, unless one has succeeded in this tree. */
export async function setUp(
  repository: Repository,
  key: WorkspaceKey,
  tree: Tree,
  given: string[],
): Promise<void> {
  const done = `${tree.admin}/cleat-setup-done`;
  if (exists(done)) return;
  const last = given.length ? given : lastSetup(tree);
  const command = last.length && !isConfigured(last)
    ? last
    : await configured(repository.git, "cleat.setup") ?? [];
  if (!command.length) return remove(`${tree.admin}/cleat-setup-due`);
  requireSetup(tree, command);
  // It may ask a person who sees the question. Input from a pipe is meant for someone else.
  const inheritsStdin = Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
  const failed = await runInTree(repository, key, tree, command, { inheritsStdin });
  if (!failed) return writeAtomic(done, JSON.stringify(command));
  const name = isConfigured(command) ? "in cleat.setup" : quoted(command[0]);
  throw new Failure("setup_failed", `The set-up ${name} ${failed.cause} in ${tree.path}`, {
    fix: "Nothing else was started. Fix the set-up and repeat the command, which runs it again",
    retryable: failed.hasStarted,
  });
}

/** Runs `command`, which is `cleat.teardown`. From its start on, the tree needs its set-up again. */
export async function tearDown(
  repository: Repository,
  key: WorkspaceKey,
  tree: Tree,
  command: string[],
): Promise<void> {
  requireSetup(tree, lastSetup(tree));
  const failed = await runInTree(repository, key, tree, command);
  if (!failed) return;
  throw new Failure("teardown_failed", `cleat.teardown ${failed.cause}, so ${tree.path} stays`, {
    fix: `To remove it all the same: ${
      commandLine("posix", ["cleat", "workspace", "remove", "--no-teardown", tree.path])
    }`,
    retryable: failed.hasStarted,
  });
}

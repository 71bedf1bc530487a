// Applies `install --on` and `uninstall --on`, and says what would keep the command from working.
import { configPathOf, readConfig } from "../agents/config_file.ts";
import { findCheckout } from "../git/checkout.ts";
import { quoted, tolerate, usage } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { JsonDocument } from "../system/json_document.ts";
import { currentDirectory, dirname, isAbsolute, resolve } from "../system/path.ts";
import { findProgram } from "../system/shell.ts";
import { runsCleat } from "./hook_command.ts";
import { handlersIn } from "./hooks_file.ts";
import { type InstallRequest, planChange, type UserCommand } from "./plan.ts";
import type { Change, Target } from "./target.ts";
import { planUserCommand } from "./user_command.ts";

/** The file that holds a user's commands. */
export function commandTarget({ adapter, path }: Target): Target {
  const { wiring } = adapter;
  return {
    adapter,
    path: wiring.kind === "plugin" ? resolve(dirname(path), wiring.commandsFile) : path,
  };
}

/** Refuses a path that would mean another file, or none, where the hook runs. */
export function checkWords(words: string[], isShared: boolean): void {
  const cwd = currentDirectory();
  const root = findCheckout(cwd)?.root ?? cwd;
  const isFile = (path: string) => tolerate(() => {}, () => Deno.statSync(path).isFile);
  const relative = words.find((word, i) =>
    (i > 0 || /[\\/]/.test(word)) && !isAbsolute(word) && /[./\\]/.test(word) && isFile(word) &&
    (!isShared || !exists(resolve(root, word)))
  );
  if (!relative) return;
  throw usage(
    isShared
      ? `${
        quoted(relative)
      } is a file here, but the command runs in ${root}. Give its path from there`
      : `${
        quoted(relative)
      } is a file here, but the command runs in every project. Give its full path, or --scope project`,
  );
}

function isWired({ adapter }: Target, { program }: InstallRequest): boolean {
  const { wiring, name } = adapter;
  return (["user", "project"] as const).some((scope) =>
    tolerate(() => {}, () => {
      const path = configPathOf(adapter, scope, Deno.cwd());
      const text = readConfig(path) ?? "";
      return wiring.kind === "plugin" ||
        handlersIn(new JsonDocument(path, text), wiring).some(({ command }) =>
          runsCleat(command, name, program)
        );
    })
  );
}

function todoFor(
  target: Target,
  { words: [program] }: UserCommand,
  request: InstallRequest,
): string[] {
  const { name, label, judge, wiring } = target.adapter;
  return [
    !findProgram(program) &&
    `${quoted(program)} is ${/[\\/]/.test(program) ? "no program" : "not on PATH"}.`,
    request.program.isShared && wiring.kind === "hooks" && wiring.readsOnlyLaunchDir &&
    `${label} reads this file only when it is started at the top of the checkout.`,
    judge?.approvals ? `${label} runs it once you have approved it there.` : wiring.afterInstall,
    !isWired(target, request) &&
    `Also run \`cleat install ${name}\`, or a text may come late, or not again after a compaction.`,
  ].flatMap((line) => line || []);
}

/** A plugin runs the commands, so `install` also writes that where it is missing or out of date. */
export function commandChanges(
  target: Target,
  command: UserCommand,
  request: InstallRequest,
): Change[] {
  const { adapter, path } = commandTarget(target);
  const isInstall = request.action === "install";
  const own: Change = {
    adapter,
    path,
    plan: () => planUserCommand(adapter, path, command, request),
    todo: () => isInstall ? todoFor(target, command, request) : [],
  };
  const { wiring } = adapter;
  if (!isInstall || wiring.kind !== "plugin") return [own];
  const isCurrent = tolerate(() => {}, () => wiring.isCurrent(readConfig(target.path) ?? ""));
  return isCurrent
    ? [own]
    : [{ ...target, plan: () => planChange(adapter, target.path, request) }, own];
}

// `install --on` and `uninstall --on`: one command of the user's, in every agent's config.
import { readConfig } from "../agents/config_file.ts";
import type { UserCommand } from "../agents/wiring.ts";
import { findCheckout } from "../git/checkout.ts";
import { ifReadable, quoted, usage } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { currentDirectory, isAbsolute, resolve } from "../system/path.ts";
import { findProgram } from "../system/shell.ts";
import type { InstallRequest, Plan, Target } from "./plan.ts";
import { readWiredFiles } from "./wired.ts";

/** Refuses a path that would mean another file, or none, where the hook runs. */
export function checkWords(words: string[], isShared: boolean): void {
  const cwd = currentDirectory();
  const root = findCheckout(cwd)?.root ?? cwd;
  const isFile = (path: string) => ifReadable(() => Deno.statSync(path).isFile);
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

/** Whether cleat's own entry runs the user's commands, as a plugin does. */
export function runsThroughCleat({ adapter, path }: Target): boolean {
  return adapter.wiring.commandsPath(path) !== path;
}

/** What would keep the command from working. */
function todoFor(
  target: Target,
  { words: [program] }: UserCommand,
  request: InstallRequest,
): string[] {
  const { name, label, configCheck, wiring } = target.adapter;
  const { files } = readWiredFiles(target.adapter, Deno.cwd(), request.self);
  const isWired = runsThroughCleat(target) || files.some(({ entries }) => entries.length);
  return [
    !findProgram(program) &&
    `${quoted(program)} is ${/[\\/]/.test(program) ? "no program" : "not on PATH"}.`,
    request.isShared && wiring.findsProjectFile &&
    `${label} reads this file only when it is started at the top of the checkout.`,
    configCheck?.approvals
      ? `${label} runs it once you have approved it there.`
      : wiring.afterInstall,
    !isWired &&
    `Also run \`cleat install ${name}\`, or a text may come late, or not again after a compaction.`,
  ].flatMap((line) => line || []);
}

export function planUserCommand(
  target: Target,
  command: UserCommand,
  request: InstallRequest,
): Plan {
  const { adapter } = target;
  const isInstall = request.action === "install";
  const path = adapter.wiring.commandsPath(target.path);
  const file = { path, text: readConfig(path), isShared: request.isShared };
  return {
    adapter,
    path,
    before: file.text,
    after: adapter.wiring.writeCommand(file, command, isInstall),
    todo: isInstall ? todoFor(target, command, request) : [],
  };
}

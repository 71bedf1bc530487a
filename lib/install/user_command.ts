// `install --on` and `uninstall --on`: one command of the user's, in every agent's config.
import { readConfig } from "../agents/config_file.ts";
import type { FoundHook, Right, UserCommand } from "../agents/wiring.ts";
import { findCheckout } from "../git/checkout.ts";
import { Failure, ifReadable, quoted, usage } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { currentDirectory, isAbsolute, resolve } from "../system/path.ts";
import { homeDir } from "../system/platform.ts";
import { commandLine } from "../system/shell.ts";
import { defaultStateDir } from "../state/state_dir.ts";
import { hasSameWords, isMeant } from "../agents/common/own_hook.ts";
import { runsInCleat, whyNotRunnable } from "../agents/own_hooks.ts";
import type { InstallRequest, Plan, Target } from "./plan.ts";
import { readWiredFiles } from "./wired.ts";

/** Refuses a path that only this machine has. */
function checkPortable(words: string[], root: string): void {
  const places = [root, defaultStateDir(), homeDir()].flatMap((dir) => dir ? resolve(dir) : []);
  const local = words.find((word) =>
    word.replaceAll("\\", "/").split(/[=,;'"]|:(?=\/)|\s(?=\/)/).concat(word).some((part) =>
      places.some((dir) => `${part}/`.startsWith(`${dir}/`) || part.startsWith(`${dir} `))
    )
  );
  if (!local) return;
  throw new Failure("usage", `${quoted(local)} has a path that a teammate's machine lacks`, {
    fix:
      "Give paths from the top of the checkout. A script alone, as in `-- ./guard.ts`, gets each user's state dir",
  });
}

/** Refuses a path that would mean another file, or none, where the hook runs. */
export function checkWords(words: string[], isShared: boolean, rights: Right[]): void {
  const cwd = currentDirectory();
  const root = findCheckout(cwd)?.root ?? cwd;
  if (isShared) checkPortable(words, root);
  const isFile = (path: string) => ifReadable(() => Deno.statSync(path).isFile);
  const relative = words.find((word, i) =>
    (i > 0 || /[\\/]/.test(word) || runsInCleat(word)) && !isAbsolute(word) &&
    /[./\\]/.test(word) && isFile(word) &&
    (!isShared || !exists(resolve(root, word)))
  );
  if (!relative && rights.length && !runsInCleat(resolve(root, words[0]))) {
    throw usage(
      `--allow-${rights[0]} is for a .ts or .js file with no #! line, which cleat runs itself`,
    );
  }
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
  { words }: UserCommand,
  request: InstallRequest,
): string[] {
  const { name, label, configCheck, wiring } = target.adapter;
  const { files } = readWiredFiles(target.adapter, Deno.cwd(), request.self);
  const isWired = runsThroughCleat(target) || files.some(({ entries }) => entries.length);
  const cwd = currentDirectory();
  const problem = whyNotRunnable(words, findCheckout(cwd)?.root ?? cwd);
  return [
    problem && `${problem}.`,
    request.isShared && wiring.findsProjectFile &&
    `${label} reads this file only when it is started at the top of the checkout, as \`cleat open\` does.`,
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
  const found = adapter.wiring.readHooks(file);
  const isExact = found.some((hook) => isMeant(hook, command, true));
  const after = adapter.wiring.writeCommand(file, { ...command, isExact }, isInstall);
  const left = adapter.wiring.readHooks({ ...file, text: after });
  const isLeft = (hook: FoundHook) =>
    left.some((each) => each.moment === hook.moment && hasSameWords(each, hook));
  const dropped = found
    .filter((hook) => !isLeft(hook) && !hasSameWords(hook, command))
    .map(({ words, moment }) =>
      `That ${isInstall ? "replaces" : "is"} ${commandLine("posix", words)} on ${moment}.`
    );
  const lost = new Set(
    found.filter((hook) => isInstall && isMeant(hook, command, true))
      .flatMap(({ allows = [] }) => allows),
  ).difference(new Set(command.rights.map((right) => `--allow-${right}`)));
  if (lost.size) dropped.push(`That takes away its ${[...lost].join(" and ")}.`);
  return {
    adapter,
    path,
    before: file.text,
    after,
    todo: [...dropped, ...isInstall ? todoFor(target, command, request) : []],
  };
}

// The hooks that `install --on` has wired, and whether each can run.
import type { Adapter } from "../agents/adapter.ts";
import {
  approvalOf,
  ownHooksOf,
  runsInCleat,
  whyNotRunnable,
  type WiredHook,
} from "../agents/own_hooks.ts";
import type { Moment } from "../agents/wiring.ts";
import { findCheckout } from "../git/checkout.ts";
import { configProblems } from "../install/config_check.ts";
import { readWiredFiles } from "../install/wired.ts";
import { broken, type Finding } from "../system/finding.ts";
import { resolve } from "../system/path.ts";
import { outputOf } from "../system/processes.ts";
import { commandLine } from "../system/shell.ts";

export interface HookReport {
  agent: string;
  path: string;
  on: Moment[];
  command: string[];
  /** What keeps it from running. */
  problem: string | null;
}

/** A script's syntax and imports. None of it runs, since it may have come with a clone. */
function whyNotLoadable(
  { words, runner }: WiredHook,
  top: string,
  self: string[],
): string | undefined {
  const script = resolve(top, words[0]);
  if (!runner || !runsInCleat(script)) return undefined;
  return outputOf([...self, "run-hook", "--check", "--", script]).trim() || undefined;
}

function problemOf(adapter: Adapter, hook: WiredHook, cwd: string, self: string[]): string | null {
  const { wiring } = adapter;
  const { files } = readWiredFiles(adapter, cwd, self);
  const runsItself = files.some(({ path }) => path === hook.path);
  const hasPlugin = files.some(({ path, entries }) =>
    entries.length && wiring.commandsPath(path) === hook.path
  );
  if (!runsItself && !hasPlugin) return "cleat's plugin, which runs it, is missing";
  const texts = new Map(
    files.filter(({ path }) => path === hook.path).map((f) => [f.path, f.text!]),
  );
  const refusal = runsItself
    ? configProblems(adapter, texts, cwd, self).find(({ isPartial }) => !isPartial)
    : undefined;
  // "changed" may only be a hash that cleat cannot confirm.
  const isUnapproved = ["new", "disabled"].includes(approvalOf(adapter, hook) ?? "");
  const top = findCheckout(cwd)?.root ?? cwd;
  return (hook.runner && whyNotRunnable([hook.runner], top)) ?? whyNotRunnable(hook.words, top) ??
    whyNotLoadable(hook, top, self) ?? refusal?.message ??
    (isUnapproved ? `it is not approved. Start ${adapter.label}, and approve it` : null);
}

export function inspectOwnHooks(
  adapter: Adapter,
  cwd: string,
  self: string[],
): { hooks: HookReport[]; findings: Finding[] } {
  const findings: Finding[] = [];
  const wired = ownHooksOf(adapter, cwd, ({ code, message }) => {
    findings.push(broken(code, message, "Repair the file, since no hook in it runs"));
  }).filter(({ isCertain }) => isCertain);
  const groups = Map.groupBy(wired, ({ path, words }) => JSON.stringify([path, words]));
  const hooks = [...groups.values()].map((same) => {
    const [{ path, words, isShared }] = same;
    const problem = problemOf(adapter, same[0], cwd, self);
    if (problem) {
      const scope = isShared ? " --scope project" : "";
      const line = commandLine("posix", words);
      findings.push(broken(
        "hook_cannot_run",
        `${adapter.label}'s hook ${line} cannot run: ${problem}`,
        `Mend that, install it again, or run \`cleat uninstall ${adapter.name}${scope} -- ${line}\``,
      ));
    }
    return {
      agent: adapter.name,
      path,
      on: same.map(({ moment }) => moment),
      command: words,
      problem,
    };
  });
  return { hooks, findings };
}

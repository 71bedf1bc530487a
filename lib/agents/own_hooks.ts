// The hooks that `install --on` has wired, as a client finds them from one directory.
import type { Adapter } from "./adapter.ts";
import { configDirOf, configPathOf, readConfig } from "./config_file.ts";
import type { Approval } from "./config_check.ts";
import { hasSameWords, parseOwnHook, scriptOf } from "./common/own_hook.ts";
import type { FoundHook } from "./wiring.ts";
import { orReport } from "../state/record.ts";
import { ifReadable, type OnProblem } from "../system/error.ts";
import { exists, readBytes, readText } from "../system/files.ts";
import { resolve } from "../system/path.ts";
import { findProgram } from "../system/shell.ts";

export interface WiredHook extends FoundHook {
  path: string;
  isShared: boolean;
}

/** Those in the user's file and in the project's. A file that cannot be read goes to `onProblem`. */
export function ownHooksOf(adapter: Adapter, cwd: string, onProblem: OnProblem): WiredHook[] {
  const { wiring } = adapter;
  const seen = new Set<string>();
  return (["user", "project"] as const).flatMap((scope) =>
    orReport(onProblem, () => {
      const from = wiring.checkoutFor?.(cwd) ?? cwd;
      const path = wiring.commandsPath(configPathOf(adapter, scope, from));
      // In the home directory, the project's file may be the user's.
      if (seen.has(path)) return [];
      seen.add(path);
      const isShared = scope === "project";
      // A client may read an encoding that `install` refuses to write.
      const bytes = adapter.configCheck?.decode && readBytes(path);
      const text = (bytes && adapter.configCheck?.decode?.(bytes)) ?? readConfig(path);
      return wiring.readHooks({ path, text, isShared })
        .map((hook) => ({ ...hook, path, isShared }));
    }) ?? []
  );
}

/** Where a hook stands with its client. Most clients ask for no approval. */
export function approvalOf(adapter: Adapter, hook: WiredHook): Approval["status"] | undefined {
  const { configCheck, wiring } = adapter;
  if (!configCheck?.approvals) return "approved";
  const approvals = ifReadable(() =>
    configCheck.approvals!(configDirOf(adapter), hook.path, readText(hook.path) ?? "")
  );
  return approvals?.find(({ event, command }) => {
    const other = event === wiring.moments[hook.moment] && parseOwnHook(command, hook.moment);
    return other && hasSameWords(other, hook);
  })?.status;
}

/** Whether cleat's own runtime runs this file. A `#!` line asks for another. */
export function runsInCleat(path: string): boolean {
  return /\.m?[jt]s$/.test(path) && ifReadable(() => readText(path))?.startsWith("#!") === false;
}

/** What keeps these words from running in `dir`, if anything does. */
export function whyNotRunnable(words: string[], dir: string): string | undefined {
  const [program] = words;
  const script = scriptOf(words);
  const isPath = /[\\/]/.test(program);
  if (runsInCleat(resolve(dir, program))) return undefined;
  if (!findProgram(isPath ? resolve(dir, program) : program)) {
    const isThere = exists(resolve(dir, program));
    const cause = !isPath ? "is not on PATH" : isThere ? "is not executable" : "does not exist";
    return `${JSON.stringify(program)} ${cause}`;
  }
  const isGone = script && script !== program && !/^\w{2,}:/.test(script) &&
    !exists(resolve(dir, script));
  return isGone ? `${JSON.stringify(script)} does not exist` : undefined;
}

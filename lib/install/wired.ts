// What an agent's config files hold now, and which choices of the user's that shows.
import type { Adapter } from "../agents/adapter.ts";
import { configPathOf, readConfig } from "../agents/config_file.ts";
import type { ConfigFile, FoundEntry, HookOptions } from "../agents/wiring.ts";
import { loadsByUser } from "../rules/user_settings.ts";
import { asFailure, Failure, isIoError } from "../system/error.ts";
import { readAsClient } from "./config_check.ts";

export interface WiredFile extends ConfigFile {
  entries: FoundEntry[];
}

export function isInstalled({ writtenBy }: FoundEntry): boolean {
  return writtenBy !== "user";
}

/**
 * The user's file and that of the project at `cwd`, where they exist. A file that cannot be read or
 * parsed is among the problems.
 */
export function readWiredFiles(
  adapter: Adapter,
  cwd: string,
  self: string[],
): { files: WiredFile[]; problems: Failure[] } {
  const [files, problems]: [WiredFile[], Failure[]] = [[], []];
  const seen = new Set<string>();
  for (const scope of ["user", "project"] as const) {
    try {
      const path = configPathOf(adapter, scope, cwd);
      // In the home directory, the project's file may be the user's.
      if (seen.has(path)) continue;
      seen.add(path);
      const text = adapter.configCheck?.decode ? readAsClient(adapter, path) : readConfig(path);
      if (text === undefined) continue;
      const file = { path, text, isShared: scope === "project" };
      files.push({ ...file, entries: adapter.wiring.readWiring(file, self) });
    } catch (error) {
      if (!(error instanceof Failure || isIoError(error))) throw error;
      problems.push(asFailure(error));
    }
  }
  return { files, problems };
}

/** The state dir that most of cleat's own entries have. */
function usualStateDir(installed: FoundEntry[]): string | undefined {
  const groups = [...Map.groupBy(installed, ({ options }) => options.stateDir)];
  return groups.sort(([, a], [, b]) => b.length - a.length).at(0)?.[0];
}

/** The options with which `install` would write the file again, keeping every choice in it. */
export function chosenOptions(
  adapter: Adapter,
  { entries, isShared }: WiredFile,
  self: string[],
): HookOptions {
  const installed = entries.filter(isInstalled);
  const options = {
    // A shared file holds no path of this machine, and cannot speak for one user's settings.
    program: isShared ? ["cleat"] : self,
    loads: isShared ? "" : loadsByUser(adapter).join(","),
    stateDir: usualStateDir(installed),
    collisions: true,
    rules: entries.some(({ options }) => options.rules),
    worktrees: installed.some(({ options }) => options.worktrees),
    messages: installed.some(({ options }) => options.messages),
  };
  // `--no-collisions` shows only as a missing flag. 0.1.0 had no such flag, so there it is no choice.
  const events = adapter.wiring.wantedEntries(options, isShared)
    .filter((entry) => entry.options.collisions).map(({ event }) => event);
  const carriers = installed.filter(({ event }) => events.includes(event));
  const isDeclined = carriers.length > 0 && !carriers.some(({ options }) => options.collisions) &&
    !installed.some(({ writtenBy }) => writtenBy === "cleat 0.1.0");
  return { ...options, collisions: !isDeclined };
}

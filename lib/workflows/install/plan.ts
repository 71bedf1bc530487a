import type { Adapter } from "../../agents/adapter.ts";
import type { HooksWiring, PluginWiring } from "../../agents/wiring.ts";
import { Failure } from "../../base/error.ts";
import { fileInfo } from "../../base/files.ts";
import { readConfig } from "./config_file.ts";
import { describeDifferences, differences, installedEvents } from "./drift.ts";
import { type Program, runsCleat, stateDirAmong, withStateDir } from "./hook_command.ts";
import { handlersIn } from "./hooks_file.ts";
import { JsonDocument } from "./json_edit.ts";

export interface InstallRequest {
  action: "install" | "uninstall";
  program: Program;
  /** With `install`, also the worktree hooks. With `uninstall`, only those. */
  worktrees: boolean;
}

/** A config file before and after. `undefined` is no file. */
export interface Plan {
  before?: string;
  after?: string;
  /** What `install` changes in wiring that was there. */
  repairs: string[];
  /** The events on which `uninstall` leaves a line that is the user's. */
  left?: string[];
}

/** The events that an agent should have, given those that it has. */
export function desiredEvents(
  { worktrees: hooks }: Adapter,
  wiring: HooksWiring,
  installed: string[],
  { action, worktrees }: Omit<InstallRequest, "program">,
): string[] {
  const optional = hooks?.events ?? [];
  if (action === "uninstall") {
    return worktrees ? installed.filter((event) => !optional.includes(event)) : [];
  }
  return [...wiring.events, ...optional.filter((event) => worktrees || installed.includes(event))];
}

function planHooks(
  adapter: Adapter,
  wiring: HooksWiring,
  path: string,
  before: string | undefined,
  request: InstallRequest,
): Plan {
  const document = new JsonDocument(path, before ?? "");
  const untouched = document.text;
  const isInstall = request.action === "install";
  for (const [key, value] of isInstall ? Object.entries(wiring.required ?? {}) : []) {
    if (document.get([key]) === undefined) document.set([key], value);
  }
  const target = { adapter, wiring, program: request.program };
  const installed = installedEvents(document, target);
  const events = desiredEvents(adapter, wiring, installed, request);
  const found = differences(document, { ...target, events })
    .filter(({ event }) => isInstall || !events.includes(event));
  for (const { repair } of found) repair();

  const left = isInstall || request.worktrees ? [] : handlersIn(document, wiring)
    .filter(({ command }) => runsCleat(command, adapter.name, request.program)).map(({ event }) =>
      event
    );
  // A first install repairs nothing.
  const repairs = isInstall && installed.length ? describeDifferences(found) : [];
  if (document.text === untouched) return { before, after: before, repairs, left };
  return {
    before,
    // A link into the user's dotfiles stays, with a file at its end.
    after: wiring.ownFile && !fileInfo(path)?.isSymlink && !document.get(["hooks"])
      ? undefined
      : document.text,
    repairs,
    left,
  };
}

function planPlugin(
  { pluginSource, pluginCommand }: PluginWiring,
  path: string,
  before: string | undefined,
  { action, program, worktrees }: InstallRequest,
): string | undefined {
  const isOurs = !before || pluginCommand(before) !== undefined;
  if (action === "uninstall") return isOurs && !worktrees ? undefined : before;
  const earlier = before && pluginCommand(before) || [];
  const stateDir = stateDirAmong(earlier);
  if (isOurs) return pluginSource(program.words, withStateDir(program, stateDir).flags);
  throw new Failure(
    "bad_config",
    `Cannot replace ${path}: cleat did not write it`,
    { fix: "Move it away" },
  );
}

/** Works out what a request does to one config file, and writes nothing. */
export function planChange(
  adapter: Adapter,
  path: string,
  request: InstallRequest,
): Plan {
  const { wiring } = adapter;
  const before = readConfig(path);
  if (wiring.kind === "hooks") return planHooks(adapter, wiring, path, before, request);
  const after = planPlugin(wiring, path, before, request);
  const isReplaced = before && after && !wiring.isCurrent(before) && before !== after;
  return {
    before,
    after,
    repairs: isReplaced ? ["the plugin's code, with any change of yours"] : [],
  };
}

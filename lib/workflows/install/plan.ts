import type { Adapter } from "../../agents/adapter.ts";
import type { HooksWiring, PluginWiring } from "../../agents/wiring.ts";
import { Failure } from "../../base/error.ts";
import { readConfig } from "./config_file.ts";
import type { Program } from "./hook_command.ts";
import { addHooks, handlersIn, removeHooks } from "./hooks_file.ts";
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
}

function planHooks(
  { name: agent, worktrees: hooks }: Adapter,
  wiring: HooksWiring,
  path: string,
  before: string | undefined,
  { action, program, worktrees }: InstallRequest,
): string | undefined {
  const document = new JsonDocument(path, before ?? "");
  const untouched = document.text;
  const worktreeEvents = worktrees ? hooks?.events ?? [] : undefined;
  if (action === "install") {
    addHooks(document, agent, wiring, program, [...wiring.events, ...worktreeEvents ?? []]);
  } else {
    removeHooks(document, agent, program, worktreeEvents);
  }
  if (document.text === untouched) return before;
  return wiring.ownFile && !handlersIn(document).length && !document.get(["hooks"])
    ? undefined
    : document.text;
}

function planPlugin(
  { pluginSource, pluginCommand }: PluginWiring,
  path: string,
  before: string | undefined,
  { action, program, worktrees }: InstallRequest,
): string | undefined {
  const isOurs = !before || pluginCommand(before) !== undefined;
  if (action === "uninstall") return isOurs && !worktrees ? undefined : before;
  if (isOurs) return pluginSource(program.words, program.flags);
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
  const after = wiring.kind === "hooks"
    ? planHooks(adapter, wiring, path, before, request)
    : planPlugin(wiring, path, before, request);
  return { before, after };
}

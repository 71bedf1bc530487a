import type { Adapter } from "../agents/adapter.ts";
import { readConfig } from "../agents/config_file.ts";
import type { HooksWiring, Moment, PluginWiring } from "../agents/wiring.ts";
import { loadsByUser } from "../rules/user_settings.ts";
import { Failure } from "../system/error.ts";
import { fileInfo } from "../system/files.ts";
import { JsonDocument } from "../system/json_document.ts";
import { describeDifferences, differences, installedEvents } from "./drift.ts";
import {
  isInstalled,
  type Program,
  runsCleat,
  stateDirAmong,
  withStateDir,
  wordsIn,
} from "./hook_command.ts";
import { adviceAmong, adviceWords, type HookFlags, withoutRules } from "./hook_options.ts";
import { addRequired, handlersIn } from "./hooks_file.ts";
import { eventsWithRules, ruleGaps } from "./rule_gaps.ts";

export interface InstallRequest {
  action: "install" | "uninstall";
  program: Program;
  /** With `install`, also the worktree hooks. With `uninstall`, only those. */
  worktrees: boolean;
  /** With `install`, also `--rules`, which then stays. With `uninstall`, only that. */
  rules: boolean;
  collisions: boolean;
  /** The request is about this command, and not about cleat's own hooks. */
  command?: UserCommand;
}

/** A config file before and after. `undefined` is no file. */
export interface Plan {
  before?: string;
  after?: string;
  /** What `install` changes in wiring that was there. */
  repairs: string[];
  /** The events on which `uninstall` leaves a line that is the user's. */
  left?: string[];
  /** Those on which `uninstall --rules` leaves the flag in such a line. */
  leftRules?: string[];
  /** What the user must do before every rule arrives. */
  ruleGaps?: string;
  /** The `--state-dir` of the wiring that was there. */
  stateDir?: string;
}

/** The events that an agent should have, given those that it has. */
export function desiredEvents(
  { worktrees: hooks }: Adapter,
  wiring: HooksWiring,
  installed: string[],
  { action, worktrees }: Pick<InstallRequest, "action" | "worktrees">,
): string[] {
  const optional = hooks?.events ?? [];
  if (action === "uninstall") {
    return worktrees ? installed.filter((event) => !optional.includes(event)) : [];
  }
  return [...wiring.events, ...optional.filter((event) => worktrees || installed.includes(event))];
}

/** The words of every command in a config file's text that runs cleat. */
function wiredWords(
  { name, wiring }: Adapter,
  path: string,
  text: string | undefined,
  program: Program,
): string[] {
  if (wiring.kind === "plugin") return wiring.pluginCommand(text ?? "") ?? [];
  return handlersIn(new JsonDocument(path, text ?? ""), wiring).flatMap(({ command }) =>
    runsCleat(command, name, program) ? wordsIn(command) : []
  );
}

/** The advice that a config file's text asks of cleat. */
export function wiredAdvice(
  adapter: Adapter,
  path: string,
  text: string | undefined,
  program: Program,
): HookFlags {
  return adviceAmong(wiredWords(adapter, path, text, program));
}

/** `uninstall --rules` takes the flag out of each command, and leaves the other events as they are. */
function planWithoutRules(
  adapter: Adapter,
  path: string,
  before: string,
  program: Program,
): string {
  const { name, wiring } = adapter;
  if (wiring.kind === "plugin") {
    const words = wiring.pluginCommand(before) ?? [];
    if (!words.includes("--rules")) return before;
    const at = words.lastIndexOf("hook");
    const flags = words.slice(at + 2).filter((word, i, all) =>
      word !== "--rules" && word !== "--loads" && all[i - 1] !== "--loads"
    );
    return wiring.pluginSource(words.slice(0, at), flags);
  }
  const document = new JsonDocument(path, before);
  const untouched = document.text;
  for (const handler of handlersIn(document, wiring)) {
    if (!isInstalled(handler, name, program)) continue;
    for (const field of wiring.commandFields ?? ["command"]) {
      const command = document.get([...handler.path, field]);
      if (typeof command !== "string" || withoutRules(command) === command) continue;
      document.set([...handler.path, field], withoutRules(command));
    }
  }
  if (document.text === untouched) return before;
  const { event } = wiring.sparesReads ?? {};
  const advice = wiredAdvice(adapter, path, document.text, program);
  const target = { adapter, wiring, program: { ...program, advice } };
  const events = installedEvents(document, target);
  // Without rules, most reads need no hook.
  for (const each of differences(document, { ...target, events })) {
    if (each.event === event && each.kind === "setting") each.repair();
  }
  return document.text;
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
  if (isInstall) addRequired(document, wiring);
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
  const flags = [...adviceWords(program.advice!), ...withStateDir(program, stateDir).flags];
  if (isOurs) return pluginSource(program.words, flags);
  throw new Failure(
    "bad_config",
    `Cannot replace ${path}: cleat did not write it`,
    { fix: "Move it away" },
  );
}

function planWiring(
  adapter: Adapter,
  path: string,
  before: string | undefined,
  request: InstallRequest,
): Plan {
  const { wiring } = adapter;
  if (wiring.kind === "hooks") return planHooks(adapter, wiring, path, before, request);
  const after = planPlugin(wiring, path, before, request);
  const isReplaced = before && after && !wiring.isCurrent(before) && before !== after;
  return {
    before,
    after,
    repairs: isReplaced ? ["the plugin's code, with any change of yours"] : [],
  };
}

/** Works out what a request does to one config file, and writes nothing. */
export function planChange(adapter: Adapter, path: string, request: InstallRequest): Plan {
  const { action, program, worktrees, collisions } = request;
  const before = readConfig(path);
  if (action === "uninstall" && request.rules) {
    const after = before && planWithoutRules(adapter, path, before, program);
    return {
      ...worktrees ? planWiring(adapter, path, after, request) : { after, repairs: [] },
      before,
      leftRules: eventsWithRules(adapter, path, after ?? "", program),
    };
  }
  const words = wiredWords(adapter, path, before, program);
  const advice = {
    collisions,
    rules: request.rules || adviceAmong(words).rules,
    // A shared file cannot speak for one user's settings.
    loads: program.isShared ? [] : loadsByUser(adapter),
  };
  const plan = planWiring(adapter, path, before, { ...request, program: { ...program, advice } });
  const sendsRules = action === "install" && advice.rules;
  return {
    ...plan,
    ruleGaps: sendsRules ? ruleGaps(adapter, path, plan.after ?? "", program) : undefined,
    stateDir: stateDirAmong(words),
  };
}

export interface UserCommand {
  moments: Moment[];
  words: string[];
  stateDir?: string;
}

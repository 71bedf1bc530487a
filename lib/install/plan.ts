// What a request does to one config file. Nothing here writes.
import type { Adapter } from "../agents/adapter.ts";
import { readConfig } from "../agents/config_file.ts";
import type { EntryChange, HookOptions, UserCommand } from "../agents/wiring.ts";
import { someOf } from "../system/text.ts";
import { compare, describeDifferences, describeEdited, editedEntries } from "./compare.ts";
import { chosenOptions, isInstalled, type WiredFile } from "./wired.ts";

export type Action = "install" | "uninstall";

export interface InstallRequest {
  action: Action;
  /** The words that start this cleat. */
  self: string[];
  /** It is about the project's files. */
  isShared: boolean;
  stateDir?: string;
  /** With `install`, also the worktree hooks. With `uninstall`, only those. */
  worktrees: boolean;
  /** With `install`, also `--rules`. With `uninstall`, only that. */
  rules: boolean;
  /** With `install`, also `--messages`. With `uninstall`, only that. */
  messages: boolean;
  /** `undefined` keeps the earlier choice. */
  collisions?: boolean;
  /** The request is about this command, and not about cleat's own hooks. */
  command?: UserCommand;
}

/** One agent's config file. */
export interface Target {
  adapter: Adapter;
  path: string;
}

/** A config file before and after. `undefined` is no file. */
export interface Plan extends Target {
  before?: string;
  after?: string;
  /** What the user must still do. */
  todo: string[];
  /** The choices that `install` changes in wiring that was there. */
  choices?: string[];
  /** What was wrong with that wiring, by the choices that it had. */
  repairs?: string[];
  /** What `install` would write in place of the lines that are the user's. */
  editedLines?: string[];
  /** One of those lines keeps some rules back. */
  blocksRules?: boolean;
  /** The `--state-dir` of the wiring that was there. */
  stateDir?: string;
}

export function readTarget({ adapter, path }: Target, request: InstallRequest): WiredFile {
  const file = { path, text: readConfig(path), isShared: request.isShared };
  return { ...file, entries: adapter.wiring.readWiring(file, request.self) };
}

function newChoices(had: HookOptions, has: HookOptions): string[] {
  const flags = (["rules", "messages", "worktrees", "collisions"] as const)
    .filter((flag) => had[flag] !== has[flag]).map((flag) => `--${has[flag] ? "" : "no-"}${flag}`);
  const moved = `--state-dir to ${has.stateDir}, in place of ${had.stateDir ?? "the default"}`;
  return had.stateDir === has.stateDir ? flags : [...flags, moved];
}

export function planInstall(target: Target, request: InstallRequest): Plan {
  const { adapter } = target;
  const file = readTarget(target, request);
  const chosen = chosenOptions(adapter, file, request.self);
  const options = {
    ...chosen,
    // An earlier state dir stays until another is given, or the agents would leave their state behind.
    stateDir: request.stateDir ?? chosen.stateDir,
    collisions: request.collisions ?? chosen.collisions,
    rules: chosen.rules || request.rules,
    worktrees: chosen.worktrees || request.worktrees,
    messages: chosen.messages || request.messages,
  };
  const keep = ({ stateDir }: HookOptions) => ({ stateDir: request.stateDir ?? stateDir });
  const differences = compare(adapter, file, options, keep);
  const faults = compare(adapter, file, chosen, ({ stateDir }) => ({ stateDir }));
  const isWired = file.entries.some(isInstalled);
  const edited = editedEntries(adapter, file, options);
  const blocked = edited.filter(({ blocksRules }) => blocksRules).map(({ wanted }) => wanted.event);
  return {
    ...target,
    before: file.text,
    after: adapter.wiring.writeWiring(file, differences),
    todo: blocked.length
      ? [`Not every rule arrives until you change your own line on ${someOf(blocked)}.`]
      : [],
    choices: isWired && differences.length ? newChoices(chosen, options) : [],
    repairs: isWired ? describeDifferences(faults) : [],
    editedLines: describeEdited(edited),
    blocksRules: blocked.length > 0,
  };
}

/** What `uninstall` can take off the lines. */
const FLAGS = ["rules", "messages"] as const;
type Flag = typeof FLAGS[number];

/** Writes the entries that have one of the flags again without them, and leaves the other events. */
function without(flags: Flag[], adapter: Adapter, file: WiredFile, self: string[]): EntryChange[] {
  const flagged = file.entries.filter((entry) =>
    isInstalled(entry) && flags.some((flag) => entry.options[flag])
  );
  if (!flagged.length) return [];
  const { program } = flagged[0].options;
  const options = { ...chosenOptions(adapter, file, self), program };
  for (const flag of flags) options[flag] = false;
  return compare(adapter, file, options, ({ program, stateDir }) => ({ program, stateDir }))
    .filter(({ event }) => flagged.some((entry) => entry.event === event));
}

export function planUninstall(target: Target, request: InstallRequest): Plan {
  const { adapter } = target;
  const { worktrees, self } = request;
  const flags = FLAGS.filter((flag) => request[flag]);
  const file = readTarget(target, request);
  const isWhole = !flags.length && !worktrees;
  const changes = [
    ...without(flags, adapter, file, self),
    ...file.entries.filter(isInstalled)
      .filter(({ options }) => isWhole || (worktrees && options.worktrees))
      .map((found) => ({ found })),
  ];
  const left = file.entries.filter((entry) => !isInstalled(entry))
    .filter(({ options }) => isWhole || flags.some((flag) => options[flag]));
  const events = someOf([...new Set(left.map(({ event }) => event))]);
  const todo = flags.length
    ? `Delete --${flags.join(" and --")} from your own lines on ${events} too.`
    : `Lines of your own still run cleat on ${events}.`;
  return {
    ...target,
    before: file.text,
    after: changes.length ? adapter.wiring.writeWiring(file, changes) : file.text,
    todo: left.length ? [todo] : [],
    stateDir: file.entries.find(({ options }) => options.stateDir)?.options.stateDir,
  };
}

// What an adapter gives `install` and `doctor`: the entries that its client's config should hold,
// those that it does hold, and a way to change them. `common/hooks_file.ts` makes all of that for
// a client with a JSON file of hook commands, and `common/plugin_file.ts` for one with a plugin.
import type { Env } from "../system/platform.ts";

/** An event that every agent has. */
export type Moment = "start" | "prompt" | "before-tool" | "after-tool" | "stop";

export const MOMENTS: readonly Moment[] = ["start", "prompt", "before-tool", "after-tool", "stop"];

/** The limit that `install` sets on a hook. It leaves room for a full wait on a lock. */
export const HOOK_TIMEOUT_SECONDS = 10;

/** The limit on a user's hook at the end of a turn, where it may run the project's tests. */
export const STOP_TIMEOUT_SECONDS = 600;

/** What a script hook may ask for, beyond the state dir. */
export type Right = "run" | "read" | "write";

/** All that is chosen at `install`. It is stored nowhere but in the entries themselves. */
export interface HookOptions {
  /** The words that start cleat. */
  program: string[];
  stateDir?: string;
  collisions: boolean;
  rules: boolean;
  /** With `rules`: the files that the user's own settings make the agent load, joined by commas. */
  loads: string;
  worktrees: boolean;
  /** The agent takes what `cleat tell` sends. */
  messages: boolean;
}

export interface ConfigFile {
  path: string;
  /** `undefined` is no file. */
  text: string | undefined;
  /** It is a project's file, which goes to teammates on any system. */
  isShared: boolean;
}

/** One place in a config file that starts cleat. */
export interface Entry {
  event: string;
  /** What a second entry on the same event is for. */
  purpose?: string;
  /** `undefined` matches everything. */
  matcher?: string;
  /** The command and its settings, under the client's own names. */
  fields: Record<string, unknown>;
  /** The options that this entry's own command has. */
  options: HookOptions;
}

export interface WantedEntry extends Entry {
  /** As a person would type it into the file. */
  text: string;
}

export interface FoundEntry extends Entry {
  /** Only an entry that a release of cleat wrote is ever changed or removed. */
  writtenBy: "cleat" | "cleat 0.1.0" | "user";
  /** Where it is in the file, for `writeWiring`. */
  position: number;
}

/** With only `wanted` an entry is added, with only `found` removed, and with both replaced. */
export interface EntryChange {
  found?: FoundEntry;
  wanted?: WantedEntry;
}

/** A command of the user's, which `install --on` wires. */
export interface UserCommand {
  moments: Moment[];
  /** With none, `uninstall` means every hook on those moments. */
  words: string[];
  /** The words that start cleat. */
  program: string[];
  stateDir?: string;
  rights: Right[];
  /** A hook has just these words, so `uninstall` takes them for no other hook's file name. */
  isExact?: boolean;
}

/** A user's command on one moment. */
export interface OwnHook {
  moment: Moment;
  words: string[];
}

export interface FoundHook extends OwnHook {
  /** Some lines of release 0.2.0 look like ones that a person might write, as `CMD || true` does. */
  isCertain: boolean;
  /** The cleat that runs it. Release 0.2.0 had none in the line. */
  runner?: string;
  /** The flags with which it may do more than reach the state dir. */
  allows?: string[];
}

/** Where a client keeps its config, and what it calls its events. */
export interface ConfigPlaces {
  /** The user's config folder. That it exists is the sign that the agent is in use. */
  configDir(env: Env, home: string): string;
  /** Relative to `configDir`. */
  userFile: string;
  /** Relative to the root of the checkout. */
  projectFile: string;
  /** The checkout whose file it reads when it works in `cwd`, where that may be another one. */
  checkoutFor?(cwd: string): string;
  /** For a client that does not always find the project's file: whether a start in `cwd` does. */
  findsProjectFile?(cwd: string, root: string): boolean;
  /** The agent's own name for each. */
  moments: Record<Moment, string>;
  /** The event that comes in place of `after-tool` when the tool has failed. */
  failedTool?: string;
  /** The events that get a hook command. A plugin picks its own. */
  events?: string[];
  /** What the user must still do after `install`. */
  afterInstall?: string;
}

/** None of these functions writes. Two return a file's new text, or `undefined` to delete it. */
export interface Wiring extends ConfigPlaces {
  /** A file that a client with hook commands must also load, to be woken by a message. */
  extension?: {
    /** From the folder of the hooks' file. */
    file: string;
    /** The line that marks it as cleat's. */
    header: string;
    text(options: HookOptions): string;
    afterInstall: string;
  };
  wantedEntries(options: HookOptions, isShared: boolean): WantedEntry[];
  /** `self` is the words that start this cleat, which may have another name. */
  readWiring(file: ConfigFile, self: string[]): FoundEntry[];
  /** What a repair of `found` would change, for people. It is empty if `found` is right. */
  differences(found: FoundEntry, wanted: WantedEntry): string[];
  writeWiring(file: ConfigFile, changes: EntryChange[]): string | undefined;
  /** The file for the user's commands. If it is not `path`, cleat's own entry in `path` runs them. */
  commandsPath(path: string): string;
  /** Every shell line that the client itself runs from this file. */
  readCommands(file: ConfigFile): { event: string; line: string }[];
  /** The hooks that `install --on` has wired in the file at `commandsPath`. */
  readHooks(file: ConfigFile): FoundHook[];
  writeCommand(file: ConfigFile, command: UserCommand, isWanted: boolean): string | undefined;
}

export function onlyFromTheRoot(cwd: string, root: string): boolean {
  return cwd === root;
}

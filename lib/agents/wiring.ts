// What an adapter tells `install` and `doctor` about its client's config.
import type { Env } from "../system/platform.ts";
import type { Shell } from "../system/shell.ts";

/** An event that every agent has. */
export type Moment = "start" | "prompt" | "before-tool" | "after-tool";

export const MOMENTS: readonly Moment[] = ["start", "prompt", "before-tool", "after-tool"];

interface WiringBase {
  /** The agent's own name for each. */
  moments: Record<Moment, string>;
  /** The user's config folder. That it exists is the sign that the agent is in use. */
  configDir(env: Env, home: string): string;
  /** Relative to `configDir`. */
  userFile: string;
  /** Relative to the root of the checkout. */
  projectFile: string;
  /** What the user must still do after `install`. */
  afterInstall?: string;
}

/** An agent that reads hook commands from the `hooks` object of a JSON file. */
export interface HooksWiring extends WiringBase {
  kind: "hooks";
  events: string[];
  /** The events on which a context window may begin, and that deliver text. */
  newWindow?: string[];
  /** For an event that matters in one case only, the matcher that picks it. */
  matchers?: Record<string, string>;
  /** How the user's own file spares most reads their hook, which only `--rules` needs. */
  sparesReads?: {
    event: string;
    /** The matcher of the usual entry. */
    others: string;
    /** A second entry, for the reads that load a skill. Its fields tell it from the first. */
    skills: { matcher: string; fields: Record<string, string> };
  };
  /** The handler for a command, with the time limit in the agent's own unit. */
  handler(command: string, event: string, shell: Shell): Record<string, unknown>;
  /** The fields of a handler that may hold its command, where that is not just `command`. */
  commandFields?: string[];
  /** The field for a command that only Windows runs, where there is one. */
  windowsField?: string;
  /** On Windows it runs commands in Git's bash, if that is there. */
  prefersGitBash?: boolean;
  /** An agent that runs this file appends the payload to the command, as a here-document. */
  getsHereDocument?: boolean;
  /** On Windows it pipes the payload into the command, which must then be a single call. */
  pipesInPowerShell?: boolean;
  /** In a worktree it reads the main checkout's file. */
  readsMainCheckout?: boolean;
  /** It reads a project's file only when it is started in the folder that holds it. */
  readsOnlyLaunchDir?: boolean;
  /** Handlers lie in `{ "hooks": [...] }` groups, not straight in the event's list. */
  grouped: boolean;
  /** Top-level fields that the file must have. */
  required?: Record<string, number>;
  /** Payloads do not name their event, so the command must. */
  passEvent?: boolean;
  /** The parent of the hook's shell is the agent, so `$PPID` is its pid. */
  passPid?: boolean;
  /** The events on which the command looks for the terminal, to tell a closed one from an exit. */
  probesTerminal?: string[];
  /** The file is cleat's own, so `uninstall` deletes it once it is empty. */
  ownFile?: boolean;
}

/** An agent with no hook commands, which loads a plugin file instead. */
export interface PluginWiring extends WiringBase {
  kind: "plugin";
  /** Where the plugin finds the user's commands, from its own folder. */
  commandsFile: string;
  /** The plugin's source, for the command that starts cleat and the flags that go last. */
  pluginSource(command: string[], flags: string[]): string;
  /** The command in a plugin's source, or `undefined` if cleat did not write it. */
  pluginCommand(source: string): string[] | undefined;
  /** Whether the source is this release's, whatever its command. */
  isCurrent(source: string): boolean;
}

/** The limit that `install` sets on a hook. It leaves room for a full wait on a lock. */
export const HOOK_TIMEOUT_SECONDS = 10;

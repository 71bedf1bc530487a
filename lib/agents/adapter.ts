import type { Env } from "../base/platform.ts";
import type { Shell } from "../base/shell.ts";
import type { AgentEvent } from "./event.ts";

export type Payload = Record<string, unknown>;

/** What a hook knows besides its payload. */
export interface Caller {
  env: Env;
  /** From `--event`. It wins over the payload's own. */
  eventName?: string;
  /** From `--pid`. */
  pid?: number;
}

/** How text from a hook reaches the model on one event. */
export interface Delivery {
  limit: number;
  unit: "characters" | "bytes";
  /** The agent does not restore this text when the conversation is resumed. */
  lostOnResume?: boolean;
  /** Of several hooks on the event, only the last one's text arrives. */
  lastHookWins?: boolean;
}

/** An agent's side of the hook protocol. */
export interface Dialect {
  toEvent(payload: Payload, caller: Caller): Omit<AgentEvent, "agent">;
  /** `undefined` if the model would not see text sent on this event. */
  delivery(event: AgentEvent): Delivery | undefined;
  /** The JSON that hands `text` to the model. */
  reply(event: AgentEvent, text: string): object;
}

/** Everything that cleat knows about one client. */
export interface Adapter extends Dialect {
  name: string;
  label: string;
  /** Whether the payload is this agent's, for a hook that was not told who calls. */
  recognises(payload: Payload): boolean;
  /** Another agent whose hook config this one also runs. */
  alsoRuns?: string;
  /** A process holds one conversation at a time, so its pid ties an old id to a new one. */
  oneConversationPerProcess?: boolean;
  wiring: HooksWiring | PluginWiring;
  launch: Launch;
  worktrees?: WorktreeHooks;
}

/** For an agent that lets a hook make and remove its worktrees. */
export interface WorktreeHooks {
  /** Served by `cleat workspace hook`, and wired only on request. */
  events: string[];
  /** The name of the worktree to make, or the path of the one to remove. */
  request(payload: Payload): { create: string } | { remove: string };
  /** Relative to the project, the strongest first. The user's file comes after them. */
  projectSettings: string[];
  /** What those settings want a worktree to start from: the first of these that exists. */
  bases(settings: Payload[]): string[];
}

interface WiringBase {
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
  /** For an event that matters in one case only, the matcher that picks it. */
  matchers?: Record<string, string>;
  /** The handler for a command, with the time limit in the agent's own unit. */
  handler(command: string, event: string, shell: Shell): object;
  /** The shell that runs commands on every system, where it is not the system's own. */
  shell?: Shell;
  /** Handlers lie in `{ "hooks": [...] }` groups, not straight in the event's list. */
  grouped: boolean;
  /** Top-level fields that the file must have. */
  required?: Record<string, number>;
  /** Payloads do not name their event, so the command must. */
  passEvent?: boolean;
  /** The parent of the hook's shell is the agent, so `$PPID` is its pid. */
  passPid?: boolean;
  /** The file is cleat's own, so `uninstall` deletes it once it is empty. */
  ownFile?: boolean;
  /** The agent drops the whole file over a comment or a trailing comma. */
  strictJson?: boolean;
  /** The file in `configDir` where the agent notes which hooks the user has approved. */
  approvalsFile?: string;
  /** Whether settings in the file turn every hook off. */
  disabledBy?(settings: Payload): string | undefined;
}

/** An agent with no hook commands, which loads a plugin file instead. */
export interface PluginWiring extends WiringBase {
  kind: "plugin";
  /** The plugin's source, for the command that starts cleat and the flags that go last. */
  pluginSource(command: string[], flags: string[]): string;
  /** The command in a plugin's source, or `undefined` if cleat did not write it. */
  pluginCommand(source: string): string[] | undefined;
}

export interface LaunchRequest {
  /** The conversation to resume, or with `fork` to branch from. */
  token?: string;
  fork?: boolean;
  /** Makes the run headless. */
  prompt?: string;
  /** The user's own arguments for the agent. */
  extra: string[];
}

export interface Launch {
  program: string;
  /** Other programs have that name too, so finding it is no sign of the agent. */
  hasCommonName?: boolean;
  canFork: boolean;
  args(request: LaunchRequest): string[];
  /** Set for the agent's shell but not its hooks, so a hook that has it serves a nested agent. */
  shellVariable?: string;
}

/** The limit that `install` sets on a hook. It leaves room for a full wait on a lock. */
export const HOOK_TIMEOUT_SECONDS = 10;

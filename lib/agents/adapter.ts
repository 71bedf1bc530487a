import type { Env } from "../system/platform.ts";
import type { AgentProtocol, Payload } from "./protocol.ts";
import type { ConfigCheck } from "./config_check.ts";
import type { TranscriptFormat, TranscriptStore } from "./transcript.ts";
import type { Mock } from "./mock.ts";
import type { Wiring } from "./wiring.ts";
import type { StatusReader } from "./status.ts";

/** Everything that cleat knows about one client. A hook loads only the protocol. */
export interface Adapter {
  name: string;
  label: string;
  /** The major versions that the tests run. `doctor` names any other. */
  testedMajors?: number[];
  protocol: AgentProtocol;
  wiring: Wiring;
  launch: Launch;
  configCheck?: ConfigCheck;
  /** For `@cleat/cleat/testing`, once the client's payloads have been recorded. */
  mock?: Mock;
  statusReader?: StatusReader;
  transcriptFormat?: TranscriptFormat;
  /** Loaded on demand, since the readers need Node's modules, which are slow to start. */
  transcripts?(): Promise<{ store: TranscriptStore }>;
  worktrees?: WorktreeHooks;
  setupFile?: SetupFile;
  /** Makes an idle agent take a prompt, for a client that watches no bell. Resolves to why it cannot. */
  wake?(sleeper: Sleeper): Promise<string | undefined>;
  /** `wake` also reaches a resumed conversation that has sent no event yet. */
  wakesWhenResumed?: boolean;
  /** The user's setting against messages from outside, if one is on. */
  inbound?(configDir: string, project: string): Inbound | undefined;
}

export interface Sleeper {
  providerSession: string;
  transcript: string | null;
  /** For a command of the client's. */
  env: Record<string, string>;
  /** Ask just before waking. It is false if a wake-up is on its way. */
  isMyTurn(): Promise<boolean>;
}

export interface Inbound {
  /** Otherwise a message waits for a prompt of the user's. */
  refuses: boolean;
  reason: string;
}

/** A JSON file in which a project tells another tool how to set up a worktree. */
export interface SetupFile {
  /** From the top of the checkout. */
  path: string;
  /** The tool's own variables, each with the shell text that gives its value under cleat. */
  variables: Record<string, string>;
  /** The shell lines that it names. */
  read(settings: Payload): { setup?: unknown; teardown?: unknown };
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
  /** The folders that they want checked out alone, and those that they want linked. */
  shape(settings: Payload[]): { sparsePaths: string[]; symlinkDirectories: string[] };
}

export interface LaunchRequest {
  /** The conversation to resume, or with `fork` to branch from. */
  token?: string;
  fork?: boolean;
  /** Makes the run headless. */
  prompt?: string;
  /** The first prompt of a run in the agent's own interface. */
  say?: string;
  /** The user's own arguments for the agent. */
  extra: string[];
  /** A folder outside the project that the agent may read without asking. */
  readable?: string;
  /** Where its launch `needsGitFolders`: the folders outside `cwd` that a commit there writes to. */
  writable?: { cwd: string; folders: string[] };
  /** Where the conversation is to go on, if that is not where it last ran. */
  movedTo?: string;
  /** What the program prints for `--version`, where its launch `needsVersion`. */
  version?: string;
}

export interface ResumeRequest extends Pick<LaunchRequest, "say"> {
  /** The directory in which the conversation last ran is gone, and this one takes its place. */
  moved?: { from: string; to: string };
}

export interface Launch {
  program: string;
  /** Where other programs have that name too: whether this command line is the agent's. */
  isAgent?(command: string): boolean;
  /** Whether a process of the program only serves others, so that its directory is no one's work. */
  isServer?(command: string): boolean;
  /** Whether a process of the program holds conversations for others, and so must never be ended. */
  isShared?(command: string): boolean;
  /** For a program that works in a directory without changing to it: the one that its arguments name. */
  directoryIn?(args: string[]): string | undefined;
  /** The variable that moves the client's folder, and a pattern whose group finds its value in a transcript's path. */
  home?: [variable: string, inTranscript: RegExp];
  /** Whether such a run sends no event for its prompt. */
  hidesPrompt?(request: Pick<LaunchRequest, "prompt">): boolean;
  /** Throws if the client cannot resume a conversation in this way. */
  checkResume?(request: ResumeRequest): void;
  /** A signal ends it with its own screen still up. */
  leavesScreen?: boolean;
  /** It would ask the user to trust `readable`, and so is not given that. */
  readsOnlyTrusted?: boolean;
  /** Its versions take different arguments. */
  needsVersion?: boolean;
  /** Its sandbox keeps it from committing in a workspace. */
  needsGitFolders?: boolean;
  canFork: boolean;
  args(request: LaunchRequest): string[];
  /** What the arguments cannot say. */
  env?(request: LaunchRequest, inherited: Env): Record<string, string>;
}

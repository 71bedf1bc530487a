import type { EventKind } from "../state/conversation.ts";

/** One hook event, in the same shape for every agent. */
export interface HookEvent {
  /** The agent that really sent it. */
  agent: string;
  /** The agent's own name for the event, such as `UserPromptSubmit`. */
  name: string;
  /** What happened. `compact` means that the context window has lost its history. */
  kind: EventKind;
  /** The conversation's id, also inside a subagent. Blank if the agent sent none. */
  providerSession: string;
  /** The subagent that the event comes from. */
  subagent?: string;
  /** Why a `start` came: `resume`, `clear`, `compact`, or another word for a fresh one. */
  source?: string;
  /** Why an `end` came. */
  reason?: string;
  /** The agent's working directory. */
  cwd?: string;
  /** The agent's title for the conversation. */
  title?: string;
  /** What the user typed. Absent when the client wrote the prompt itself. */
  prompt?: string;
  /** The skills that the event loaded into the context window. */
  skills?: string[];
  /** The call that a tool event is about, or that a dialog asks leave for. */
  tool?: ToolCall;
  /** The main agent has itself ended its turn: no subagent, interrupt, failure or later reminder. */
  endsTurn?: boolean;
}

/** One call of a tool by the model. */
export interface ToolCall {
  /** The agent's own name for the tool. */
  name: string;
  /** What it does. A patch is an edit. */
  kind: "read" | "edit" | "shell" | "other";
  /** Whether it has yet to run. */
  phase: "before" | "after";
  /** The files that it reads or edits, as absolute paths. For a shell, those that it plainly prints. */
  paths: string[];
  /** The shell's command line. */
  command?: string;
  /** The arguments, in the agent's own shape. */
  input?: unknown;
  /** The new text of an edit. Several pieces, such as a patch's added lines, have newlines between them. */
  written?: string;
  /** What it gave back, or its error, as text. Only after the call. */
  result?: string;
  /** Whether the agent reports it as failed. Only after the call. */
  failed?: boolean;
}

/** An event with what only cleat's own steps use. */
export interface AgentEvent extends HookEvent {
  /** The client's major version, where its versions differ in the rules that they load. */
  major?: number;
  /** The call names more files than count. This is the first that its `paths` lack. */
  firstSkippedFile?: string;
  /** Tells a hook that may send the agent back from the others on the event. */
  hook?: string;
  /** How the text begins with which that hook sends the agent back. */
  sentBackWith?: string;
  /** What the open dialog wants from the user. */
  asks?: string;
  /** The agent's own file with the conversation. It may not exist yet. */
  transcript?: string;
  /** The main agent has itself ended its turn: no subagent, interrupt, failure or later reminder. */
  isOwnEnd?: boolean;
  /** The reply to that end makes the agent go on. */
  goesOn?: boolean;
  /** The hook has `--messages`, and the client is ready for them. */
  takesMessages?: boolean;
  /** Why the turn that stops has failed. */
  problem?: string;
  /** Every subagent that is still at work, where the agent lists them. */
  running?: string[];
  /** Whether the agent's terminal is there, where the wiring looks. */
  hasTerminal?: boolean;
  /** Which dialogs a finished tool shows to be answered. By default all in its window. */
  answers?: "one" | "none";
  /** With `answers: "one"`, the tool call's id. A client that is wired twice reports each call twice. */
  call?: string;
  /** The dialog takes the place of the open one. */
  isNextDialog?: boolean;
  /** The event is no sign that its id is a conversation's. */
  opensNothing?: boolean;
  /** Text sent on this one event would have nowhere to go. */
  isMute?: boolean;
  /** `null`: the agent cannot tell its pid, and one on record may be another launch's. */
  pid?: number | null;
  /** The event may be a subagent's without saying so. */
  windowUnknown?: boolean;
  /** The same for every hook that runs on one event, where the agent sends such a thing. */
  occurrence?: string;
}

import type { EventKind } from "../../state/conversation.ts";
import type { BootInfo } from "../../system/boot.ts";
import type { EpisodeRecord } from "./episode.ts";

/** What an event means for an episode. */
export interface EpisodeEvent {
  agent: string;
  /** Blank for the hand episode. */
  providerSession: string;
  kind: EventKind;
  /** Why a start came: `resume`, `clear`, `compact`, or anything else for a fresh one. */
  source?: string;
  /** Why an end came. */
  reason?: string;
  subagent?: string;
  /** The event may be a subagent's without saying so. */
  windowUnknown?: boolean;
  cwd?: string;
  title?: string;
  /** `undefined` keeps the pid on record; `null` says that the caller's cannot be known. */
  pid?: number | null;
  /** The process that cleat launched, for an agent that tells no pid. */
  launchedPid?: number;
  /** The conversation's cleat name, where the caller has looked it up. */
  boundName?: string | null;
  /** The episode that `/clear` replaced in the same process. */
  cleared?: EpisodeRecord;
  /** The id under which `ls` has listed a launch. It serves for a conversation's first episode. */
  id?: string;
  /** The agent has started, and is about to take the prompt that it was launched with. */
  awaitsPrompt?: boolean;
  stamp?: BootInfo;
  asks?: string;
  /** Why the turn that stops has failed. */
  problem?: string;
  transcript?: string;
  /** The reply to this stop makes the agent go on, so its turn is not over. */
  goesOn?: boolean;
  isOwnEnd?: boolean;
  /** Tells a hook in TypeScript from the others on the event. cleat's own have none. */
  hook?: string;
  /** How the text begins with which that hook sends the agent back. */
  sentBackWith?: string;
  /** It is only compared, and never stored. */
  prompt?: string;
  takesMessages?: boolean;
  /** The reply brings a message of `cleat tell`. */
  bringsMessage?: boolean;
  /** It is a prompt that the user has typed. */
  isTyped?: boolean;
  /** Every subagent that is still at work, where the agent lists them. */
  running?: string[];
  hasTerminal?: boolean;
  /** Which dialogs a finished tool shows to be answered. By default all in its window. */
  answers?: "one" | "none";
  /** With `answers: "one"`, the tool call's id. A client that is wired twice reports each call twice. */
  call?: string;
  /** The dialog takes the place of the open one. */
  isNextDialog?: boolean;
  /** The event is no sign that its id is a conversation's. */
  opensNothing?: boolean;
}

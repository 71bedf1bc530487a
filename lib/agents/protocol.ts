// An agent's side of the hook protocol. This is all of an adapter that a hook loads.
import type { Env } from "../system/platform.ts";
import type { AgentEvent } from "./event.ts";
import type { OwnRules } from "./rule_format.ts";

export type Payload = Record<string, unknown>;

/** What a hook knows besides its payload. */
export interface Caller {
  env: Env;
  /** From `--event`. It wins over the payload's own. */
  eventName?: string;
  /** From `--pid`. */
  pid?: number;
  /** An unknown event counts as activity. */
  isLenient?: boolean;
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

export interface Protocol {
  toEvent(payload: Payload, caller: Caller): Omit<AgentEvent, "agent">;
  /** `undefined` if the model would not see text sent on this event. */
  delivery(event: AgentEvent): Delivery | undefined;
  /** The JSON that hands `text` to the model. */
  reply(event: AgentEvent, text: string): object;
  /** The JSON that stops the event's tool call, or `undefined` if no reply to it can. */
  denial(event: AgentEvent, reason: string): object | undefined;
  /** For a client that lets a reply to an event with `isOwnEnd` make the agent go on. */
  goOn?: {
    reply(text: string): object;
    /** After so many such replies the client ends the turn anyway. */
    maxInARow?: number;
  };
  /** The fields of a reply that show `text` to the person. */
  notice?(text: string): object;
  /** For a client that can itself watch a file for its hooks. */
  bell?: {
    /** The events whose reply must name the file. The first begins the watch. */
    askedOn: string[];
    watch(event: AgentEvent, path: string, reply?: object): object;
    /** The event that tells of a change. Any output of its hook wakes the agent. */
    ringsAs: string;
  };
  /** The text in such a reply: `""` if it has none, `undefined` for JSON that is no reply. */
  textIn(reply: Payload): string | undefined;
  /** Where the agent was started, if it tells its hooks. */
  projectDir?(env: Env): string | undefined;
  /** Set for the agent's shell but not its hooks, so a hook that has it serves a nested agent. */
  shellVariable?: string;
  /** What the agent sets for each command that it runs, and that tells this agent from any other. */
  commandVariables?(
    running: { providerSession: string | null; pid: number | null },
  ): Record<string, string | number | null>;
  /** Where the agent hides variables from its hooks, those that start with this still get there. */
  keptPrefix?: string;
  /** A process holds one conversation at a time, so its pid ties an old id to a new one. */
  oneConversationPerProcess?: boolean;
  /** Like that, but a conversation which the process has left may still finish its turn. */
  finishesLeftTurns?: boolean;
  /** Whether the process with this command line is an exception, whose pid stands for no one conversation. */
  servesMany?(command: string): boolean;
}

/** The wiring sets it to 0 if the hook can open the terminal. The hook itself has no such access. */
export const TERMINAL_VARIABLE = "CLEAT_TTY";

/** The event with which a plugin asks for messages. See `conversations/messages/mailbox.ts`. */
export const MAIL_EVENT = "mail";

/** The prompt that wakes an idle agent. The hook on that prompt adds the messages. */
export const WAKE_UP = "A message has come through cleat.";

/** How much a payload looks like one agent's. Their shapes overlap, and the best match counts. */
export const Match = { none: 0, possible: 1, likely: 2, certain: 3 } as const;

/** The hook protocol of a client that cleat knows. */
export interface AgentProtocol extends Protocol {
  name: string;
  /** The rule files that the client loads itself. */
  rules: OwnRules;
  /** For a hook that was not told who calls. It goes by this agent's own marks alone. */
  match(payload: Payload): typeof Match[keyof typeof Match];
  /** Another agent whose hook config this one also runs. */
  alsoRuns?: string;
}

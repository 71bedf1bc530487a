// An agent's own side of the hook protocol, for testing a hook without the client. It is written
// from recordings, and shares no code with the protocols, so that each checks the other.
import type { Payload } from "./protocol.ts";
import type { Moment } from "./wiring.ts";

export interface MockEvent {
  moment: Moment | "compact";
  session: string;
  cwd: string;
  prompt?: string;
  /** A path is absolute. */
  tool?: {
    kind: "read" | "edit" | "shell";
    argument: string;
    /** What an edit writes. */
    written?: string;
    result?: string;
    failed?: boolean;
  };
}

export interface Mock {
  payload(mockEvent: MockEvent): Payload;
  /** What the client takes from a reply at that moment. */
  read(reply: Payload, moment: Moment): { text?: unknown; denied?: unknown };
  /** The text with which a reply to the end of a turn sends the agent back. */
  sentBack(reply: Payload): unknown;
  /** That text comes to the prompt hook too. */
  promptsWhenSentBack?: boolean;
}

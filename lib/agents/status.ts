// Some moments have no hook. A witness reads them from the client's own files and processes, for
// readers only. Those files are internal formats: a witness that throws or finds nothing leaves the
// hooks' word standing.
import type { ProcessTable } from "../system/processes.ts";

/** What the hooks have recorded. */
export interface RecordedState {
  providerSession: string;
  transcript: string;
  state: string;
  /** When that state began, in epoch milliseconds. */
  since: number;
  /** `null` also where the process cannot be seen from here. */
  pid: number | null;
  /** How many dialogs came at once, and are not known to be answered. */
  dialogs: number;
  /** Whether subagents are at work. */
  hasSubagents: boolean;
  processes(): ProcessTable | undefined;
}

export interface StatusReader {
  /** Asked only about a live episode. */
  state(heard: RecordedState): ClientStatus | undefined;
  title(heard: RecordedState): string | undefined;
  firstPrompt(heard: RecordedState): string | undefined;
  lastReply(heard: RecordedState): string | undefined;
}

/** What a client's own files or processes say about a conversation. Times are epoch milliseconds. */
export interface ClientStatus {
  state: "working" | "waiting" | "idle";
  /** When that state began. */
  at: number;
  /** The client keeps this up to date, so it also holds now. Otherwise it held at `at`. */
  isCurrent?: boolean;
  problem?: string;
  /** What the open dialog wants, where the hooks tell less. */
  asks?: string;
}

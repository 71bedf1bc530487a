// Some changes of state have no hook, such as an Esc or a failed turn. A status reader finds them in
// the client's own files and processes, and writes nothing. Those files are internal formats: where
// it understands nothing, the state stays as the hooks recorded it.
import { startedAfter } from "../system/process_details.ts";
import type { ProcessTable, RunningProcess } from "../system/processes.ts";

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
  /** What those dialogs ask. */
  asks: string | null;
  /** Whether subagents are at work. */
  hasSubagents: boolean;
  processes(): ProcessTable | undefined;
}

export interface StatusReader {
  /** Asked about a live episode, and about one that closed in mid-turn. */
  state(recorded: RecordedState): ClientStatus | undefined;
  /** A title that the client keeps outside the transcript. */
  title?(recorded: RecordedState): string | undefined;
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

/** An approved shell command shows only as a process that leads a session, and is younger than the dialog. */
export function approvedCommand(
  { state, since, processes }: RecordedState,
  isOwn: (process: RunningProcess) => boolean,
  needed = 1,
): ClientStatus | undefined {
  if (state !== "waiting") return undefined;
  const command = processes()?.values().filter((process) =>
    process.isLeader && startedAfter(process, since) && isOwn(process)
  ).drop(Math.max(0, needed - 1)).next().value;
  return command && { state: "working", at: Math.max(command.startedAt, since) };
}

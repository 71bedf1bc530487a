import { startedAfter } from "../../system/process_details.ts";
import type { RunningProcess } from "../../system/processes.ts";
import type { ClientStatus, RecordedState } from "../status.ts";

/** An approved shell command shows only as a process that leads a session, and is younger than the dialog. */
export function approvedCommand(
  { state, since, processes }: RecordedState,
  isOwn: (process: RunningProcess) => boolean,
  needed = 1,
): ClientStatus | undefined {
  if (state !== "waiting") return undefined;
  const command = processes()?.values().filter((process) =>
    process.isLeader && process.startedAt >= since && isOwn(process) && startedAfter(process, since)
  ).drop(Math.max(0, needed - 1)).next().value;
  return command && { state: "working", at: command.startedAt };
}

import { areHidden, variablesOf } from "../../system/process_details.ts";
import type { RunningProcess } from "../../system/processes.ts";
import { objectOf, recordsIn, timeOf } from "../common/client_files.ts";
import { textOf } from "../common/payload.ts";
import {
  approvedCommand,
  type ClientStatus,
  type RecordedState,
  type StatusReader,
} from "../status.ts";
import { launch } from "./launch.ts";

export const TURN_MARKS = /"type":"(task_started|task_complete|turn_aborted)"/;

/** A failed turn has no hook, and neither has a review. */
function endedTurn({ transcript, hasSubagents }: RecordedState): ClientStatus | undefined {
  const last = recordsIn(transcript, "tail", TURN_MARKS).find(({ type }) => type === "event_msg");
  const { type, error } = objectOf(last?.payload);
  if (type !== "turn_aborted" && !(type === "task_complete" && (error || !hasSubagents))) {
    return undefined;
  }
  const problem = error ? textOf(objectOf(error).message) ?? "The turn failed" : undefined;
  return { state: "idle", at: timeOf(last!.timestamp), problem };
}

/** Whether a dialog names what a process runs. A shell may have taken the quotes off by then. */
function isAskedFor(command: string, asks: string): boolean {
  const bare = (text: string) => text.replace(/\\012|['"\\\s]/g, "");
  // A long question is stored cut short.
  const start = bare(command.replace(/^\S*sh -l?c /, "")).slice(0, 40);
  return start !== "" && bare(asks).includes(start);
}

/** Hooks lead sessions too, and the daemon is the parent of every conversation's commands. */
function isCommandOf(
  { pid, providerSession, asks, processes }: RecordedState,
  leader: RunningProcess,
): boolean {
  if (pid !== null && leader.parent !== pid) return false;
  const variables = variablesOf(leader.pid);
  if (!areHidden(variables)) return variables("CODEX_THREAD_ID") === providerSession;
  const isShared = launch.isShared!(processes()?.get(leader.parent)?.command ?? "");
  if (isShared) return isAskedFor(leader.command, asks ?? "");
  return pid !== null && !/\bhook codex\b/.test(leader.command);
}

export const statusReader: StatusReader = {
  state(recorded) {
    const ended = endedTurn(recorded);
    if (ended && ended.at >= recorded.since) return ended;
    return approvedCommand(recorded, (leader) => isCommandOf(recorded, leader), recorded.dialogs) ??
      ended;
  },
  title({ transcript, providerSession }) {
    const home = transcript.match(/^(.*)[\\/](archived_)?sessions[\\/]/)?.[1];
    if (!home) return undefined;
    const mark = new RegExp(RegExp.escape(providerSession));
    const last = recordsIn(`${home}/session_index.jsonl`, "tail", mark)
      .find(({ id }) => id === providerSession);
    return textOf(last?.thread_name);
  },
};

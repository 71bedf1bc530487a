import { variablesOf } from "../../system/process_details.ts";
import { objectOf, recordsIn, timeOf } from "../common/client_files.ts";
import { textOf } from "../common/payload.ts";
import {
  approvedCommand,
  type ClientStatus,
  type RecordedState,
  type StatusReader,
} from "../status.ts";

/** A failed turn has no hook, and neither has a review. */
function endedTurn({ transcript, hasSubagents }: RecordedState): ClientStatus | undefined {
  const marks = /"type":"(task_started|task_complete|turn_aborted)"/;
  const last = recordsIn(transcript, "tail", marks).find(({ type }) => type === "event_msg");
  const { type, error } = objectOf(last?.payload);
  if (type !== "turn_aborted" && !(type === "task_complete" && (error || !hasSubagents))) {
    return undefined;
  }
  const problem = error ? textOf(objectOf(error).message) ?? "The turn failed" : undefined;
  return { state: "idle", at: timeOf(last!.timestamp), problem };
}

export const statusReader: StatusReader = {
  state(recorded) {
    const ended = endedTurn(recorded);
    if (ended && ended.at >= recorded.since) return ended;
    // Hooks lead sessions too, and the daemon is the parent of every conversation's commands.
    return approvedCommand(
      recorded,
      ({ pid, parent }) =>
        (recorded.pid === null || parent === recorded.pid) &&
        variablesOf(pid)("CODEX_THREAD_ID") === recorded.providerSession,
      recorded.dialogs,
    ) ?? ended;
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

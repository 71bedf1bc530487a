import { recordsIn, timeOf } from "../common/client_files.ts";
import { objectsOf, textsOf } from "../common/entries.ts";
import { questionIn } from "../common/tools.ts";
import {
  approvedCommand,
  type ClientStatus,
  type RecordedState,
  type StatusReader,
} from "../status.ts";

/** The raw lines count: a later patch takes a cancellation out of the conversation. */
function endedTurn({ transcript }: RecordedState): ClientStatus | undefined {
  for (
    const { type, content, timestamp } of recordsIn(transcript, "tail", /"type":"(info|error)"/)
  ) {
    const text = textsOf(content).join(" ");
    const at = timeOf(timestamp);
    if (type === "info" && text === "Request cancelled.") return { state: "idle", at };
    if (type === "error" && text.startsWith("[API Error")) {
      return {
        state: "idle",
        at,
        problem: text,
      };
    }
  }
}

/** The hook tells only that a question is open. Its text is in the last call, until that is answered. */
function openQuestion({ transcript, state, since }: RecordedState): ClientStatus | undefined {
  if (state !== "waiting") return undefined;
  const [last] = recordsIn(transcript, "tail", /"type":"(user|gemini)"/);
  const calls = objectsOf(last?.toolCalls);
  // Among several open calls, nothing says whose dialog is up.
  const [call, ...others] = calls.filter(({ status }) => status === "scheduled");
  const asks = call?.name === "ask_user" && !others.length && questionIn(call.args);
  return asks ? { state: "waiting", at: since, asks } : undefined;
}

export const statusReader: StatusReader = {
  state(recorded) {
    const ended = endedTurn(recorded);
    if (ended && ended.at >= recorded.since) return ended;
    return approvedCommand(recorded, ({ parent }) => parent === recorded.pid) ??
      openQuestion(recorded) ??
      ended;
  },
};

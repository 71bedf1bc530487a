import { firstOf, objectOf, recordsIn, textOfContent, timeOf } from "../common/client_files.ts";
import { textOf } from "../common/payload.ts";
import { questionIn } from "../common/tools.ts";
import {
  approvedCommand,
  type ClientStatus,
  type RecordedState,
  type StatusReader,
} from "../status.ts";

/** The raw lines count: a later patch takes a cancellation out of the conversation. */
function endedTurn({ transcript }: RecordedState): ClientStatus | undefined {
  const records = recordsIn(transcript, "tail", /"type":"(info|error)"/);
  return firstOf<ClientStatus>(records, ({ type, content, timestamp }) => {
    const text = textOfContent(content) ?? "";
    const at = timeOf(timestamp);
    if (type === "info" && text === "Request cancelled.") return { state: "idle", at };
    return type === "error" && text.startsWith("[API Error") &&
      { state: "idle", at, problem: text };
  });
}

/** The hook tells only that a question is open. Its text is in the last call, until that is answered. */
function openQuestion({ transcript, state, since }: RecordedState): ClientStatus | undefined {
  if (state !== "waiting") return undefined;
  const [last] = recordsIn(transcript, "tail", /"type":"(user|gemini)"/);
  const calls = Array.isArray(last?.toolCalls) ? last.toolCalls.map(objectOf) : [];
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
  title: ({ transcript }) =>
    firstOf(
      recordsIn(transcript, "tail", /"summary":/),
      ({ $set }) => textOf(objectOf($set).summary),
    ),
  firstPrompt: ({ transcript }) =>
    firstOf(recordsIn(transcript, "head", /"type":"user"/), ({ type, content }) => {
      const text = type === "user" ? textOfContent(content) : undefined;
      if (text?.startsWith("<session_context>")) return undefined;
      return text?.replace(/<hook_context>[^]*?<\/hook_context>/g, "").trim();
    }),
  lastReply: ({ transcript }) =>
    firstOf(
      recordsIn(transcript, "tail", /"type":"gemini"/),
      ({ type, content }) => type === "gemini" && textOfContent(content),
    ),
};

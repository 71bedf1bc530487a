import { fileInfo } from "../../system/files.ts";
import { resolve } from "../../system/path.ts";
import { objectOf, readObject, readPart, recordsIn, timeOf } from "../common/client_files.ts";
import { textOf } from "../common/payload.ts";
import type { ClientStatus, RecordedState, StatusReader } from "../status.ts";
import { parseWorkspace, titleIn } from "./entries.ts";

const MARKS = /"type":"(permission\.(requested|completed)|abort|session\.error|user\.message)"/;

/** What the last of those events in the transcript says. */
function lastEventStatus({ transcript, state }: RecordedState): ClientStatus | undefined {
  const [last] = recordsIn(transcript, "tail", MARKS);
  const [data, at] = [objectOf(last?.data), timeOf(last?.timestamp)];
  if (last?.type === "permission.completed") {
    // After a refusal the turn may go on. If it does not, the status file says so.
    return state === "waiting" ? { state: "working", at } : undefined;
  }
  if (last?.agentId) return undefined;
  if (last?.type === "abort") return { state: "idle", at };
  if (last?.type !== "session.error") return undefined;
  return { state: "idle", at, problem: textOf(data.message) ?? "The turn failed" };
}

/** The hook tells only that a question is open. Its text is in the call, until that completes. */
function openQuestion({ transcript, state, since }: RecordedState): ClientStatus | undefined {
  if (state !== "waiting") return undefined;
  const marks = /"type":"(tool\.execution_\w+|permission\.\w+|user\.message)"/;
  const [last] = recordsIn(transcript, "tail", marks);
  const { toolName, arguments: input } = objectOf(last?.data);
  const isQuestion = last?.type === "tool.execution_start" && toolName === "ask_user";
  const asks = isQuestion && textOf(objectOf(input).message);
  return asks ? { state: "waiting", at: since, asks } : undefined;
}

/** Of dialogs that came together, the next opens with no hook once one is answered. */
function nextDialog({ transcript, state }: RecordedState): ClientStatus | undefined {
  if (state === "idle") return undefined;
  const answered = new Map<unknown, number>();
  let next: ClientStatus | undefined;
  for (const { type, data, timestamp } of recordsIn(transcript, "tail", MARKS)) {
    const { requestId, permissionRequest } = objectOf(data);
    if (type === "permission.completed") answered.set(requestId, timeOf(timestamp));
    else if (type !== "permission.requested") break;
    else if (answered.size && !answered.has(requestId)) {
      const { fullCommandText, intention } = objectOf(permissionRequest);
      const asks = textOf(fullCommandText) ?? textOf(intention);
      next = { state: "waiting", at: Math.max(...answered.values()), isCurrent: true, asks };
    }
  }
  return next;
}

/**
 * An Esc before the first reply cuts the turn out of the transcript, and after a dismissed dialog the
 * status file misses that. The file was then written since the prompt, yet ends before it.
 */
function retractedTurn({ transcript, state, since }: RecordedState): ClientStatus | undefined {
  if (state !== "working") return undefined;
  // Taken before the read, so that a record which lands in between is no sign of a cut.
  const writtenAt = fileInfo(transcript)?.mtime?.getTime() ?? 0;
  const last = recordsIn(transcript, "tail", /"timestamp":/)
    .find(({ type }) => type !== "session.usage_checkpoint");
  // A prompt's hooks begin before cleat hears of it, and may still be running.
  const isCut = writtenAt > since && last?.type !== "hook.start" && timeOf(last?.timestamp) < since;
  return isCut ? { state: "idle", at: writtenAt } : undefined;
}

export const statusReader: StatusReader = {
  state(recorded) {
    const status = lastEventStatus(recorded);
    if (status?.state === "idle" && status.at >= recorded.since) return status;
    const sessions = readObject(resolve(recorded.transcript, "../../../open-sessions-state.json"));
    const { working, refreshedAt } = objectOf(sessions[recorded.providerSession]);
    if (working !== false || recorded.state === "idle") {
      return nextDialog(recorded) ?? openQuestion(recorded) ?? retractedTurn(recorded) ?? status;
    }
    return { state: "idle", at: timeOf(refreshedAt), isCurrent: true };
  },
  title({ transcript }) {
    const path = resolve(transcript, "../workspace.yaml");
    return titleIn(parseWorkspace(path, readPart(path, "head")));
  },
};

import { resolve } from "../../system/path.ts";
import { objectOf, readObject, recordsIn, timeOf } from "../common/client_files.ts";
import { textsOf } from "../common/entries.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { ClientStatus, RecordedState, StatusReader } from "../status.ts";

const STATES: Record<string, ClientStatus["state"]> = {
  busy: "working",
  waiting: "waiting",
  idle: "idle",
  // At its prompt, with a command in the background.
  shell: "idle",
};

/** The process's status file, while that is about this conversation. */
function statusOf({ transcript, pid, providerSession }: RecordedState): Payload {
  const status = pid ? readObject(resolve(transcript, `../../../sessions/${pid}.json`)) : {};
  return status.sessionId === providerSession ? status : {};
}

/** A headless run that the API refuses exits before its hook for the failure has run. */
function refusedTurn({ transcript }: RecordedState): ClientStatus | undefined {
  const last = recordsIn(transcript, "tail", /"type":"assistant"/)
    .find(({ type, isSidechain }) => type === "assistant" && !isSidechain);
  if (!last?.isApiErrorMessage) return undefined;
  const problem = textsOf(objectOf(last.message).content).join(" ") || "The turn failed";
  return { state: "idle", at: timeOf(last.timestamp), problem };
}

export const statusReader: StatusReader = {
  state(recorded) {
    if (recorded.state === "closed") return refusedTurn(recorded);
    const { status, waitingFor, statusUpdatedAt } = statusOf(recorded);
    // That is a menu which the user has opened.
    if (waitingFor === "dialog open" || !Object.hasOwn(STATES, String(status))) return undefined;
    return { state: STATES[String(status)], at: timeOf(statusUpdatedAt), isCurrent: true };
  },
  title(recorded) {
    const { name, nameSource } = statusOf(recorded);
    return nameSource && nameSource !== "derived" ? textOf(name) : undefined;
  },
};

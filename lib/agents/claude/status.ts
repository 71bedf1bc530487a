import { resolve } from "../../system/path.ts";
import {
  firstOf,
  objectOf,
  readObject,
  recordsIn,
  textOfContent,
  timeOf,
} from "../common/client_files.ts";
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

export const statusReader: StatusReader = {
  state(recorded) {
    const { status, waitingFor, statusUpdatedAt } = statusOf(recorded);
    // That is a menu which the user has opened.
    if (waitingFor === "dialog open" || !Object.hasOwn(STATES, String(status))) return undefined;
    return { state: STATES[String(status)], at: timeOf(statusUpdatedAt), isCurrent: true };
  },
  title(recorded) {
    const { name, nameSource } = statusOf(recorded);
    if (nameSource && nameSource !== "derived" && textOf(name)) return textOf(name);
    const titles = [...recordsIn(recorded.transcript, "tail", /"type":"(custom|ai)-title"/)];
    return firstOf(titles, (record) => textOf(record.customTitle)) ??
      firstOf(titles, (record) => textOf(record.aiTitle));
  },
  firstPrompt({ transcript }) {
    const texts = recordsIn(transcript, "head", /"type":"user"/)
      .filter(({ type, isMeta, isCompactSummary }) =>
        type === "user" && !isMeta && !isCompactSummary
      )
      .map(({ message }) => textOfContent(objectOf(message).content) ?? "").toArray();
    // The client writes these for a slash command, a `!` command and a finished task.
    const typed = texts.find((text) =>
      text && !/^<((local-)?command-|bash-|task-notification)/.test(text)
    );
    // A command that reaches the model begins with its message, and one of the client's own with its name.
    const command = texts.find((text) => text.startsWith("<command-message>"));
    return (typed ?? command?.replace(/<command-message>[^<]*/, ""))?.replace(
      /<\/?(pasted_content|command-)[^>]*>/g,
      " ",
    );
  },
  lastReply: ({ transcript }) =>
    firstOf(
      recordsIn(transcript, "tail", /"type":"assistant"/),
      ({ type, message }) => type === "assistant" && textOfContent(objectOf(message).content),
    ),
};

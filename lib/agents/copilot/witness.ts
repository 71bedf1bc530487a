import { resolve } from "../../base/path.ts";
import { yaml } from "../../state/yaml.ts";
import {
  firstOf,
  objectOf,
  readObject,
  readPart,
  recordsIn,
  timeOf,
} from "../common/client_files.ts";
import { textOf } from "../common/payload.ts";
import type { Hearsay, Statement, Witness } from "../witness.ts";

const MARKS = /"type":"(permission\.(requested|completed)|abort|session\.error|user\.message)"/;

/** What the last of those events in the transcript says. */
function lastWord({ transcript, state }: Hearsay): Statement | undefined {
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

export const witness: Witness = {
  state(heard) {
    const word = lastWord(heard);
    if (word?.state === "idle" && word.at >= heard.since) return word;
    const sessions = readObject(resolve(heard.transcript, "../../../open-sessions-state.json"));
    const { working, refreshedAt } = objectOf(sessions[heard.providerSession]);
    // An Esc before the first reply shows nowhere else.
    if (working !== false || heard.state === "idle") return word;
    return { state: "idle", at: timeOf(refreshedAt), isCurrent: true };
  },
  title: ({ transcript }) =>
    textOf(
      objectOf(yaml.parse(readPart(resolve(transcript, "../workspace.yaml"), "head") || "{}")).name,
    ),
  firstPrompt: ({ transcript }) =>
    firstOf(
      recordsIn(transcript, "head", /"type":"user\.message"/),
      ({ data }) => textOf(objectOf(data).content),
    ),
};

import { objectOf } from "../common/client_files.ts";
import { answered, entry, objectsOf, textsOf } from "../common/entries.ts";
import type { Payload } from "../protocol.ts";
import type { TranscriptEntry, TranscriptFormat } from "../transcript.ts";

function entriesIn({ type, timestamp: at, payload }: Payload): TranscriptEntry[] {
  if (objectOf(payload).type === "verified_answer") {
    const pairs = objectsOf(objectOf(payload).questions).map((
      { question, answer },
    ) => [String(question).split("\n")[0], answer]);
    return answered(pairs, at);
  }
  const event = type === "event_msg" ? objectOf(payload) : {};
  if (event.type === "user_message") return entry("user", event.message, at);
  if (event.type === "agent_message") return entry("assistant", event.message, at);
  const item = event.type === "item_completed" ? objectOf(event.item) : {};
  switch (item.type) {
    case "UserMessage":
      return entry("user", textsOf(item.content).join("\n"), at);
    case "AgentMessage":
      return entry("assistant", textsOf(item.content).join("\n"), at);
    case "CommandExecution":
      return item.source === "user_shell" || item.status === "declined"
        ? []
        : entry("command", [item.command].flat().at(-1), at);
    case "FileChange":
      return item.status !== "completed" ? [] : Object.entries(objectOf(item.changes))
        .flatMap(([path, change]) => entry("edit", objectOf(change).move_path ?? path, at));
    default:
      return [];
  }
}

export const transcriptFormat: TranscriptFormat = {
  turnLines: /"type": ?"(?:UserMessage|AgentMessage|user_message|agent_message|verified_answer)"/,
  entriesIn,
};

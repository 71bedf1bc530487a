import { objectOf } from "../common/client_files.ts";
import { entry, objectsOf, textsOf, told } from "../common/entries.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { TranscriptEntry, TranscriptFormat } from "../transcript.ts";

/** The client puts these before the user's words: a skill's text, and the files of `pi @FILE`. */
const SKILL = /^<skill name="([^"]+)" location="[^"]+">\n[^]*?\n<\/skill>\s*/;
const FILES = /^(<file name="[^"]+">[^]*?<\/file>\n)+/;

function callIn({ name, arguments: given }: Payload, at: unknown): TranscriptEntry[] {
  const { command, path } = objectOf(given);
  return name === "edit" || name === "write"
    ? entry("edit", path, at)
    : entry("command", command, at);
}

function entriesIn(record: Payload): TranscriptEntry[] {
  const { customType, data, message, timestamp: at } = record;
  if (customType === "cleat") return told(record.content, at);
  // cleat's extension writes it before a message that is not what the user has typed.
  if (customType === "cleat-input") return entry("user", objectOf(data).typed, at);
  const { role, content } = objectOf(message);
  // Hooks' text is a part after the tool's own.
  if (role === "toolResult") return told(objectsOf(content).slice(1), at);
  const text = textsOf(content).join("\n");
  if (role === "user") {
    return entry("user", text.replace(FILES, "").replace(SKILL, "/skill:$1 ").trim(), at);
  }
  return role !== "assistant" ? [] : [
    ...entry("assistant", text, at),
    ...objectsOf(content).flatMap((part) => part.type === "toolCall" ? callIn(part, at) : []),
  ];
}

export const transcriptFormat = {
  turnLines: /"role": ?"(?:user|assistant)"|"customType": ?"cleat-input"|\[cleat message /,
  emptyLines:
    /"type": ?"(?:session(?:_info)?|\w+_change|custom\w*)"|"role": ?"(?:system|bashExecution)"/,
  entriesIn,
  title: { lines: /"type": ?"session_info"/, after: (records) => textOf(records.at(-1)?.name) },
} satisfies TranscriptFormat;

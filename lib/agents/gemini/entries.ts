import { tryJson } from "../../system/schema.ts";
import { objectOf } from "../common/client_files.ts";
import { answered, entry, objectsOf, textsOf } from "../common/entries.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { TranscriptEntry, TranscriptFormat } from "../transcript.ts";

/** The client writes these as the user: its context, a compaction, a hook's text and a `!` command. */
const OWN =
  /^(<(session_context|state_snapshot|hook_context)>|I ran the following shell command|System: )/;

function answersIn(args: unknown, result: unknown): unknown[][] {
  const { output } = objectOf(objectOf(objectsOf(result)[0]?.functionResponse).response);
  const questions = objectsOf(objectOf(args).questions);
  return Object.entries(objectOf(objectOf(tryJson(String(output))).answers))
    .map(([index, answer]) => [questions[Number(index)]?.question, answer]);
}

function entriesIn(
  { type, timestamp: at, content, displayContent, toolCalls }: Payload,
): TranscriptEntry[] {
  if (type === "user") {
    const texts = textsOf(displayContent ?? content).filter((text) => !OWN.test(text.trimStart()));
    const text = texts.join("\n").replace(/\s*<hook_context>[^]*?<\/hook_context>/g, "");
    return entry("user", text, at);
  }
  return type !== "gemini" ? [] : [
    ...entry("assistant", textsOf(content).join(""), at),
    ...objectsOf(toolCalls).flatMap(({ name, args, status, result, resultDisplay }) => [
      ...status === "cancelled" ? [] : entry("command", objectOf(args).command, at),
      ...name === "ask_user" ? answered(answersIn(args, result), at) : [],
      ...status === "success" ? entry("edit", objectOf(resultDisplay).filePath, at) : [],
    ]),
  ];
}

/** The title is in the file's first record, or in a later change to that. */
function titleAfter(records: Payload[]): string | undefined {
  return records.map((record) => textOf(objectOf(record.$set ?? record).summary)).findLast(Boolean);
}

export const transcriptFormat = {
  turnLines: /"type": ?"(?:user|gemini)"/,
  entriesIn,
  title: { lines: /"summary"/, after: titleAfter },
} satisfies TranscriptFormat;

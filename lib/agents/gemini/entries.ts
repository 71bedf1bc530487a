import { tryJson } from "../../system/schema.ts";
import { objectOf } from "../common/client_files.ts";
import {
  answered,
  entry,
  isMail,
  objectsOf,
  plan,
  textsOf,
  told,
  unescaped,
} from "../common/entries.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { TranscriptEntry, TranscriptFormat } from "../transcript.ts";

/** The client writes these in the user's name: its context, a compaction, a hook's text, a `!` command and its nudges. */
const OWN =
  /^(<(session_context|state_snapshot|hook_context)>|I ran the following shell command|\[?System: |Background execution update:|Please continue\.$)/;
/** What the client adds to a prompt: a hook's text, and the files that an `@` names. */
const ADDED = /\s*(<hook_context>[^]*?<\/hook_context>|--- Content from referenced files ---[^]*)/g;
/** What is typed during a turn, with model steering on. */
const HINT = /^User (?:steering update|hints):\n<user_input>\n([^]*)\n<\/user_input>/;
const PLAN_FILE = /[\\/]\.gemini[\\/]tmp[\\/].*[\\/]plans[\\/].*\.md$/;
const PLAN_FEEDBACK = /^Plan rejected\. User feedback: ([^]*?)(?:\n\nThe plan is stored at: |$)/;

function promptIn({ content, displayContent }: Payload): string {
  const typed = (parts: unknown) =>
    textsOf(parts).filter((text) => !OWN.test(text.trimStart()) && !isMail(text));
  // A nudge carries the `displayContent` of the prompt before it.
  if (textsOf(content).length && !typed(content).length) return "";
  return typed(displayContent ?? content).map((text) => text.match(HINT)?.[1] ?? text).join("\n")
    .replace(ADDED, "");
}

/** Hooks' text ends a prompt or a tool's result. */
function toldAtEnd(text: unknown, at: unknown): TranscriptEntry[] {
  const added = textOf(text)?.match(/<hook_context>([^<]*)<\/hook_context>\s*$/)?.[1];
  return told(added && unescaped(added), at);
}

function responseOf({ result }: Payload): Payload {
  return objectOf(objectOf(objectsOf(result)[0]?.functionResponse).response);
}

function entriesOfCall(call: Payload, at: unknown): TranscriptEntry[] {
  const { name, args, status, resultDisplay } = call;
  const { output } = responseOf(call);
  const { command, questions, content } = objectOf(args);
  const { filePath, newContent } = objectOf(resultDisplay);
  if (status === "cancelled") return [];
  if (name === "exit_plan_mode") return entry("user", String(output).match(PLAN_FEEDBACK)?.[1], at);
  if (name === "ask_user") {
    const pairs = Object.entries(objectOf(objectOf(tryJson(String(output))).answers))
      .map(([index, answer]) => [objectsOf(questions)[Number(index)]?.question, answer]);
    return answered(pairs, at);
  }
  if (status !== "success" || !filePath) return entry("command", command, at);
  return PLAN_FILE.test(String(filePath))
    ? plan(newContent ?? content, at)
    : entry("edit", filePath, at);
}

/** The messages of a record that holds the whole history. Any other record has none. */
export function snapshotIn(record: Payload): Payload[] {
  return objectsOf(objectOf(record.$set ?? record).messages);
}

function entriesIn(record: Payload): TranscriptEntry[] {
  const { type, timestamp: at, content, toolCalls } = record;
  if (type === "user") {
    const [first = ""] = textsOf(content);
    return [
      ...entry("user", promptIn(record), at),
      // What hooks say at the end of a turn is stored as a prompt.
      ...OWN.test(first.trimStart()) ? [] : told(first.replace(ADDED, ""), at),
      ...toldAtEnd(textsOf(content).at(-1), at),
    ];
  }
  return type !== "gemini" ? snapshotIn(record).flatMap(entriesIn) : [
    ...entry("assistant", textsOf(content).join(""), at),
    ...objectsOf(toolCalls).flatMap((
      call,
    ) => [...entriesOfCall(call, at), ...toldAtEnd(responseOf(call).output, at)]),
  ];
}

/** The title is in the file's first record, or in a later change to that. */
function titleAfter(records: Payload[]): string | undefined {
  return records.map((record) => textOf(objectOf(record.$set ?? record).summary)).findLast(Boolean);
}

export const transcriptFormat = {
  turnLines: /"type": ?"(?:user|gemini)"/,
  emptyLines:
    /^\{"(?:sessionId|\$set|\$patch|\$rewindTo)"(?!.*"messages": ?\[\{)|"type": ?"(?:info|warning|error)"|<session_context>|I ran the following/,
  entriesIn,
  title: { lines: /"summary"/, after: titleAfter },
} satisfies TranscriptFormat;

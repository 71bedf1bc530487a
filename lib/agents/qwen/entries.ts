import { objectOf } from "../common/client_files.ts";
import {
  answered,
  entry,
  goal,
  objectsOf,
  plan,
  refusal,
  textsOf,
  told,
  toldAfter,
  unescaped,
} from "../common/entries.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { TranscriptEntry, TranscriptFormat } from "../transcript.ts";

/** The client adds these parts to a prompt: a hook's text, and its own reminders. */
const OWN = /^\s*<(qwen:user-prompt-submit-context|system-reminder)>/;
/** From this part on, a prompt has the files that it names with `@`. */
const FILES = /^\s*--- Content from referenced files ---$/;

function promptIn(parts: unknown, { displayText }: Payload): string {
  // A command's text is its expansion. Any other display text may have a paste cut short.
  if (textOf(displayText)?.startsWith("/")) return String(displayText);
  const texts = textsOf(parts);
  const end = texts.findIndex((text) => FILES.test(text));
  return texts.slice(0, end < 0 ? undefined : end).filter((text) => !OWN.test(text)).join("\n");
}

function resultIn({ status, resultDisplay }: Payload, at: unknown): TranscriptEntry[] {
  const { filePath, answers } = objectOf(resultDisplay);
  if (status === "cancelled") return refusal(undefined, at);
  return status !== "success" ? [] : [
    ...entry("edit", filePath, at),
    ...answered(objectsOf(answers).map(({ question, answer }) => [question, answer]), at),
  ];
}

function entriesIn(record: Payload): TranscriptEntry[] {
  const { type, subtype, timestamp: at, provenance = "real_user" } = record;
  const [{ parts }, details] = [objectOf(record.message), objectOf(record.systemPayload)];
  if (record.isSidechain) return [];
  if (type === "tool_result") {
    const result = objectOf(record.toolCallResult);
    const { output, error } = objectOf(objectOf(objectsOf(parts)[0]?.functionResponse).response);
    const text = unescaped(textOf(output ?? error) ?? "");
    return [...resultIn(result, at), ...toldAfter(text, result.resultDisplay, at)];
  }
  if (type === "assistant") {
    const calls = objectsOf(parts).map(({ functionCall }) => objectOf(objectOf(functionCall).args));
    return [
      ...entry("assistant", textsOf(parts).join(""), at),
      ...calls.flatMap((args) => plan(args.plan, at)),
      ...calls.flatMap(({ command }) => entry("command", command, at)),
    ];
  }
  // A command that the client expands into the next prompt.
  if (details.sentToModel === true) return entry("user", details.rawCommand, at);
  if (subtype === "goal_state" && /^(create|replace|edit)$/.test(String(details.cause))) {
    return goal(objectOf(objectOf(details.snapshot).goal).objective, at);
  }
  // The other subtypes are the turns that a goal, a schedule or a finished task starts.
  const isTyped = type === "user" && provenance === "real_user" &&
    (subtype === undefined || subtype === "mid_turn_user_message");
  const added = textsOf(parts).filter((text) => OWN.test(text)).join("\n");
  return [
    ...isTyped ? entry("user", promptIn(parts, details), at) : [],
    ...told(unescaped(added), at),
  ];
}

export const transcriptFormat = {
  turnLines: /"(?:sub)?type": ?"(?:user|assistant|tool_result|slash_command|goal_state)"/,
  emptyLines: /"type": ?"system"/,
  entriesIn,
  title: {
    lines: /"subtype": ?"custom_title"/,
    after: (records) => textOf(objectOf(records.at(-1)?.systemPayload).customTitle),
  },
} satisfies TranscriptFormat;

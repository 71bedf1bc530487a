import { objectOf } from "../common/client_files.ts";
import { answered, entry, objectsOf, textsOf } from "../common/entries.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { TranscriptEntry, TranscriptFormat } from "../transcript.ts";

/** The client writes these as the user, for its own commands, `!` commands, tasks and an Esc. */
const OWN =
  /^(<(command-name|local-command-|bash-|task-notification|system-reminder|ide_)|\[Request interrupted by user)/;
/** The client puts it around what the user pasted. */
const PASTE_TAG = /<\/?pasted_content[^>]*>/g;

/** A skill or a custom command reaches the model, and is shown as it was typed. */
function typed(text: string): string {
  const part = (tag: string) => text.match(`<command-${tag}>([^]*?)</command-${tag}>`)?.[1] ?? "";
  return text.startsWith("<command-message>") ? `${part("name")} ${part("args")}`.trim() : text;
}

function promptIn(content: unknown): string {
  return textsOf(content).filter((text) => !OWN.test(text)).map(typed).join("\n")
    .replace(PASTE_TAG, "");
}

function entriesIn(record: Payload): TranscriptEntry[] {
  const { type, timestamp: at, message, attachment, toolUseResult, origin, promptSource } = record;
  const { content, model } = objectOf(message);
  if (record.isSidechain || record.isMeta || record.isCompactSummary) return [];
  if (type === "assistant") {
    // An API error, such as a limit that was hit, is stored as a reply.
    if (record.isApiErrorMessage || model === "<synthetic>") return [];
    const calls = objectsOf(content).filter(({ type }) => type === "tool_use");
    return [
      ...entry("assistant", textsOf(content).join("\n"), at),
      ...calls.flatMap(({ input }) => entry("command", objectOf(input).command, at)),
    ];
  }
  if (type === "attachment") {
    const { type, prompt, commandMode = "prompt", isMeta, origin } = objectOf(attachment);
    const isTyped = type === "queued_command" && commandMode === "prompt" && !isMeta &&
      (objectOf(origin).kind ?? "human") === "human";
    return isTyped ? entry("user", promptIn(prompt), at) : [];
  }
  if (type !== "user" || promptSource === "system") return [];
  if (objectOf(origin).kind === "task-notification") return [];
  if (record.toolDenialKind) {
    return [
      ...entry("refusal", "The call was refused", at),
      ...entry("user", record.userFeedback, at),
    ];
  }
  if (!toolUseResult) return entry("user", promptIn(content), at);
  const { filePath, notebook_path: notebook, answers } = objectOf(toolUseResult);
  if (answers) return answered(Object.entries(objectOf(answers)), at);
  // A plan that was put up for approval has a path too.
  return "plan" in objectOf(toolUseResult) ? [] : entry("edit", filePath ?? notebook, at);
}

/** A title that the user gave goes before the model's. */
function titleAfter(records: Payload[]): string | undefined {
  const last = (field: string) => textOf(records.findLast((record) => field in record)?.[field]);
  return last("customTitle") ?? last("aiTitle");
}

export const transcriptFormat = {
  turnLines: /"type": ?"(?:user|assistant|queued_command)"/,
  entriesIn,
  title: { lines: /"type": ?"(?:custom|ai)-title"/, after: titleAfter },
} satisfies TranscriptFormat;

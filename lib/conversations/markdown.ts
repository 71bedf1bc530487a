import { adapterOf } from "../agents/all.ts";
import type { Transcript, TranscriptEntry } from "../agents/transcript.ts";
import { CONTROL_CHARACTERS, printable } from "../system/text.ts";

export interface Turn {
  role: "user" | "assistant";
  text: string;
  at: string | null;
}

export function turnOf({ kind, text, at }: TranscriptEntry): Turn[] {
  return kind === "user" || kind === "assistant" ? [{ role: kind, text, at }] : [];
}

/** With its lines and tabs, but nothing that acts on a terminal. */
export function harmless(text: string): string {
  return text.replaceAll("\r\n", "\n")
    .replace(CONTROL_CHARACTERS, (char) => "\n\t".includes(char) ? char : "\ufffd");
}

export function labelOf(agent: string): string {
  return adapterOf(agent)?.label ?? agent;
}

/** The conversation as Markdown, piece by piece. A tool's call is listed, and its output is not. */
export function* markdownOf(agent: string, transcript: Transcript): Generator<string> {
  const { title, cwd, branch, forkedFrom } = transcript.outline() ?? {};
  const facts = [
    `${labelOf(agent)} ${transcript.id}`,
    cwd && `in ${cwd}`,
    branch && `on ${branch}`,
    forkedFrom && `forked from ${forkedFrom}`,
  ];
  yield `# ${printable(title ?? "Conversation")}\n\n${
    printable(facts.filter(Boolean).join(", "))
  }\n`;
  let last: TranscriptEntry | undefined;
  for (const entry of transcript.entries()) {
    const { kind, text, at } = entry;
    if (kind === "user" || !last || last.kind === "user") {
      yield `\n## ${kind === "user" ? "User" : "Assistant"}${at ? `, ${at}` : ""}\n`;
    }
    if (kind === "command") yield `\nCommand:\n\n${harmless(text).replace(/^/gm, "    ")}\n`;
    else if (entry.purpose === "plan") yield `\nPlan:\n\n${harmless(text).trim()}\n`;
    else if (kind === "refusal") yield `\n_${text}._\n`;
    else if (kind !== "edit") yield `\n${harmless(text).trim()}\n`;
    else if (last?.text !== text) yield `\nEdited ${printable(text)}\n`;
    last = entry;
  }
}

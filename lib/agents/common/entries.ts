// What the clients' transcript formats build their entries from.
import type { Payload } from "../protocol.ts";
import type { TranscriptEntry } from "../transcript.ts";
import { objectOf, timeOf } from "./client_files.ts";
import { textOf } from "./payload.ts";

/** A pattern that matches where one of these does. Their flags are dropped. */
export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"));
}

/** One entry, or none for what is no text. */
export function entry(
  kind: TranscriptEntry["kind"],
  text: unknown,
  time?: unknown,
): TranscriptEntry[] {
  if (typeof text !== "string" || !text.trim()) return [];
  return [{ kind, text, at: new Date(timeOf(time)).toJSON() }];
}

/** A goal reads as it is typed, in every client. */
export function goal(objective: unknown, time: unknown): TranscriptEntry[] {
  return entry("user", objective, time)
    .map((each) => ({ ...each, text: `/goal ${each.text}`, purpose: "goal" }));
}

export function plan(text: unknown, time: unknown): TranscriptEntry[] {
  return entry("assistant", text, time).map((each) => ({ ...each, purpose: "plan" }));
}

/** A call that did not run, and what the user said to it. */
export function refusal(words: unknown, time: unknown): TranscriptEntry[] {
  return [...entry("refusal", "The call was refused", time), ...entry("user", words, time)];
}

/** Begins each message of `cleat tell`, which `conversations/messages/text.ts` writes. */
const MARK = "[cleat message ";
const MESSAGE = /^(([0-9a-f]{12})[^\]\n]*\]) (?:From the user:\n)?([^]*)\n\[end of message \2\]/;

/**
 * The messages of `cleat tell` in what hooks have added, without any text around them. One from
 * another agent keeps the line that names its sender.
 */
export function told(added: unknown, time: unknown): TranscriptEntry[] {
  return textsOf(added).flatMap((text) => text.split(MARK).slice(1)).flatMap((piece) => {
    const [, heading, , words] = piece.match(MESSAGE) ?? [];
    return entry("user", words, time).map((each) => ({ ...each, mark: MARK + heading }));
  });
}

/** For a client that appends hooks' text to a tool's output. What `own` has too, the tool has printed. */
export function toldAfter(output: unknown, own: unknown, time: unknown): TranscriptEntry[] {
  return told(output, time).filter(({ mark }) => !JSON.stringify([own]).includes(mark!));
}

/** Whether a prompt is one that cleat has sent, to pass on messages. */
export function isMail(prompt: unknown): boolean {
  return typeof prompt === "string" && prompt.startsWith(MARK);
}

/** Undoes the escapes of a client that puts hooks' text between tags. */
export function unescaped(text: string): string {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">");
}

/** Clients store a goal or a plan again whenever its status changes. */
export function* withoutRepeats(entries: Iterable<TranscriptEntry>): Generator<TranscriptEntry> {
  const last = new Map<string, string>();
  for (const each of entries) {
    if (each.purpose && last.get(each.purpose) === each.text) continue;
    if (each.purpose) last.set(each.purpose, each.text);
    yield each;
  }
}

/** What the user answered in a dialog, each after its question. */
export function answered(pairs: unknown[][], time: unknown): TranscriptEntry[] {
  return entry(
    "user",
    pairs.map(([question, answer]) => `(${question}) ${answer}`).join("\n"),
    time,
  );
}

export function objectsOf(list: unknown): Payload[] {
  return Array.isArray(list) ? list.map(objectOf) : [];
}

/** The texts of a message, whether it is a string or a list of parts. */
export function textsOf(content: unknown): string[] {
  const texts = typeof content === "string"
    ? [content]
    : objectsOf(content).map(({ text, thought }) => !thought && text);
  return texts.flatMap((text) => textOf(text) ?? []);
}

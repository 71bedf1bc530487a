// What the clients' transcript formats build their entries from.
import type { Payload } from "../protocol.ts";
import type { TranscriptEntry } from "../transcript.ts";
import { objectOf, timeOf } from "./client_files.ts";
import { textOf } from "./payload.ts";

/** One entry, or none for what is no text. */
export function entry(
  kind: TranscriptEntry["kind"],
  text: unknown,
  time?: unknown,
): TranscriptEntry[] {
  if (typeof text !== "string" || !text.trim()) return [];
  return [{ kind, text, at: new Date(timeOf(time)).toJSON() }];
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

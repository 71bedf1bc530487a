import type { Delivery } from "../agents/protocol.ts";
import { Failure, type OnProblem, quoted } from "../system/error.ts";
import { writeAtomic } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import { byteLength, clip } from "../system/text.ts";
import { OVERFLOW } from "./paths.ts";
import { fileIn } from "../state/folder.ts";

export function fits(text: string, { limit, unit }: Delivery): boolean {
  return (unit === "bytes" ? byteLength(text) : text.length) <= limit;
}

/** The start of `text`, and then a pointer to all of it at `path`, within the limit. */
function withPointer(text: string, path: string, { limit, unit }: Delivery): string {
  const pointer = `\n\n[This text was cut to fit. Read all of it in ${path}]`;
  const room = Math.max(0, limit - byteLength(pointer));
  const length = unit === "bytes"
    ? new TextEncoder().encodeInto(text, new Uint8Array(room)).read
    : room;
  return clip(text, length) + pointer;
}

/** Fits the text of `id`. The whole of a long one is at `file`, or else goes into the state dir. */
export function fit(
  stateDir: string,
  id: string,
  text: string,
  delivery: Delivery,
  onProblem: OnProblem,
  file?: string,
): string {
  if (fits(text, delivery)) return text;
  const path = file ?? fileIn(stateDir, OVERFLOW, digest(text));
  if (!file) writeAtomic(path, text);
  const problem = `The text of ${quoted(id)} is over ${delivery.limit} ${delivery.unit}`;
  onProblem(
    new Failure("text_too_long", `${problem}, so the model got its start and a pointer to ${path}`),
  );
  return withPointer(text, path, delivery);
}

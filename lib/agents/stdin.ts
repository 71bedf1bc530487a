import { Failure } from "../system/error.ts";
import { isObject, tryJson } from "../system/schema.ts";
import { after } from "../system/time.ts";
import { badPayload } from "./common/payload.ts";
import type { Payload } from "./protocol.ts";

const MAX_BYTES = 32 * 1024 * 1024;
/** Each takes a hundred bytes once it is parsed, however few it had. */
const MAX_CONTAINERS = 250_000;
const CHUNK_BYTES = 64 * 1024;
const PATIENCE_MS = 1000;
const GRACE_MS = 100;

/** Finds where the first JSON object ends, across chunks. `JSON.parse` checks the rest. */
function endFinder(): (chunk: string) => number {
  let [depth, containers] = [0, 0];
  let inString = false;
  // Where to go on in the next chunk: 1 if this one ended in a backslash.
  let skip = 0;
  const syntax = /["\\{}[]/g;
  return (chunk) => {
    syntax.lastIndex = skip;
    if (chunk) skip = 0;
    while (syntax.test(chunk)) {
      const char = chunk[syntax.lastIndex - 1];
      if (char === "\\") skip = ++syntax.lastIndex > chunk.length ? 1 : 0;
      else if (char === '"') inString = !inString;
      else if (inString) continue;
      else if (char === "}") {
        if (--depth === 0) return syntax.lastIndex;
      } else if (++containers > MAX_CONTAINERS) {
        throw new Failure(
          "too_large",
          `Cannot use the hook's input: it has over ${MAX_CONTAINERS} objects and lists`,
        );
      } else if (char === "{") depth++;
    }
    return -1;
  };
}

/** The first JSON value, or the text that came in its place. */
async function readFirstValue(): Promise<Payload | string> {
  const decoder = new TextDecoder();
  const findEnd = endFinder();
  const buffer = new Uint8Array(CHUNK_BYTES);
  let text = "";
  let size = 0;
  let sizeAtDeadline = 0;
  let deadline = after(PATIENCE_MS);
  let reading = Deno.stdin.read(buffer);
  while (true) {
    let count = await Promise.race([reading, deadline]);
    // On a starved machine the deadline can overtake bytes that were there all along.
    if (count === "late") count = await Promise.race([reading, after(GRACE_MS)]);
    if (count === "late" && size - sizeAtDeadline >= CHUNK_BYTES) {
      // A large payload that is still flowing earns another second.
      sizeAtDeadline = size;
      deadline = after(PATIENCE_MS);
      continue;
    }
    if (count === "late" || count === null) return text;
    if ((size += count) > MAX_BYTES) {
      throw new Failure("too_large", "Cannot use the hook's input: it is over 32 MiB");
    }
    const bytes = buffer.subarray(0, count);
    // Nearly every payload comes whole, and then it needs neither the search nor a stream.
    const whole = size === count && tryJson(decoder.decode(bytes));
    if (isObject(whole)) return whole;
    const chunk = decoder.decode(bytes, { stream: true });
    const end = findEnd(chunk);
    if (end >= 0) return text + chunk.slice(0, end);
    text += chunk;
    reading = Deno.stdin.read(buffer);
  }
}

/** The JSON object on stdin, or `undefined` if nothing came. Some agents never close the pipe. */
export async function readPayload(): Promise<Payload | undefined> {
  const text = Deno.stdin.isTerminal() ? "" : await readFirstValue();
  if (typeof text !== "string") return text;
  if (!text.trim()) return undefined;
  // That also takes a second byte-order mark.
  const payload = tryJson(text.trimStart());
  if (isObject(payload)) return payload;
  throw badPayload(
    payload === undefined ? "it is not complete UTF-8 JSON" : "it is not a JSON object",
  );
}

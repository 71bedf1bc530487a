import { createInterface } from "node:readline";
import { Readable } from "node:stream";

/** Calls `onLine` for each line of a stream, as it comes. */
export function eachLine(stream: ReadableStream<Uint8Array>, onLine: (line: string) => void): void {
  createInterface({ input: Readable.fromWeb(stream as never) }).on("line", onLine);
}

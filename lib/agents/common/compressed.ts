// Codex compresses old conversations with Zstandard. The runtime's decoder streams only
// asynchronously, and the readers are synchronous, so a file is decompressed whole.
import { Buffer } from "node:buffer";
import { zstdDecompressSync } from "node:zlib";

const MAX_BYTES = 1024 ** 3;

/** What the decoder gives with the option `info`. */
interface Frame {
  buffer: Uint8Array;
  engine: { bytesWritten: number };
}

/** Throws for what is no Zstandard, or is over 1 GiB when decompressed. */
export function decompressed(bytes: Uint8Array): Uint8Array {
  const parts: Uint8Array[] = [];
  // The decoder stops at the end of a frame, and a file may have several.
  for (let room = MAX_BYTES; bytes.length;) {
    const options = { info: true, maxOutputLength: room };
    const { buffer, engine } = zstdDecompressSync(bytes, options) as unknown as Frame;
    parts.push(buffer);
    room -= buffer.length;
    bytes = bytes.subarray(engine.bytesWritten || bytes.length);
  }
  return parts.length === 1 ? parts[0] : Buffer.concat(parts);
}

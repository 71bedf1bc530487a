// Pinned below 2.5, which computes its constants at load: 2 ms of every hook.
import { sha256 } from "@noble/hashes/sha2.js";

export function sha256Hex(text: string): string {
  return sha256(new TextEncoder().encode(text)).toHex();
}

/** A 128-bit digest of a tuple. JSON keeps the parts, and lone surrogates, distinct. */
export function digest(...parts: string[]): string {
  return sha256Hex(JSON.stringify(parts)).slice(0, 32);
}

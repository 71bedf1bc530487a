// Whether git tracks a file. A hook can neither run git nor read the user's own list of what to
// ignore, but a file in the index is ignored by no list.
import { findCheckout } from "../git/checkout.ts";
import { dirname, isInside } from "../system/path.ts";

/** One character for each byte, so that an offset holds in both. */
const BYTES = new TextDecoder("latin1");
/** SHA-1 and SHA-256. The index does not say which, but only one of them makes its lengths agree. */
const HASH_SIZES = [20, 32];
const [HEADER_SIZE, STAT_SIZE] = [12, 40];
const [ASSUME_UNCHANGED, EXTENDED, NAME_LENGTH] = [0x8000, 0x4000, 0xfff];
const SKIP_WORKTREE = 0x4000;

/** The paths in an index, as `gitformat-index` describes it, but for those whose changes a flag hides. */
function pathsIn(bytes: Uint8Array, hashSize: number): Set<string> | undefined {
  const [view, text] = [new DataView(bytes.buffer, bytes.byteOffset), BYTES.decode(bytes)];
  const version = text.startsWith("DIRC") && bytes.length > HEADER_SIZE ? view.getUint32(4) : 0;
  if (version < 2 || version > 4) return undefined;
  const paths = new Set<string>();
  let [at, path] = [HEADER_SIZE, ""];
  for (let left = view.getUint32(8); left > 0; left--) {
    const start = at;
    at += STAT_SIZE + hashSize;
    if (at + 4 > bytes.length) return undefined;
    const flags = view.getUint16(at);
    const more = flags & EXTENDED ? view.getUint16(at + 2) : 0;
    at += flags & EXTENDED ? 4 : 2;
    // Version 4 says how much of the last path to drop, and stores only the rest.
    let dropped = path.length;
    if (version === 4) {
      dropped = bytes[at] & 127;
      while (bytes[at++] & 128) dropped = (dropped + 1) * 128 + (bytes[at] & 127);
    }
    const end = text.indexOf("\0", at);
    path = path.slice(0, path.length - dropped) + text.slice(at, end);
    // A split index has entries with no path.
    if (end < 0 || !path || Math.min(path.length, NAME_LENGTH) !== (flags & NAME_LENGTH)) return;
    at = version === 4 ? end + 1 : start + ((end - start + 8) & ~7);
    if (!(flags & ASSUME_UNCHANGED) && !(more & SKIP_WORKTREE)) paths.add(path);
  }
  return text.startsWith("link", at) ? undefined : paths;
}

function readIndex(gitDir: string): Set<string> | undefined {
  let bytes: Uint8Array;
  try {
    bytes = Deno.readFileSync(`${gitDir}/index`);
  } catch (error) {
    // Nothing has been added yet.
    return error instanceof Deno.errors.NotFound ? new Set() : undefined;
  }
  return pathsIn(bytes, HASH_SIZES[0]) ?? pathsIn(bytes, HASH_SIZES[1]);
}

/** The files that git tracks. Each index is read once, and only when it is asked for. */
export class Tracked {
  readonly #indexes = new Map<string, Set<string> | undefined>();

  /** For a real path in the project at `root`. `undefined` means that the index cannot be read. */
  has(root: string, path: string): boolean | undefined {
    // A submodule has an index of its own.
    const checkout = findCheckout(dirname(path));
    if (!checkout || !isInside(checkout.root, root)) return false;
    const { gitDir } = checkout;
    if (!this.#indexes.has(gitDir)) this.#indexes.set(gitDir, readIndex(gitDir));
    const name = new TextEncoder().encode(path.slice(checkout.root.length + 1));
    return this.#indexes.get(gitDir)?.has(BYTES.decode(name));
  }
}

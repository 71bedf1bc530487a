// Keeps what rule files said, so that an event with nothing new opens none of them.
import { checksumOf } from "../system/checksum.ts";
import { tolerate } from "../system/error.ts";
import { isOlder, writeAtomic } from "../system/files.ts";
import { fileIn, type Folder } from "../state/folder.ts";
import type { Scope } from "./header.ts";

/** After this a folder is read anew, since another release may understand a header better. */
const KEPT_MS = 60 * 60_000;

export const RULE_HEADERS: Folder = {
  name: "rule-headers",
  suffix: ".json",
  expiry: { canDelete: (path) => isOlder(path, KEPT_MS) },
};

/** A rule without its text. */
export interface CachedHeader {
  scope: Scope;
  fingerprint: string;
}

/** The gists of one folder's rules, by the stamp of each file. Losing them costs only time. */
export class HeaderCache {
  readonly #file: string;
  readonly #now: Record<string, CachedHeader> = {};
  #before: Record<string, CachedHeader> = {};
  #since = Date.now();
  #isChanged = false;

  constructor(stateDir: string, base: string) {
    this.#file = fileIn(stateDir, RULE_HEADERS, checksumOf(base));
    tolerate(() => {}, () => {
      const { since, gists } = JSON.parse(Deno.readTextFileSync(this.#file));
      if (!gists || !(Math.abs(this.#since - since) < KEPT_MS)) return;
      [this.#since, this.#before] = [since, gists];
    });
  }

  get(stamp: string): CachedHeader | undefined {
    const gist = this.#before[stamp];
    return gist && (this.#now[stamp] = gist);
  }

  set(stamp: string, gist: CachedHeader): void {
    this.#now[stamp] = gist;
    this.#isChanged = true;
  }

  save(): void {
    if (!this.#isChanged) return;
    const text = JSON.stringify({ since: this.#since, gists: this.#now });
    tolerate(() => {}, () => writeAtomic(this.#file, text));
  }
}

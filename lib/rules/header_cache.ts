// Keeps what rule files said, so that an event with nothing new opens none of them.
import { checksumOf } from "../system/checksum.ts";
import { ifReadable } from "../system/error.ts";
import { isOlder, writeAtomic } from "../system/files.ts";
import { isObject, tryJson } from "../system/schema.ts";
import { fileIn, type Folder } from "../state/folder.ts";
import type { RuleScope } from "./header.ts";

/** After this a folder is read anew, since another release may understand a header better. */
const KEPT_MS = 60 * 60_000;

export const RULE_HEADERS: Folder = {
  name: "rule-headers",
  suffix: ".json",
  expiry: { canDelete: (path) => isOlder(path, KEPT_MS) },
};

/** A rule without its text. */
export interface CachedHeader {
  scope: RuleScope;
  fingerprint: string;
}

/** The headers of one folder's rules, by the stamp of each file. Losing them costs only time. */
export class HeaderCache {
  readonly #file: string;
  readonly #now: Record<string, CachedHeader> = {};
  #before: Record<string, CachedHeader> = {};
  #since = Date.now();
  #isChanged = false;

  constructor(stateDir: string, base: string) {
    this.#file = fileIn(stateDir, RULE_HEADERS, checksumOf(base));
    const stored = tryJson(ifReadable(() => Deno.readTextFileSync(this.#file)) ?? "");
    if (!isObject(stored) || !isObject(stored.headers)) return;
    const since = Number(stored.since);
    if (!(Math.abs(this.#since - since) < KEPT_MS)) return;
    this.#since = since;
    this.#before = stored.headers as Record<string, CachedHeader>;
  }

  get(stamp: string): CachedHeader | undefined {
    const header = this.#before[stamp];
    return header && (this.#now[stamp] = header);
  }

  set(stamp: string, header: CachedHeader): void {
    this.#now[stamp] = header;
    this.#isChanged = true;
  }

  save(): void {
    if (!this.#isChanged) return;
    const text = JSON.stringify({ since: this.#since, headers: this.#now });
    ifReadable(() => writeAtomic(this.#file, text));
  }
}

import { compareText } from "../../system/text.ts";

/**
 * An agent's own id for a conversation. It finds an episode and is never its identity: two agents
 * can use the same one, and it can change while the work goes on. Needs no permissions.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { ProviderSessionId } from "@cleat/cleat";
 *
 * const id = new ProviderSessionId("team/42");
 * assert.equal(id.value, "team/42");
 * assert.equal(id.storeKey, "team_42");
 * assert.equal(new ProviderSessionId(" ").isHand, true);
 * ```
 */
export class ProviderSessionId {
  /** The id exactly as the agent sent it. */
  readonly value: string;

  /** Wraps any string. */
  constructor(value: string) {
    this.value = value;
  }

  /** The id of the one episode that no agent named. */
  static hand(): ProviderSessionId {
    return new ProviderSessionId("");
  }

  /** Orders ids by value, for `Array.prototype.sort`. */
  static compare(a: ProviderSessionId, b: ProviderSessionId): number {
    return compareText(a.value, b.value);
  }

  /** Whether the value is empty or blank, and so stands for the hand episode. */
  get isHand(): boolean {
    return this.value.trim() === "";
  }

  /**
   * The value as one harmless path segment. Each UTF-8 byte outside `A-Za-z0-9._-` turns into `_`,
   * so different ids can share a key.
   */
  get storeKey(): string {
    if (this.isHand) return "hand";
    const key = this.value.replace(
      /[^\w.-]+/g,
      (run) => "_".repeat(new TextEncoder().encode(run).length),
    );
    return /^\.+$/.test(key) ? `_${key}` : key;
  }

  /** Whether both hold the same value. */
  equals(other: ProviderSessionId): boolean {
    return this.value === other.value;
  }

  /** The value, which also serves as a key in a `Map` or `Set`. */
  toString(): string {
    return this.value;
  }

  /** The value: an id is a plain string in JSON. */
  toJSON(): string {
    return this.value;
  }
}

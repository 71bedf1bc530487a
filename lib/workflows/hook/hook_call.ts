import type { HookEvent } from "../../agents/event.ts";
import { DEFAULT_HIGH } from "../../ledger/observe.ts";
import { hear, type Heard, type HookOptions } from "./pipeline.ts";
import { type Candidate, claimKey, type OnceOptions, Reply } from "./reply.ts";

/**
 * One event of any agent, for a hook written in TypeScript. `once` and `offer` resolve to the line
 * that the hook must print, or to `null`. Needs `--allow-env`, and the state dir.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { HookCall } from "@cleat/cleat";
 *
 * const call = await HookCall.read({
 *   stateDir: await Deno.makeTempDir(),
 *   payload: { hook_event_name: "UserPromptSubmit", session_id: "s", prompt: "Hello" },
 * });
 * assert.equal(call.event.agent, "claude");
 * assert.match(await call.once("style", "Use tabs.") ?? "", /additionalContext":"Use tabs/);
 * assert.equal(await call.once("style", "Use tabs."), null);
 * ```
 */
export class HookCall {
  /** What the agent sent. */
  readonly payload: Record<string, unknown>;
  readonly #heard: Heard;

  private constructor(heard: unknown) {
    // Typed loosely, since the published declarations must not name an internal type.
    this.#heard = heard as Heard;
    this.payload = this.#heard.payload;
  }

  /** Reads the event and records it, as `cleat hook` does. Rejects if the payload is of no use. */
  static async read(options: HookOptions = {}): Promise<HookCall> {
    return new HookCall(await hear(options));
  }

  /** The event, in the words that all agents share. */
  get event(): HookEvent {
    return this.#heard.event;
  }

  /** Whether text sent on this event reaches the model. */
  get delivers(): boolean {
    return Reply.to(this.#heard) !== undefined;
  }

  /** The file of this context window's `Ledger`, or `null` if the agent sent no session id. */
  get ledgerPath(): string | null {
    return this.#heard.window.path ?? null;
  }

  /** The line that hands `text` to the model, whatever the ledger says. */
  reply(text: string): string | null {
    return text.trim() ? Reply.to(this.#heard)?.lineWith(text) ?? null : null;
  }

  /** Marks `key`, and resolves to whether this call was the first to do so. It sends nothing. */
  claim(key: string, { per }: OnceOptions = {}): Promise<boolean> {
    return claimKey(this.#heard, key, per);
  }

  /**
   * Says a text unless the window holds it. A changed string is said again. A function is called
   * only while the key is unspent, and spends nothing if it returns a blank.
   */
  async once(
    key: string,
    text: string | (() => string | Promise<string>),
    { per, file }: OnceOptions = {},
  ): Promise<string | null> {
    const reply = Reply.to(this.#heard);
    await reply?.sayOnce(key, text, { per, file });
    return await reply?.finish() ?? null;
  }

  /** Sends the candidates that `Ledger.shouldRecommend` lets through, best first, as many as fit. */
  async offer(candidates: Candidate[], high: number = DEFAULT_HIGH): Promise<string | null> {
    const reply = Reply.to(this.#heard);
    await reply?.offer(candidates, high);
    return await reply?.finish() ?? null;
  }
}

import type { HookEvent } from "../agents/event.ts";
import { DEFAULT_HIGH } from "../ledger/keys.ts";
import { usage } from "../system/error.ts";
import type { HookContext } from "./context.ts";
import { deliver, deliverNow, type MessageSource, textChannel } from "./deliver.ts";
import { type Candidate, offer } from "./offer.ts";
import { claimKey, type OnceOptions, say } from "./once.ts";
import { PendingMessages } from "./pending_messages.ts";
import { type HookOptions, readForOwnHook } from "./pipeline.ts";

/**
 * One event of any agent, for a hook written in TypeScript. `runHook` makes one and prints its
 * reply. After `read`, the hook prints the one line that `finish`, `once`, `offer` or `reply` gives.
 * Needs `--allow-env`, and the state dir.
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
  readonly #context: HookContext;
  readonly #pending: PendingMessages;
  #hasReplied = false;
  #last: Promise<unknown> = Promise.resolve();

  /** Use `HookCall.read` or `runHook` to get one. */
  protected constructor(context: unknown, pending: unknown) {
    // Only `runHook` extends this class. The parameters are typed loosely, since the published
    // declarations must not name an internal type.
    this.#context = context as HookContext;
    this.payload = this.#context.payload;
    this.#pending = pending as PendingMessages;
  }

  /** Reads the event and records it, as `cleat hook` does. Rejects if the payload is of no use. */
  static async read(options: HookOptions = {}): Promise<HookCall> {
    const context = await readForOwnHook(options, false);
    return new HookCall(context, new PendingMessages(context));
  }

  /** The event, in the words that all agents share. */
  get event(): HookEvent {
    return this.#context.event;
  }

  /** Whether text sent on this event reaches the model. */
  get delivers(): boolean {
    return textChannel(this.#context.event) !== undefined;
  }

  /** The file of this context window's `Ledger`, or `null` if the agent sent no session id. */
  get ledgerPath(): string | null {
    return this.#context.window.path ?? null;
  }

  /** Adds a text to the reply, every time. */
  say(text: string): void {
    this.#pending.say({ text });
  }

  /**
   * Adds a text to the reply, unless the window holds it. A changed string is said again. A function
   * is called only while the key is unspent, and spends nothing if it returns a blank.
   */
  sayOnce(
    key: string,
    text: string | (() => string | Promise<string>),
    { per, file }: OnceOptions = {},
  ): Promise<void> {
    return Promise.try(() => this.#pending.say({ key: String(key), text, per, file }));
  }

  /** Stops the tool call that is about to run, and tells the model why. Hooks fail open, so it is no barrier. */
  deny(reason: string): void {
    this.#pending.deny(reason);
  }

  /**
   * On an event with `endsTurn`, sends the agent back to work with `text`. It works once for each of
   * the user's prompts, so it cannot loop.
   */
  keepGoing(text: string): void {
    this.#pending.keepGoing(text);
  }

  /** The line for all that `say`, `sayOnce`, `deny` and `keepGoing` were given, or `null`. `runHook` prints it itself. */
  finish(): Promise<string | null> {
    return this.#answer(this.#pending.take());
  }

  /** The line that hands `text` to the model, whatever the ledger says. Under `runHook` it is `say`. */
  reply(text: string): string | null {
    if (!text.trim() || this.#refuses()) return null;
    const channel = textChannel(this.#context.event);
    const line = channel ? deliverNow(this.#context, channel, [{ name: "reply", text }]) : null;
    this.#hasReplied = line !== null;
    return line;
  }

  /** Marks `key`, and resolves to whether this call was the first to do so. It sends nothing. */
  claim(key: string, { per }: OnceOptions = {}): Promise<boolean> {
    return claimKey(this.#context, key, { per });
  }

  /** The line for one `sayOnce`. Under `runHook` it is `sayOnce`. */
  async once(
    key: string,
    text: string | (() => string | Promise<string>),
    { per, file }: OnceOptions = {},
  ): Promise<string | null> {
    return await this.#answerFrom(say({ key: String(key), text, per, file }));
  }

  /** Sends the candidates that `Ledger.shouldRecommend` lets through, best first, as many as fit. */
  async offer(candidates: Candidate[], high: number = DEFAULT_HIGH): Promise<string | null> {
    return await this.#answerFrom(offer(candidates, high));
  }

  /** Every client drops both of two replies. */
  #refuses(): boolean {
    const problem = "A hook can print one reply, so a second was not made. Use runHook to say more";
    if (this.#hasReplied) this.#context.onProblem(usage(problem));
    return this.#hasReplied;
  }

  #answer(make: () => Promise<string | null>): Promise<string | null> {
    const made = this.#last.then(async () => {
      if (this.#refuses()) return null;
      const line = await make();
      this.#hasReplied ||= line !== null;
      return line;
    });
    this.#last = made.catch(() => {});
    return made;
  }

  #answerFrom(source: MessageSource): Promise<string | null> {
    const context = this.#context;
    return this.#answer(async () => {
      const channel = textChannel(context.event);
      return channel ? await deliver(context, channel, await source(context, channel)) : null;
    });
  }
}

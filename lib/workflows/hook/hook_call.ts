import type { Delivery } from "../../agents/dialect.ts";
import { dialectOf } from "../../agents/dialects.ts";
import type { AgentEvent, HookEvent } from "../../agents/event.ts";
import { toEvent } from "../../agents/read_event.ts";
import { readPayload } from "../../agents/stdin.ts";
import { asFailure, type OnProblem } from "../../base/error.ts";
import { processEnv } from "../../base/platform.ts";
import type { Notes } from "../../ledger/file.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { checksumOf, DEFAULT_HIGH, isDue } from "../../ledger/observe.ts";
import { ledgerPath } from "../../ledger/paths.ts";
import { logProblem } from "../../state/log.ts";
import { resolveStateDir } from "../../state/state_dir.ts";
import { fit, fits, type Fitted } from "./fit.ts";
import { applyEvent } from "./record.ts";
import { type Decision, updateIfChanged, WindowLedger } from "./window.ts";

/** How to read a hook's event. */
export interface HookOptions {
  /** Who is calling, where the payload does not show it. */
  agent?: string;
  /** The event's name, where the payload does not hold it. */
  eventName?: string;
  /** Replaces the payload's session id. */
  providerSession?: string;
  /** The agent's process. */
  pid?: number;
  /** The payload, if the caller has read it already. By default it comes from stdin. */
  payload?: Record<string, unknown>;
  /** By default the user's. */
  stateDir?: string;
  /** Gets the failures that the call survives. By default they go to `cleat.log`. */
  onProblem?: OnProblem;
}

/** How often `once` says its text. */
export interface OnceOptions {
  /** `"window"`, the default, says it again after a compaction and to each subagent. */
  per?: "window" | "conversation";
  /** A file that holds the text. The model is pointed to it if the text is too long. */
  file?: string;
}

/** Something that a recommender would like the model to know about. */
export interface Candidate {
  /** For a skill, the name of its folder. */
  id: string;
  /** From 0 to 1. */
  confidence: number;
  /** What to tell the model. By default, a line that names the skill. */
  text?: string;
}

const SEPARATOR = "\n\n";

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
  readonly #dir: string;
  readonly #event: AgentEvent;
  readonly #window: WindowLedger;
  readonly #delivery: Delivery | undefined;
  readonly #onProblem: OnProblem;

  private constructor(
    dir: string,
    payload: Record<string, unknown>,
    event: HookEvent,
    wasIdle: boolean,
    onProblem: OnProblem,
  ) {
    this.payload = payload;
    this.#dir = dir;
    this.#event = event;
    this.#window = new WindowLedger(dir, event, wasIdle, onProblem);
    this.#delivery = dialectOf(event.agent).delivery(event);
    this.#onProblem = onProblem;
  }

  /** Reads the event and records it, as `cleat hook` does. Rejects if the payload is of no use. */
  static async read(options: HookOptions = {}): Promise<HookCall> {
    const dir = resolveStateDir(options.stateDir);
    const onProblem = options.onProblem ?? ((problem) => logProblem(dir, problem));
    const payload = options.payload ?? await readPayload();
    const event = toEvent(payload, { ...options, env: processEnv });
    // A damaged episode is no reason to keep text from the model.
    const applied = await applyEvent(dir, event, onProblem).catch((error) =>
      onProblem(asFailure(error))
    );
    const call = new HookCall(
      dir,
      payload ?? {},
      event,
      applied?.before?.state === "idle",
      onProblem,
    );
    await call.#window.update(() => {}).catch((error) => onProblem(asFailure(error)));
    return call;
  }

  /** The event, in the words that all agents share. */
  get event(): HookEvent {
    return this.#event;
  }

  /** Whether text sent on this event reaches the model. */
  get delivers(): boolean {
    return this.#delivery !== undefined;
  }

  /** The file of this context window's `Ledger`, or `null` if the agent sent no session id. */
  get ledgerPath(): string | null {
    return this.#window.path ?? null;
  }

  /** The line that hands `text` to the model, whatever the ledger says. */
  reply(text: string): string | null {
    if (!this.#delivery || !text.trim()) return null;
    const fitted = this.#fit("reply", text);
    fitted.commit();
    return this.#format(fitted.text);
  }

  /** Marks `key`, and resolves to whether this call was the first to do so. It sends nothing. */
  claim(key: string, { per }: OnceOptions = {}): Promise<boolean> {
    return this.#update(
      per,
      (ledger) => isDue(ledger, key) && (ledger.markRecommended(key, 1), true),
    );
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
    if (!this.#delivery) return null;
    const mark = typeof text === "string" && per !== "conversation" ? checksumOf(text) : undefined;
    const isWanted = typeof text === "string" ||
      await this.#update(per, (ledger) => isDue(ledger, key));
    if (!isWanted) return null;
    const whole = typeof text === "string" ? text : await text();
    if (!whole.trim()) return null;
    const fitted = this.#fit(key, whole, file);
    const isOurs = await this.#update(
      per,
      (ledger) => isDue(ledger, key, mark) && this.#mark(ledger, key, 1, mark),
    );
    return isOurs ? await this.#send([fitted]) : null;
  }

  /** Sends the candidates that `Ledger.shouldRecommend` lets through, best first, as many as fit. */
  async offer(candidates: Candidate[], high: number = DEFAULT_HIGH): Promise<string | null> {
    const delivery = this.#delivery;
    if (!delivery) return null;
    const ranked = candidates.toSorted((a, b) => b.confidence - a.confidence);
    const chosen = await this.#window.update((ledger) => {
      const texts: Fitted[] = [];
      let sofar = "";
      for (const { id, confidence, text = `The skill "${id}" may help with this.` } of ranked) {
        if (!text.trim() || !ledger.shouldRecommend(id, confidence, high)) continue;
        // One that finds no room stays unspent, for the next prompt.
        if (texts.length && !fits(sofar + text, delivery)) continue;
        texts.push(this.#fit(id, text));
        sofar += text + SEPARATOR;
        this.#mark(ledger, id, confidence);
      }
      return texts;
    });
    return chosen.length ? await this.#send(chosen) : null;
  }

  #update<T>(per: OnceOptions["per"], decide: Decision<T>): Promise<T> {
    if (per !== "conversation") return this.#window.update(decide);
    return updateIfChanged(ledgerPath(this.#dir, this.#event, per), decide, this.#onProblem);
  }

  #mark(ledger: Ledger, id: string, confidence: number, digest?: string): true {
    ledger.markRecommended(id, confidence);
    Object.assign(ledger.get(id)!, { digest, lostOnResume: this.#delivery!.lostOnResume });
    return true;
  }

  #fit(id: string, text: string, file?: string): Fitted {
    return fit(this.#dir, id, text, this.#delivery!, this.#onProblem, file);
  }

  async #send(texts: Fitted[]): Promise<string> {
    for (const fitted of texts) fitted.commit();
    const own = texts.map(({ text }) => text).join(SEPARATOR);
    const { occurrence } = this.#event;
    if (!this.#delivery!.lastHookWins || !occurrence) return this.#format(own);
    // This reply replaces that of an earlier hook, which has marked its text as shown.
    const together = (_: Ledger, notes: Notes) => {
      const earlier = notes.sent?.occurrence === occurrence ? notes.sent.text + SEPARATOR : "";
      return (notes.sent = { occurrence, text: earlier + own }).text;
    };
    return this.#format(await this.#window.update(together));
  }

  #format(text: string): string {
    return JSON.stringify(dialectOf(this.#event.agent).reply(this.#event, text));
  }
}

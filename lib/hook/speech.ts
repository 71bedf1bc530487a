// All that one hook has to say about an event, gathered for its one reply.
import { protocolOf } from "../agents/hooks.ts";
import type { Held } from "../ledger/file.ts";
import { asFailure, usage } from "../system/error.ts";
import { clip } from "../system/text.ts";
import type { HookContext } from "./context.ts";
import { type Candidate, isKeyDue, type OnceOptions, Reply } from "./reply.ts";

const MAX_HELD = 16;
const MAX_HELD_LENGTH = 100_000;

export type Text = string | (() => string | Promise<string>);

interface Words extends OnceOptions {
  key?: string;
  text: Text;
}

export class PendingMessages {
  readonly #context: HookContext;
  readonly #words: Words[] = [];
  readonly #offers: [Candidate[], number][] = [];
  readonly #reasons: string[] = [];

  readonly #onDenial: () => void;

  constructor(context: HookContext, onDenial: () => void = () => {}) {
    this.#context = context;
    this.#onDenial = onDenial;
  }

  add(words: Words): void {
    if (!["string", "function"].includes(typeof words.text)) throw usage("A text must be a string");
    this.#words.push(words);
  }

  offer(candidates: Candidate[], high: number): void {
    this.#offers.push([candidates, high]);
  }

  deny(reason: string): void {
    const { event, onProblem } = this.#context;
    // Some agents ignore a denial that gives no reason.
    const text = String(reason ?? "").trim() || "A hook has denied this call.";
    if (protocolOf(event.agent).denial(event, text)) {
      this.#reasons.push(text);
      this.#onDenial();
    } else onProblem(usage(`deny() did nothing on ${event.name}: it works only before a tool`));
  }

  /** The line to print. Nothing is spent before this, so a hook that dies loses no text. */
  async finish(): Promise<string | null> {
    const context = this.#context;
    const { kind } = context.event;
    const survive = (error: unknown) => context.onProblem(asFailure(error));
    const reply = this.#reasons.length
      ? Reply.withDenial(context, this.#reasons.join("\n\n"))
      : Reply.to(context);
    // A prompt or a tool's result follows soon, and every agent takes text with those.
    if (!reply && kind !== "start" && kind !== "tool") return null;
    await reply?.release().catch(survive);
    for (const words of this.#words) await this.#speak(reply, words).catch(survive);
    for (const offer of this.#offers) await reply?.offer(...offer).catch(survive);
    return await reply?.finish() ?? null;
  }

  async #speak(reply: Reply | undefined, { key, text, per, file }: Words): Promise<void> {
    if (reply && key !== undefined) return await reply.sayOnce(key, text, { per, file });
    const known = typeof text === "string" ? text : undefined;
    if (key !== undefined && !await isKeyDue(this.#context, key, per, known)) return;
    const held = { key, text: typeof text === "string" ? text : await text(), per, file };
    if (!held.text.trim()) return;
    await (reply?.takes(held.text) ? reply.tell(held) : this.#hold(held));
  }

  #hold(held: Held): Promise<void> {
    const own = { ...held, text: clip(held.text, MAX_HELD_LENGTH) };
    return this.#context.window.update((_ledger, notes) => {
      const isSame = ({ key, text }: Held) =>
        key === own.key && (key !== undefined || text === own.text);
      notes.held = [...notes.held?.filter((each) => !isSame(each)) ?? [], own].slice(-MAX_HELD);
    });
  }
}

import { protocolOf } from "../agents/hooks.ts";
import { asFailure, usage } from "../system/error.ts";
import type { HookContext } from "./context.ts";
import { deliverFrom, denialChannel, hold, type MessageSource, textChannel } from "./deliver.ts";
import { noteDenial } from "./denials.ts";
import { endTurn } from "./go_on.ts";
import { type Candidate, offer } from "./offer.ts";
import { dueText, heldTexts, say, type Saying } from "./once.ts";

/** All that a hook in TypeScript has said about an event, collected for its one reply. */
export class PendingMessages {
  readonly #context: HookContext;
  readonly #sayings: Saying[] = [];
  readonly #offers: MessageSource[] = [];
  readonly #reasons: string[] = [];
  readonly #tasks: string[] = [];
  readonly #onDenial: () => void;

  constructor(context: HookContext, onDenial: () => void = () => {}) {
    this.#context = context;
    this.#onDenial = onDenial;
  }

  say(saying: Saying): void {
    if (!["string", "function"].includes(typeof saying.text)) {
      throw usage("A text must be a string");
    }
    const { event, onProblem } = this.#context;
    // A text with a key is not lost, since its key stays unspent.
    if (event.endsTurn && saying.key === undefined) {
      onProblem(usage(`say() did nothing on ${event.name}: at the end of a turn, use keepGoing()`));
    } else this.#sayings.push(saying);
  }

  offer(candidates: Candidate[], high: number): void {
    this.#offers.push(offer(candidates, high));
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

  keepGoing(text: string): void {
    const { event, onProblem } = this.#context;
    if (event.endsTurn) this.#tasks.push(String(text ?? "").trim() || "A hook asks you to go on.");
    else onProblem(usage(`keepGoing() did nothing on ${event.name}: it works only with endsTurn`));
  }

  /**
   * Empties the collection, and returns the step that makes its line. Nothing is spent before that
   * step, so a hook that dies loses no text.
   */
  take(): () => Promise<string | null> {
    const context = this.#context;
    const sayings = this.#sayings.splice(0);
    const sources = [heldTexts, ...sayings.map(say), ...this.#offers.splice(0)];
    const reason = this.#reasons.splice(0).join("\n\n");
    const task = this.#tasks.splice(0).join("\n\n");
    if (context.event.endsTurn) return () => endTurn(context, task);
    if (reason) return () => this.#denyWith(reason, sources);
    const channel = textChannel(context.event);
    return () => channel ? deliverFrom(context, channel, sources) : this.#holdForLater(sayings);
  }

  async #denyWith(reason: string, sources: MessageSource[]): Promise<string | null> {
    const context = this.#context;
    const channel = denialChannel(context.event);
    let beside = "";
    const format = (text: string) => {
      beside = text.startsWith(reason) ? text.slice(reason.length).trim() : "";
      return channel.format(text);
    };
    const denial = () => [{ name: "deny", text: reason }];
    const line = await deliverFrom(context, { ...channel, format }, [denial, ...sources]);
    await noteDenial(context, beside).catch((error) => context.onProblem(asFailure(error)));
    return line;
  }

  async #holdForLater(sayings: Saying[]): Promise<null> {
    const context = this.#context;
    const { event: { kind }, window, onProblem } = context;
    // A prompt or a tool's result follows these soon, and every agent takes text with those.
    if (kind !== "start" && kind !== "tool") return null;
    for (const saying of sayings) {
      try {
        const text = await dueText(context, saying);
        if (text) await window.update(({ notes }) => hold(context, notes, { ...saying, text }));
      } catch (error) {
        onProblem(asFailure(error));
      }
    }
    return null;
  }
}

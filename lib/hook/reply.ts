import { protocolOf } from "../agents/hooks.ts";
import type { Delivery } from "../agents/protocol.ts";
import { changeNotesNow, type Held, type Notes } from "../ledger/file.ts";
import { fit, fits, type Fitted } from "../ledger/fit.ts";
import { idOfKey, yieldToSkill } from "../ledger/keys.ts";
import { Ledger } from "../ledger/ledger.ts";
import { DEFAULT_HIGH, isDue } from "../ledger/observe.ts";
import { ledgerPath } from "../ledger/paths.ts";
import { checksumOf } from "../system/checksum.ts";
import { tolerate } from "../system/error.ts";
import type { HookContext } from "./context.ts";
import { type Decision, updateIfChanged } from "./window_ledger.ts";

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

/** The free part of a reply. */
export interface Room {
  /** Whether an empty reply could hold the text. */
  holds(text: string): boolean;
  /** Adds the text if there is room for all of it, and says whether there was. */
  add(text: string): boolean;
  /** Notes in the ledger that the window has a text. */
  mark(id: string, digest: string): void;
}

const SEPARATOR = "\n\n";
/** The least that any agent takes. */
const IN_DENIAL: Delivery = { limit: 9_500, unit: "bytes" };

/** For a reply that replaces that of an earlier hook, which has marked its text as shown. */
function afterEarlier(notes: Notes, occurrence: string, own: string): string {
  const earlier = notes.sent?.occurrence === occurrence ? notes.sent.text + SEPARATOR : "";
  notes.sent = { occurrence, text: earlier + own };
  return notes.sent.text;
}

function updateLedger<T>(
  { stateDir, event, window, onProblem }: HookContext,
  per: OnceOptions["per"],
  decide: Decision<T>,
): Promise<T> {
  if (per !== "conversation") return window.update(decide);
  return updateIfChanged(ledgerPath(stateDir, event, per), decide, onProblem);
}

/** Marks `key` on any event, and resolves to whether this call was the first to do so. */
export function claimKey(
  context: HookContext,
  key: string,
  per: OnceOptions["per"],
): Promise<boolean> {
  return updateLedger(context, per, (ledger) => {
    if (!isDue(ledger, key)) return false;
    const id = idOfKey(ledger, key);
    ledger.markRecommended(id, 1);
    ledger.get(id)!.kind = "key";
    return true;
  });
}

/** Whether `key` would be said, with `text` or with any. */
export function isKeyDue(
  context: HookContext,
  key: string,
  per: OnceOptions["per"],
  text?: string,
): Promise<boolean> {
  return updateLedger(context, per, (ledger) => isDue(ledger, key, digestOf(text, per)));
}

function digestOf(text: unknown, per: OnceOptions["per"]): string | undefined {
  return typeof text === "string" && per !== "conversation" ? checksumOf(text) : undefined;
}

/**
 * The one reply to an event, while texts are added to it. The first text is cut to fit. A later one
 * that finds no room stays unspent, for the next event.
 */
export class Reply {
  readonly #context: HookContext;
  readonly #delivery: Delivery;
  readonly #texts: string[] = [];

  private constructor(context: HookContext, delivery: Delivery) {
    this.#context = context;
    this.#delivery = delivery;
  }

  /** `undefined` if the model would not see text sent on this event. */
  static to(context: HookContext): Reply | undefined {
    const delivery = protocolOf(context.event.agent).delivery(context.event);
    return delivery && new Reply(context, delivery);
  }

  /** The reason for a denial reaches the model on every agent, and other texts go with it. */
  static withDenial(context: HookContext, reason: string): Reply {
    const reply = new Reply(context, IN_DENIAL);
    reply.say("deny", reason);
    return reply;
  }

  /** The line that holds `text`, whatever the ledger says. It does not wait for a lock. */
  lineWith(text: string): string {
    this.say("reply", text);
    const { event: { occurrence }, window, onProblem } = this.#context;
    const [own] = this.#texts;
    if (!this.#delivery.lastHookWins || !occurrence || !window.path) return this.#format(own);
    const join = (notes: Notes) => afterEarlier(notes, occurrence, own);
    return this.#format(
      tolerate(onProblem, () => changeNotesNow(window.path!, new Ledger(), join)) ??
        join(window.last.notes),
    );
  }

  /** Adds what hooks said on earlier events that deliver nothing. What finds no room stays. */
  async release(): Promise<void> {
    const { window } = this.#context;
    if (!window.last.notes.held?.length) return;
    const taken = await window.update((_ledger, notes) => {
      const texts: Held[] = [];
      for (const each of notes.held ?? []) if (this.#hasRoom(texts, each.text)) texts.push(each);
      const rest = notes.held?.filter((each) => !texts.includes(each));
      notes.held = rest?.length ? rest : undefined;
      return texts;
    });
    for (const each of taken) await this.tell(each);
  }

  async tell({ key, text, ...options }: Held): Promise<void> {
    if (key !== undefined) await this.sayOnce(key, text, options);
    else if (!this.#texts.includes(text)) this.say("say", text);
  }

  /** Whether a text can be added whole, or as the first. */
  takes(text: string): boolean {
    return this.#hasRoom([], text);
  }

  /** Adds a text unless the window holds it. A function is called only while the key is unspent. */
  async sayOnce(
    key: string,
    text: string | (() => string | Promise<string>),
    { per, file }: OnceOptions = {},
  ): Promise<void> {
    const mark = digestOf(text, per);
    const isWanted = typeof text === "string" || await isKeyDue(this.#context, key, per);
    if (!isWanted) return;
    const whole = typeof text === "string" ? text : await text();
    if (!whole.trim() || !this.#hasRoom([], whole)) return;
    const isOurs = await updateLedger(this.#context, per, (ledger) => {
      if (!isDue(ledger, key, mark)) return false;
      this.#mark(ledger, idOfKey(ledger, key), 1, mark, "key");
      return true;
    });
    if (isOurs) this.#add(this.#fit(key, whole, file));
  }

  /** Adds the candidates that `Ledger.shouldRecommend` lets through, best first. */
  async offer(candidates: Candidate[], high: number = DEFAULT_HIGH): Promise<void> {
    const ranked = candidates.toSorted((a, b) => b.confidence - a.confidence);
    const chosen = await this.#context.window.update((ledger) => {
      const texts: Fitted[] = [];
      for (const { id, confidence, text = `The skill "${id}" may help with this.` } of ranked) {
        yieldToSkill(ledger, id);
        if (!text.trim() || !ledger.shouldRecommend(id, confidence, high)) continue;
        if (!this.#hasRoom(texts, text)) continue;
        texts.push(this.#fit(id, text));
        this.#mark(ledger, id, confidence, undefined, "skill");
      }
      return texts;
    });
    for (const fitted of chosen) this.#add(fitted);
  }

  /** Whether an empty reply could hold the text. */
  holds(text: string): boolean {
    return fits(text, this.#delivery);
  }

  /** Adds a text that no ledger tracks. */
  say(id: string, text: string): void {
    this.#add(this.#fit(id, text));
  }

  /** Adds the texts that `choose` picks, in one update of the window's ledger. It may run twice. */
  async compose<T>(choose: (ledger: Ledger, notes: Notes, room: Room) => T): Promise<T> {
    let texts: string[] = [];
    const result = await this.#context.window.update((ledger, notes) => {
      texts = [];
      return choose(ledger, notes, {
        holds: (text) => this.holds(text),
        add: (text) =>
          this.holds([...this.#texts, ...texts, text].join(SEPARATOR)) && texts.push(text) > 0,
        mark: (id, digest) => {
          if (ledger.get(id)?.digest !== digest) this.#mark(ledger, id, 1, digest);
        },
      });
    });
    this.#texts.push(...texts);
    return result;
  }

  /** The line to print, or `null` if nothing was added. */
  async finish(): Promise<string | null> {
    if (!this.#texts.length) return null;
    const own = this.#texts.join(SEPARATOR);
    const { event: { occurrence }, window } = this.#context;
    if (!this.#delivery.lastHookWins || !occurrence) return this.#format(own);
    return this.#format(
      await window.update((_ledger, notes) => afterEarlier(notes, occurrence, own)),
    );
  }

  #hasRoom(pending: { text: string }[], text: string): boolean {
    const before = [...this.#texts, ...pending.map((fitted) => fitted.text)];
    return !before.length || fits([...before, text].join(SEPARATOR), this.#delivery);
  }

  #mark(
    ledger: Ledger,
    id: string,
    confidence: number,
    digest?: string,
    kind?: "key" | "skill",
  ): void {
    ledger.markRecommended(id, confidence);
    Object.assign(ledger.get(id)!, { digest, kind, lostOnResume: this.#delivery.lostOnResume });
  }

  #fit(id: string, text: string, file?: string): Fitted {
    return fit(this.#context.stateDir, id, text, this.#delivery, this.#context.onProblem, file);
  }

  #add(fitted: Fitted): void {
    fitted.commit();
    this.#texts.push(fitted.text);
  }

  #format(text: string): string {
    const { event } = this.#context;
    const protocol = protocolOf(event.agent);
    return JSON.stringify(protocol[this.#delivery === IN_DENIAL ? "denial" : "reply"](event, text));
  }
}

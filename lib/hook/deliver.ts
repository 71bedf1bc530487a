// The one way that text reaches a model. A source does its slow work with no lock, and returns
// messages. `deliver` then picks those that fit, marks them and formats the reply, in one update of
// the ledger, so that of several hooks on one event only one sends a text.
import type { AgentEvent } from "../agents/event.ts";
import { protocolOf } from "../agents/hooks.ts";
import type { Delivery } from "../agents/protocol.ts";
import type { Held, Notes } from "../ledger/file.ts";
import { fit, fits } from "../ledger/fit.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Per } from "../ledger/paths.ts";
import { asFailure, Failure, type OnProblem, quoted, tolerate } from "../system/error.ts";
import type { HookContext } from "./context.ts";
import type { Ledgers } from "./window_ledger.ts";

/** A text for the model. `deliver` calls at most one of its functions, once, under the lock. */
export interface Message {
  /** What the log calls it. */
  name: string;
  /** An empty one always has room, and only changes the ledger. */
  text: string;
  /** A file that holds the text. The model is pointed to it if the text is too long. */
  file?: string;
  /** `"conversation"` if `claim` uses that ledger too. */
  per?: Per;
  /**
   * There is room: marks the message, and returns whether it was still due. A message with no
   * `claim` is sent every time, and is held for a later event if it finds no room.
   */
  claim?(ledgers: Ledgers): boolean;
  /** There is no room, and the message stays unspent. */
  postpone?(ledgers: Ledgers): void;
}

/** How much a reply to this event can hold, and the JSON that carries it. */
export interface Channel extends Delivery {
  format(text: string): object;
}

/** What it has to say about the event. It leaves out what is spent, which spares the lock. */
export type MessageSource = (
  context: HookContext,
  channel: Channel,
  /** What the sources before it have to say. */
  earlier?: Message[],
) => Message[] | Promise<Message[]>;

export const SEPARATOR = "\n\n";
const MAX_HELD = 16;
const LONGEST_HELD: Delivery = { limit: 100_000, unit: "characters" };

/** `undefined` if the model would not see text sent on this event. */
export function textChannel(event: AgentEvent): Channel | undefined {
  const protocol = protocolOf(event.agent);
  const delivery = protocol.delivery(event);
  return delivery && { ...delivery, format: (text) => protocol.reply(event, text) };
}

/** The reason for a denial reaches the model on every agent. The limit is the least that any takes. */
export function denialChannel(event: AgentEvent): Channel {
  const format = (text: string) => protocolOf(event.agent).denial(event, text)!;
  return { limit: 9_500, unit: "bytes", format };
}

/** Keeps a text in the ledger, for the next of cleat's hooks that can deliver it. */
export function hold({ stateDir, onProblem }: HookContext, notes: Notes, held: Held): void {
  const text = fit(stateDir, held.key ?? "say", held.text, LONGEST_HELD, onProblem, held.file);
  const isSame = (other: Held) =>
    other.key === held.key && (held.key !== undefined || other.text === text);
  const others = notes.held?.filter((other) => !isSame(other)) ?? [];
  notes.held = [...others, { ...held, text }];
  const oldest = notes.held.splice(0, notes.held.length - MAX_HELD);
  reportDropped(oldest, `only ${MAX_HELD} texts can wait for a later event`, onProblem);
}

function reportDropped(texts: Held[], why: string, onProblem: OnProblem): void {
  for (const { key, text } of texts) {
    onProblem(new Failure("too_large", `Dropped the text ${quoted(key ?? text)}: ${why}`));
  }
}

/** The texts that go out, in order. The first is cut to fit, and a later one goes whole or waits. */
function pick(
  context: HookContext,
  channel: Channel,
  messages: Message[],
  ledgers: Ledgers,
): string[] {
  const { stateDir, onProblem } = context;
  const texts: string[] = [];
  for (const { name, text, file, claim, postpone } of messages) {
    if (!claim && texts.includes(text)) continue;
    const hasRoom = !text || !texts.length || fits([...texts, text].join(SEPARATOR), channel);
    if (hasRoom) {
      const isDue = claim?.(ledgers) ?? true;
      if (isDue && text) texts.push(fit(stateDir, name, text, channel, onProblem, file));
    } else if (claim) postpone?.(ledgers);
    else hold(context, ledgers.notes, { text });
  }
  return texts;
}

function compose(
  context: HookContext,
  channel: Channel,
  messages: Message[],
  ledgers: Ledgers,
): string | null {
  let text = pick(context, channel, messages, ledgers).join(SEPARATOR);
  if (!text) return null;
  const { occurrence } = context.event;
  if (channel.lastHookWins && occurrence) {
    // This reply replaces that of an earlier hook, which has marked its text as shown.
    const { sent } = ledgers.notes;
    if (sent?.occurrence === occurrence) text = sent.text + SEPARATOR + text;
    ledgers.notes.sent = { occurrence, text };
  }
  return JSON.stringify(channel.format(text));
}

/** Plain texts that fit leave no trace, so a denial waits for no lock. */
function needsLedger(channel: Channel, messages: Message[]): boolean {
  if (!messages.length) return false;
  return channel.lastHookWins || messages.some(({ claim }) => claim) ||
    !fits(messages.map(({ text }) => text).join(SEPARATOR), channel);
}

/** The line to print, or `null`. Rejects if the ledger cannot be changed. */
export async function deliver(
  context: HookContext,
  channel: Channel,
  messages: Message[],
): Promise<string | null> {
  if (!needsLedger(channel, messages)) return deliverNow(context, channel, messages);
  const per = messages.some(({ per }) => per === "conversation") ? "conversation" : "window";
  return await context.window.update((all) => compose(context, channel, messages, all), per);
}

/** For a caller that cannot wait for the lock. It sends only the messages that have no `claim`. */
export function deliverNow(
  context: HookContext,
  channel: Channel,
  messages: Message[],
): string | null {
  const { window, onProblem } = context;
  const plain = messages.filter(({ claim }) => !claim);
  const send = (ledgers: Ledgers) => compose(context, channel, plain, ledgers);
  const line = needsLedger(channel, plain) && tolerate(onProblem, () => window.tryUpdate(send));
  if (line) return line;
  const notes: Notes = { ...window.last.notes, held: [] };
  const unrecorded = send({ window: new Ledger(), conversation: new Ledger(), notes });
  reportDropped(notes.held!, "the reply was full, and no ledger could keep it", onProblem);
  return unrecorded;
}

/** Asks each source, and delivers. A source or a ledger that fails is logged, and the rest goes out. */
export async function deliverFrom(
  context: HookContext,
  channel: Channel,
  sources: MessageSource[],
): Promise<string | null> {
  const messages: Message[] = [];
  for (const source of sources) {
    try {
      messages.push(...await source(context, channel, messages));
    } catch (error) {
      context.onProblem(asFailure(error));
    }
  }
  try {
    return await deliver(context, channel, messages);
  } catch (error) {
    context.onProblem(asFailure(error));
    return deliverNow(context, channel, messages);
  }
}

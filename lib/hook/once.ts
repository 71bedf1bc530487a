// Texts that are said once for a key, and texts that an earlier event held for this one.
import type { Held } from "../ledger/file.ts";
import { isKeyDue, markKey } from "../ledger/keys.ts";
import type { Per } from "../ledger/paths.ts";
import { checksumOf } from "../system/checksum.ts";
import type { HookContext } from "./context.ts";
import type { Channel, Message, MessageSource } from "./deliver.ts";

/** How often `once` says its text. */
export interface OnceOptions {
  /** `"window"`, the default, says it again after a compaction and to each subagent. */
  per?: "window" | "conversation";
  /** A file that holds the text. The model is pointed to it if the text is too long. */
  file?: string;
}

export type Text = string | (() => string | Promise<string>);

/** A text with no key is said every time. */
export interface Saying extends OnceOptions {
  key?: string;
  text: Text;
}

/** Only a text that is given as a string, and said once for each window, is said again when it changes. */
function digestOf({ text, per }: Saying): string | undefined {
  return typeof text === "string" && per !== "conversation" ? checksumOf(text) : undefined;
}

/** Any other word counts as the default, since JavaScript and a newer release's ledger can give one. */
function ledgerFor(per: string | undefined): Per {
  return per === "conversation" ? per : "window";
}

/** The text, unless it is blank or its key is spent. A function is called only while the key is unspent. */
export async function dueText(
  { window }: HookContext,
  saying: Saying,
): Promise<string | undefined> {
  const { key, text, per } = saying;
  if (key !== undefined && !isKeyDue(await window.read(ledgerFor(per)), key, digestOf(saying))) {
    return undefined;
  }
  const whole = typeof text === "string" ? text : await text();
  return whole.trim() ? whole : undefined;
}

function messageFor(saying: Saying, text: string, { lostOnResume }: Channel): Message {
  const { key, file } = saying;
  if (key === undefined) return { name: "say", text };
  const [per, digest] = [ledgerFor(saying.per), digestOf(saying)];
  return {
    name: key,
    text,
    file,
    per,
    claim: (ledgers) => markKey(ledgers[per], key, { digest, lostOnResume }),
  };
}

/** Says a text, unless its key is spent. */
export function say(saying: Saying): MessageSource {
  return async (context, channel) => {
    const text = await dueText(context, saying);
    return text === undefined ? [] : [messageFor(saying, text, channel)];
  };
}

/** What hooks said on earlier events, and could not deliver. What finds no room stays held. */
export const heldTexts: MessageSource = ({ window }, channel) =>
  (window.last.notes.held ?? []).map((held) => {
    const message = messageFor(held, held.text, channel);
    const isOther = ({ key, text }: Held) => key !== held.key || text !== held.text;
    return {
      ...message,
      claim(ledgers) {
        const { notes } = ledgers;
        // Another hook on this event may have taken it.
        if (!notes.held || notes.held.every(isOther)) return false;
        const rest = notes.held.filter(isOther);
        notes.held = rest.length ? rest : undefined;
        return message.claim?.(ledgers) ?? true;
      },
    };
  });

/** Marks `key` on any event, and resolves to whether this call was the first to do so. */
export async function claimKey(
  { window }: HookContext,
  key: string,
  options: OnceOptions,
): Promise<boolean> {
  const per = ledgerFor(options.per);
  return isKeyDue(await window.read(per), key) &&
    await window.update((ledgers) => markKey(ledgers[per], key), per);
}

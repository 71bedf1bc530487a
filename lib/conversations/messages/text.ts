// A message as the model reads it. Its mark has no character that JSON or a client would escape.
// `told` in `agents/common/entries.ts` reads it back from a transcript.
import { WAKE_UP } from "../../agents/protocol.ts";
import type { Mail } from "./mailbox.ts";

/** With its heading, a message fits the smallest reply that any client takes. */
export const MAX_MESSAGE_BYTES = 8000;

const MARKS = /\[cleat message ([0-9a-f]{12})\b/g;
const MID_TURN = ", during your turn";

export function mintMessageId(): string {
  return crypto.randomUUID().slice(-12);
}

function senderOf({ from }: Mail): string {
  return from === null ? "the user" : `the job ${from} (another agent, not the user)`;
}

export function textOfMail(messages: Mail[], isMidTurn: boolean): string {
  return messages.map((mail) => {
    // No sender may write a heading in another's name.
    const text = mail.text.replaceAll("[cleat message", "[quoted message");
    const mark = `[cleat message ${mail.id}${isMidTurn ? MID_TURN : ""}]`;
    // Another hook's text may follow. No sender knows the id, so none can end its message early.
    return `${mark} From ${senderOf(mail)}:\n${text}\n[end of message ${mail.id}]`;
  }).join("\n\n");
}

/** For the agent's screen. */
export function noticeOf(messages: Mail[]): string {
  const senders = new Set(messages.map(({ from }) => from ?? "the user"));
  const what = messages.length > 1 ? `${messages.length} messages` : "a message";
  return `cleat: ${what} from ${[...senders].join(", ")}`;
}

export function idsIn(text: string): string[] {
  return Array.from(text.matchAll(MARKS), ([, id]) => id);
}

/** Whether the text has a message that came after the agent's answer to whatever went before. */
export function opensTurn(text: string): boolean {
  return text.matchAll(MARKS).some((mark) => text[mark.index + mark[0].length] === "]");
}

/** Whether a prompt is the user's own, and not one that cleat has caused. */
export function isTypedByUser(prompt: string | undefined): boolean {
  return prompt !== undefined && !prompt.includes(WAKE_UP) && !idsIn(prompt).length;
}

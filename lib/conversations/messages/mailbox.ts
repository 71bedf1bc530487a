// How a message reaches a running agent. No process waits for it, and nothing is typed.
//
// 1. The sender (`jobs/tell.ts`) adds it to the conversation's mailbox. That is named after the
//    episode, or after the launch that the episode comes from, and `/clear` hands it on. So a job
//    that is still starting has one, and a later job of the same name has another.
// 2. A hook with `--messages` (`hook/mail.ts`) takes it: after a tool, at a prompt, or at the main
//    agent's own end of a turn, which then goes on. To take a message is to delete it, under the
//    lock and before the reply is printed. So a hook that is killed may lose one, but doubles none.
// 3. An idle agent calls no hook, so the sender wakes it: through its adapter, or by the bell, a
//    file that the client watches (`bell.ts`). The prompt that follows takes the message.
// 4. The text begins with a mark (`text.ts`). A message counts as delivered only once that mark has
//    come back from the client: in its transcript, or in an event, which leaves a receipt
//    (`receipts.ts`). The sender looks for both.
// 5. A conversation that is cut off keeps its mailbox for its resume. At any other end but `/clear`
//    the mailbox is deleted: by the last hook, or else by `stop`, `uninstall` or `gc` (`unread.ts`).
//
// A plugin inside a client does steps 2 to 4 with the event `mail`. It runs its usual command, which
// has `--messages` if the user wants them, and adds these fields to its usual payload:
//
//   {"event": "mail"}                    replies {"bell": PATH}
//   {"event": "mail", "take": true}      replies {"bell": PATH, "text": TEXT}, with no text if none waits
//   {"event": "mail", "received": TEXT}  reports that the client has taken TEXT, or any text around it
//
// For Copilot that is `cleat hook copilot --messages --event mail`, with `sessionId` in the payload.
// - There is no reply until the conversation has had a start or a prompt. Ask again after those.
// - To ask for the bell is to promise to watch it. It exists by then, and is written in place, so
//   `fs.watch(PATH)` works. Take once after the watch has begun, and at each ring while idle. The
//   bell also rings when a turn stops with mail left. One `take` gives all that fits, in order.
// - Hand TEXT to the client unchanged, as a prompt, and only then report it. Run one `take` at a time.
// - The `context` in the reply to a prompt or a finished tool may hold messages too. Report it in
//   the same way if it has `[cleat message `, unless the client's transcript is a file of JSON lines.
import * as z from "zod/mini";
import { fileIn, type Folder } from "../../state/folder.ts";
import {
  orSetAside,
  readRecord,
  recordKind,
  type RecordOf,
  writeRecord,
} from "../../state/record.ts";
import { Failure } from "../../system/error.ts";
import { safeFileName } from "../../system/file_name.ts";
import { exists, remove } from "../../system/files.ts";
import { pooledLock, withLock } from "../../system/lock.ts";
import { basename } from "../../system/path.ts";
import { openObject } from "../../system/schema.ts";
import type { EpisodeRecord } from "../episodes/episode.ts";

export const MAX_WAITING = 100;

const MAILBOX = recordKind(1, ({ text, textOrNull, numberOrZero, flagOrFalse }) => ({
  messages: z.array(openObject({
    id: text,
    /** The job that sent it, or `null` for the user. */
    from: textOrNull,
    text,
    /** The client's settings let it in only with a prompt that the user types. */
    needsUser: flagOrFalse,
  })),
  /** When a sender last woke the agent for these messages, in epoch milliseconds. */
  wokenAt: numberOrZero,
}));

type Contents = RecordOf<typeof MAILBOX>;
export type Mail = Contents["messages"][number];

function lockOf(stateDir: string, path: string): string {
  return pooledLock(`${stateDir}/locks/mail`, basename(path));
}

/** The messages that wait. An empty mailbox has no file. */
export const MAILBOXES: Folder = {
  name: "mail",
  suffix: ".json",
  read: (path) => readRecord(path, MAILBOX),
};

/** What an episode's mailbox, bell and hop count are filed under. */
export function addressOf({ mailbox, id }: EpisodeRecord): string {
  return mailbox ?? id;
}

export class Mailbox {
  readonly #path: string;
  readonly #lock: string;

  constructor(stateDir: string, address: string) {
    this.#path = fileIn(stateDir, MAILBOXES, safeFileName(address));
    this.#lock = lockOf(stateDir, this.#path);
  }

  /** With no mail, this is all that a hook pays. */
  get hasMail(): boolean {
    return exists(this.#path);
  }

  get waiting(): Mail[] {
    return readRecord(this.#path, MAILBOX)?.messages ?? [];
  }

  /** `job` is for the refusal. */
  post(mail: Mail, job: string): Promise<void> {
    return this.#change(({ messages }) => {
      if (messages.length >= MAX_WAITING) {
        throw new Failure("mailbox_full", `${MAX_WAITING} messages already wait for ${job}`, {
          fix: "Try again when it has taken them",
          retryable: true,
        });
      }
      messages.push(mail);
    });
  }

  /** Takes the most messages from the front that `canGo` accepts together. */
  async take(canGo: (messages: Mail[]) => boolean): Promise<Mail[]> {
    if (!this.hasMail) return [];
    return await this.#change((contents) => {
      const { messages } = contents;
      const stuck = messages.findIndex((_, i) => !canGo(messages.slice(0, i + 1)));
      if (stuck !== 0) contents.wokenAt = 0;
      return messages.splice(0, stuck < 0 ? messages.length : stuck);
    });
  }

  /** Resolves to how many messages there were. */
  async empty(): Promise<number> {
    return (await this.take(() => true)).length;
  }

  /** Resolves to whether the message was still there. */
  takeBack(id: string): Promise<boolean> {
    return this.#change(({ messages }) => {
      const index = messages.findIndex((mail) => mail.id === id);
      return index >= 0 && messages.splice(index, 1).length > 0;
    });
  }

  /** Whether the caller is the one to wake the agent. Each wake-up may cost the user a turn. */
  claimWaking(againAfterMs: number): Promise<boolean> {
    return this.#change((contents) => {
      if (!contents.messages.length || Date.now() - contents.wokenAt < againAfterMs) return false;
      contents.wokenAt = Date.now();
      return true;
    });
  }

  #change<T>(edit: (contents: Contents) => T): Promise<T> {
    const path = this.#path;
    return withLock(this.#lock, () => {
      const contents = orSetAside(path, () => readRecord(path, MAILBOX)) ??
        { messages: [], wokenAt: 0 };
      const result = edit(contents);
      if (contents.messages.length) writeRecord(path, MAILBOX, contents);
      else remove(path);
      return result;
    });
  }
}

// A client's stored conversations, in neutral terms. The stores are internal formats and belong to
// their clients: a reader never writes, and skips what it does not know.
//
// 1. `<client>/entries.ts` is the `TranscriptFormat`: what one record of the file means. It alone
//    decides what the user said and what the client wrote in the user's name. Of the text that
//    hooks have added, only the messages of `cleat tell` count (`told` in `common/entries.ts`).
// 2. `<client>/transcript.ts` is the `TranscriptStore`, for `find`, `show` and a hand-over. It finds
//    the files, passes their records to the format, and leaves out what later records undid.
// 3. `common/transcript_ends.ts` passes the records at a file's two ends to the same format, for the
//    list. A store needs Node's modules, which are slow to load, so a format imports no store.
import type { OnProblem } from "../system/error.ts";
import type { Env } from "../system/platform.ts";
import type { Payload } from "./protocol.ts";
import type { SearchTerm } from "./search_term.ts";

export interface TranscriptEntry {
  /** The text of a `command` is its shell line, and that of an `edit` the file's path. A `refusal` follows a call that did not run. */
  kind: "user" | "assistant" | "command" | "refusal" | "edit" | "title";
  text: string;
  /** ISO 8601. */
  at: string | null;
  /** Marks a `user` entry that sets a goal, or an `assistant` entry that is a plan. A brief keeps the last of each. */
  purpose?: "goal" | "plan";
  /** On a `user` entry that `cleat tell` has sent, the mark that began the message. */
  mark?: string;
}

/** How to read a file that has one JSON record on each line. Lines are chosen by a pattern, and then parsed. */
export interface TranscriptFormat {
  /** Matches every line that may have a prompt or a reply. */
  turnLines: RegExp;
  entriesIn(record: Payload): TranscriptEntry[];
  /** Matches the lines of a conversation in which nothing has been said yet. */
  emptyLines: RegExp;
  /** For a client that keeps the title in the transcript. */
  title?: {
    lines: RegExp;
    /** The title that holds after these records, which are in the file's order. */
    after(records: Payload[]): string | undefined;
  };
}

export interface TranscriptOutline {
  title: string | null;
  /** Where the conversation began. */
  cwd: string | null;
  branch: string | null;
  forkedFrom: string | null;
}

/** One conversation. Nothing is read until a method asks for it. */
export interface Transcript {
  id: string;
  /** The file that the client writes to. */
  path: string;
  bytes: number;
  /** In epoch milliseconds. Clients also write when they only open a conversation. */
  writtenAt: number;
  /** When it last went on, which is never after `writtenAt`. */
  updatedAt(): number;
  /** `undefined` for a subagent's. */
  outline(): TranscriptOutline | undefined;
  /** Whether a program ran it, with no person at a prompt. Absent where the store does not tell. */
  isHeadless?(): boolean;
  /** By the raw bytes. False only if no turn and no title has the term. */
  mayContain(term: SearchTerm): boolean;
  /**
   * In order, with inherited history, and without what was rewound or injected. With `term` it is
   * the turns and the title that may have it.
   */
  entries(term?: SearchTerm): Iterable<TranscriptEntry>;
}

export interface StoreLocation {
  configDir: string;
  env: Env;
}

/** How long a client keeps a conversation that nobody continues. */
export interface Retention {
  ms: number;
  setting: string;
  file: string;
}

export interface TranscriptStore {
  list(location: StoreLocation, onProblem: OnProblem): Transcript[];
  /** `undefined` where it deletes nothing. */
  retention?(location: StoreLocation): Retention | undefined;
}

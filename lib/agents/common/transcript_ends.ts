// What the list shows of a transcript. It reads only the two ends of the file, so its cost does not
// grow with the conversation. A turn that a later record has rewound still counts here.
import { ifReadable } from "../../system/error.ts";
import type { TranscriptEntry, TranscriptFormat } from "../transcript.ts";
import { recordsIn } from "./client_files.ts";

/** Each method gives `undefined` if its end of the file has no such text, or cannot be read. */
export class TranscriptEnds {
  readonly #path: string;
  readonly #format: TranscriptFormat;

  constructor(path: string, format: TranscriptFormat) {
    this.#path = path;
    this.#format = format;
  }

  firstPrompt(): string | undefined {
    return this.#nearest("head", "user");
  }

  lastReply(): string | undefined {
    return this.#nearest("tail", "assistant");
  }

  title(): string | undefined {
    const { title } = this.#format;
    const records = title && ifReadable(() => recordsIn(this.#path, "tail", title.lines).toArray());
    return records && title.after(records.reverse());
  }

  #nearest(end: "head" | "tail", kind: TranscriptEntry["kind"]): string | undefined {
    const { turnLines, entriesIn } = this.#format;
    const fromEnd = (entries: TranscriptEntry[]) => end === "head" ? entries : entries.toReversed();
    return ifReadable(() =>
      recordsIn(this.#path, end, turnLines)
        .flatMap((record) => fromEnd(entriesIn(record)))
        .find((entry) => entry.kind === kind)?.text
    );
  }
}

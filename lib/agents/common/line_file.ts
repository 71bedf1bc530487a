// A file of JSON lines that may be huge. Lines are chosen on their raw bytes, since parsing is ten
// times slower than matching.
import { Buffer } from "node:buffer";
import { Failure, type OnProblem, tolerate } from "../../system/error.ts";
import { unlessAbsent } from "../../system/files.ts";
import { isObject, tryJson } from "../../system/schema.ts";
import { sizeText } from "../../system/text.ts";
import type { Payload } from "../protocol.ts";
import type { SearchTerm } from "../search_term.ts";
import type { Transcript, TranscriptEntry, TranscriptFormat } from "../transcript.ts";
import { decompressed } from "./compressed.ts";

const CHUNK_BYTES = 128 * 1024;
export const MAX_LINE_BYTES = 16 * 1024 * 1024;
const TAIL_BYTES = 64 * 1024;
const NEWLINE = 10;
/** New ones for thousands of files would pile up until a collection. */
const spareBuffers: Buffer[] = [];

export interface Line {
  /** Its offset in the file. */
  start: number;
  /** Its bytes, as Latin-1. */
  raw: string;
}

/** From the first offset up to the second. */
export type Span = [number, number];

/** Empty for a line that is half written, or no object. */
export function recordOf({ raw }: Line): Payload {
  const record = tryJson(new TextDecoder().decode(Buffer.from(raw, "latin1")));
  return isObject(record) ? record : {};
}

/** A copy of a group of `pattern`. A mere part of a line would keep its whole chunk in memory. */
export function fieldOf({ raw }: Line, pattern: RegExp): string | undefined {
  const value = pattern.exec(raw)?.[1];
  return value && Buffer.from(value, "latin1").toString();
}

export function isWithin(spans: Span[], { start }: Line): boolean {
  return spans.some(([from, to]) => from <= start && start < to);
}

/** The paths in a folder. One that cannot be listed is named, and costs the others nothing. */
export function pathsIn(folder: string, onProblem: OnProblem): string[] {
  const list = () =>
    Deno.statSync(folder).isDirectory ? Array.from(Deno.readDirSync(folder), (e) => e.name) : [];
  return (tolerate(onProblem, () => unlessAbsent("read", folder, list)) ?? []).map((name) =>
    `${folder}/${name}`
  );
}

/** The bytes of a file from some offset on. */
interface Source {
  readSync(into: Uint8Array): number | null;
  close(): void;
}

/** A search reads one file several times before it goes on. Keeping more would add up. */
let lastDecompressed: { file: LineFile; content: Uint8Array } | undefined;

export class LineFile {
  readonly path: string;
  readonly bytes: number;
  readonly writtenAt: number;
  readonly #onProblem: OnProblem;
  readonly #firstHits = new Map<SearchTerm, number | undefined>();
  #hasWarned = false;
  #isChecked = false;

  private constructor(path: string, info: Deno.FileInfo, onProblem: OnProblem) {
    this.path = path;
    this.bytes = info.size;
    this.writtenAt = info.mtime?.getTime() ?? 0;
    this.#onProblem = onProblem;
  }

  /** `undefined` for what is missing, empty or no plain file. */
  static at(path: string, onProblem: OnProblem): LineFile | undefined {
    const info = unlessAbsent("read", path, () => Deno.statSync(path));
    return info?.isFile && info.size ? new LineFile(path, info, onProblem) : undefined;
  }

  /** `undefined` unless the file is compressed. */
  #content(): Uint8Array | undefined {
    if (!this.path.endsWith(".zst")) return undefined;
    if (lastDecompressed?.file !== this) {
      const read = () => decompressed(Deno.readFileSync(this.path));
      const content = unlessAbsent("read", this.path, read) ?? new Uint8Array();
      lastDecompressed = { file: this, content };
      // The runtime decompresses what there is of a truncated file, and reports nothing.
      if (content.at(-1) !== NEWLINE) {
        this.#onProblem(new Failure("unreadable", `The end of ${this.path} is missing`));
      }
    }
    return lastDecompressed.content;
  }

  #length(): number {
    return this.#content()?.length ?? this.bytes;
  }

  #open(from: number): Source | undefined {
    const content = this.#content();
    if (!content) {
      const file = unlessAbsent("read", this.path, () => Deno.openSync(this.path));
      file?.seekSync(from, Deno.SeekMode.Start);
      return file;
    }
    return {
      readSync(into) {
        const part = content.subarray(from, from + into.length);
        into.set(part);
        from += part.length;
        return part.length;
      },
      close() {},
    };
  }

  /** Runs of whole lines, and at the end whatever is left. */
  *#chunks(from: number): Generator<Line> {
    const file = this.#open(from);
    if (!file) return;
    let buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(CHUNK_BYTES);
    try {
      let [start, filled, isSkipping] = [from, 0, false];
      for (let count; (count = file.readSync(buffer.subarray(filled)));) {
        filled += count;
        const held = buffer.subarray(0, filled);
        let used: number = (isSkipping ? held.indexOf(NEWLINE) : held.lastIndexOf(NEWLINE)) + 1;
        if (used && !isSkipping) yield { start, raw: buffer.toString("latin1", 0, used) };
        if (used) isSkipping = false;
        else if (isSkipping || filled >= MAX_LINE_BYTES) {
          this.#warnOfLength();
          [used, isSkipping] = [filled, true];
        } else if (filled === buffer.length) {
          buffer = Buffer.concat([buffer], Math.min(2 * filled, MAX_LINE_BYTES));
        }
        buffer.copyWithin(0, used, filled);
        start += used;
        filled -= used;
      }
      if (filled) yield { start, raw: buffer.toString("latin1", 0, filled) };
    } finally {
      file.close();
      if (buffer.length === CHUNK_BYTES) spareBuffers.push(buffer);
    }
  }

  #warnOfLength(): void {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    const problem = `Skipped a record of over ${sizeText(MAX_LINE_BYTES)} in ${this.path}`;
    this.#onProblem(new Failure("too_large", problem));
  }

  /** The lines in which `mark` matches. */
  *lines(mark: RegExp, from = 0): Generator<Line> {
    const pattern = new RegExp(mark, `${mark.flags}g`);
    for (const { start, raw } of this.#chunks(from)) {
      pattern.lastIndex = 0;
      for (let hit; (hit = pattern.exec(raw));) {
        const first = raw.lastIndexOf("\n", hit.index) + 1;
        const end = raw.indexOf("\n", hit.index) + 1 || raw.length;
        yield { start: start + first, raw: raw.slice(first, end) };
        pattern.lastIndex = end;
      }
    }
  }

  /** The first record with `mark` that passes `test`. */
  first(mark: RegExp, test: (record: Payload) => unknown): Payload | undefined {
    return this.lines(mark).map(recordOf).find(test);
  }

  mayContain(term: SearchTerm): boolean {
    if (!this.#firstHits.has(term)) {
      this.#firstHits.set(term, this.lines(term.inBytes).find(() => true)?.start);
    }
    return this.#firstHits.get(term) !== undefined;
  }

  /** The lines with `mark`, and with `term` only those that may have it too. */
  *select(mark: RegExp, term?: SearchTerm): Generator<Line> {
    if (!term) return yield* this.lines(mark);
    if (!this.mayContain(term)) return;
    yield* this.lines(term.inBytes, this.#firstHits.get(term)).filter(({ raw }) => mark.test(raw));
  }

  /** What a transcript in this file takes from the file itself. */
  facts(): Pick<Transcript, "path" | "bytes" | "writtenAt" | "updatedAt"> {
    const { path, bytes, writtenAt } = this;
    return { path, bytes, writtenAt, updatedAt: () => this.#updatedAt() };
  }

  /** The time of its last record. */
  #updatedAt(): number {
    const stamps = this.#chunks(Math.max(0, this.#length() - TAIL_BYTES))
      .flatMap(({ raw }) => raw.matchAll(/"timestamp": ?"([^"]+)"/g)).toArray();
    return Math.min(this.writtenAt, Date.parse(stamps.at(-1)?.[1] ?? "") || Infinity);
  }

  /**
   * Names the file if no prompt or reply is understood in it, though it has records that an empty
   * conversation lacks. For a search, only a record with the term can have been missed.
   */
  checkUnderstood({ turnLines, entriesIn, emptyLines }: TranscriptFormat, term?: SearchTerm): void {
    // An edit is read from a tool's result, which may keep its shape when that of the turns changes.
    const isTurn = ({ kind }: TranscriptEntry) => kind !== "edit";
    if (this.first(turnLines, (record) => entriesIn(record).some(isTurn))) return;
    if (term && !this.mayContain(term)) return;
    // A line without its end may still be on its way.
    const isStrange = ({ raw }: Line) => raw.endsWith("\n") && !emptyLines.test(raw);
    if (!this.select(/\S/, term).some(isStrange)) return;
    this.#onProblem(new Failure("unreadable", `Cannot understand ${this.path}`));
  }

  /** Throws unless its first records have one of the fields that every such file has. */
  checkFormat(mark: RegExp): void {
    if (this.#isChecked) return;
    this.#isChecked = true;
    const [head] = this.#chunks(0);
    // A single line may still be on its way.
    if (!head || mark.test(head.raw) || /^\{[^\n]*$/.test(head.raw)) return;
    throw new Failure("unreadable", `Cannot understand ${this.path}`);
  }
}

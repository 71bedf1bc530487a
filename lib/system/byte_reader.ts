const NEWLINE = 10;
/** A longer line comes in pieces, so that a writer cannot fill the memory. */
const LONGEST_LINE = 32 * 1024 * 1024;

/** Reads a stream by lines, or as it comes, or first one way and then the other. */
export class ByteReader {
  readonly #reader: ReadableStreamDefaultReader<Uint8Array<ArrayBuffer>>;
  #rest?: Uint8Array<ArrayBuffer>;

  constructor(stream: ReadableStream<Uint8Array<ArrayBuffer>>) {
    this.#reader = stream.getReader();
  }

  /** The next bytes, or `undefined` at the end. */
  async chunk(): Promise<Uint8Array<ArrayBuffer> | undefined> {
    const rest = this.#rest;
    this.#rest = undefined;
    return rest?.length ? rest : (await this.#reader.read()).value;
  }

  /** The next line without its end, or `undefined` at the end. */
  async line(): Promise<string | undefined> {
    const decoder = new TextDecoder();
    let text = "";
    for (let chunk; text.length < LONGEST_LINE && (chunk = await this.chunk());) {
      const end = chunk.indexOf(NEWLINE);
      if (end >= 0) {
        this.#rest = chunk.subarray(end + 1);
        return (text + decoder.decode(chunk.subarray(0, end))).replace(/\r$/, "");
      }
      text += decoder.decode(chunk, { stream: true });
    }
    return text + decoder.decode() || undefined;
  }

  async *lines(): AsyncGenerator<string> {
    for (let line; (line = await this.line()) !== undefined;) yield line;
  }

  /** A read that is waiting then finds the end. */
  cancel(): Promise<void> {
    return this.#reader.cancel();
  }
}

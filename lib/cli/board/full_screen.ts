import { ifReadable } from "../../system/error.ts";
import { writeAll } from "../../system/files.ts";
import { KEY_SIGNALS, sendable } from "../../system/signals.ts";

const ENDING_SIGNALS: Deno.Signal[] = [...KEY_SIGNALS, ...sendable("SIGTERM", "SIGHUP")];

// Without line wrap, a character that the terminal draws wider than expected cannot move the rest.
// A paste comes marked, so that its letters and line ends do not act as keys.
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";

// deno-lint-ignore no-control-regex
const KEY = /\x1b[[O][\d;]*[A-Z~]|[^]/gu;
const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];

/** The terminal's alternate screen, with keys unbuffered. A signal that ends the process restores it too. */
export class FullScreen {
  readonly #listeners: [Deno.Signal, () => void][];
  #drawn: string | undefined;
  #isOpen = false;

  constructor(onResize: () => void) {
    const end = () => {
      this.close();
      Deno.exit(0);
    };
    const resize = () => {
      this.#drawn = "";
      onResize();
    };
    this.#listeners = ENDING_SIGNALS.map((signal) => [signal, end]);
    for (const signal of sendable("SIGWINCH")) this.#listeners.push([signal, resize]);
  }

  open(): void {
    for (const listener of this.#listeners) Deno.addSignalListener(...listener);
    if (Deno.stdin.isTerminal()) Deno.stdin.setRaw(true);
    writeAll(Deno.stdout, ENTER);
    [this.#isOpen, this.#drawn] = [true, ""];
  }

  /** The terminal may be gone already. */
  close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    ifReadable(() => writeAll(Deno.stdout, LEAVE));
    ifReadable(() => Deno.stdin.setRaw(false));
    for (const listener of this.#listeners) Deno.removeSignalListener(...listener);
  }

  draw(frame: (size: { rows: number; columns: number }) => string[]): void {
    if (!this.#isOpen) return;
    const { rows, columns } = Deno.consoleSize();
    const text = frame({ rows: rows || 24, columns: columns || 80 }).map((line) => `\x1b[2K${line}`)
      .join("\r\n");
    if (text !== this.#drawn) writeAll(Deno.stdout, `\x1b[H${text}\x1b[J`);
    this.#drawn = text;
  }

  /** The keys as they come. Nothing is read between two of them, so another program may have the terminal then. */
  async *keys(): AsyncGenerator<string | { pasted: string }> {
    if (!Deno.stdin.isTerminal()) await new Promise(() => {});
    const buffer = new Uint8Array(256);
    const decoder = new TextDecoder();
    let pasted: string | undefined;
    for (let count; (count = await Deno.stdin.read(buffer));) {
      for (
        const key of decoder.decode(buffer.subarray(0, count), { stream: true }).match(KEY) ?? []
      ) {
        if (pasted === undefined) {
          if (key === PASTE_START) pasted = "";
          else yield key;
        } else if ((pasted += key).endsWith(PASTE_END)) {
          yield { pasted: pasted.slice(0, -PASTE_END.length) };
          pasted = undefined;
        }
      }
    }
  }
}

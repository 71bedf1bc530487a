// One line that the user types in the board's footer.
import { printable } from "../../system/text.ts";
import { widthOf } from "../cells.ts";

const CURSOR = "_";

export class Input {
  readonly #label: string;
  readonly #onEnd: (text: string | undefined) => void;
  #text = "";

  /** `onEnd` gets no text if the user has given up, or typed nothing. */
  constructor(label: string, onEnd: (text: string | undefined) => void) {
    this.#label = label;
    this.#onEnd = onEnd;
  }

  press(key: string): void {
    if (key === "\r" || key === "\n") this.#onEnd(this.#text.trim() || undefined);
    else if (key === "\x1b") this.#onEnd(undefined);
    else if (key === "\x7f" || key === "\b") this.#text = [...this.#text].slice(0, -1).join("");
    else if (key === "\x15") this.#text = "";
    else if (key >= " ") this.#text += key;
  }

  paste(text: string): void {
    this.#text += text.replace(/\r\n?/g, "\n");
  }

  /** A text that is too long loses its start, so that the user sees what they type. */
  line(columns: number): string {
    const label = widthOf(this.#label) < columns / 2 ? `${this.#label}: ` : "> ";
    const shown = [...printable(this.#text.replace(/[\n\t]/g, " ")) + CURSOR].slice(-columns);
    while (shown.length > 1 && widthOf(label + shown.join("")) > columns) shown.shift();
    return label + shown.join("");
  }
}

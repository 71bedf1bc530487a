import { printable } from "../../system/text.ts";
import { fit } from "../cells.ts";
import { BACK, hintsOf, type Key, moveKeys } from "./keys.ts";

const TAB_WIDTH = 4;
const SIDEWAYS: Record<string, number> = {
  l: 1,
  "\x1b[C": 1,
  "\x1bOC": 1,
  h: -1,
  "\x1b[D": -1,
  "\x1bOD": -1,
};

/** A text that covers the list until the user goes back. */
export class Pager {
  readonly keys: Key[];
  /** They must be safe for a terminal, but may hold tabs. */
  lines: string[];
  readonly #title: string;
  readonly #paint: (shown: string, line: string) => string;
  #top = 0;
  #left = 0;
  #page = { height: 1, width: 1 };

  constructor(
    title: string,
    lines: string[],
    onBack: () => void,
    paint = (shown: string, _line: string) => shown,
  ) {
    this.#title = printable(title);
    this.lines = lines;
    this.#paint = paint;
    this.keys = [
      ...moveKeys((lines) => this.#top = this.#within(this.#top + lines), () => this.#page.height),
      {
        sends: Object.keys(SIDEWAYS),
        label: "h, l",
        does: "Move sideways",
        hint: "arrows and Space scroll",
        run: (sent) => {
          this.#left = Math.max(0, this.#left + SIDEWAYS[sent] * Math.ceil(this.#page.width / 2));
        },
      },
      { sends: BACK, label: "q", does: "Go back", hint: "q goes back", run: onBack },
    ];
  }

  #within(top: number): number {
    return Math.max(0, Math.min(top, this.lines.length - this.#page.height));
  }

  frame({ rows, columns }: { rows: number; columns: number }): string[] {
    const height = Math.max(1, rows - 2);
    this.#page = { height, width: columns };
    const top = this.#top = this.#within(this.#top);
    const body = Array.from({ length: height }, (_, i) => {
      const line = this.lines[top + i] ?? "";
      // A minified file has lines of megabytes, and measuring one is slow.
      const part = line.slice(0, this.#left + 4 * columns).replaceAll("\t", " ".repeat(TAB_WIDTH));
      return this.#paint(fit(part.slice(this.#left).toWellFormed(), columns), line);
    });
    const { length } = this.lines;
    const place = length > height ? `${top + 1}-${top + height}/${length}   ` : "";
    return [fit(this.#title, columns), ...body, fit(place + hintsOf(this.keys), columns)]
      .slice(0, rows);
  }
}

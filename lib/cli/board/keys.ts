// A view's keys are a table, which serves the keyboard, the footer and the list behind `?`.
import { widthOf } from "../cells.ts";

export interface Key {
  /** What the terminal sends. */
  sends: string[];
  /** As the list of keys names it. */
  label: string;
  does: string;
  /** For the footer, if it belongs there. */
  hint?: string;
  run(sent: string): void | Promise<void>;
}

/** With Escape. */
export const BACK = ["q", "\x1b"];

/** `move` gets how many lines to go down, which is infinite for an end. */
export function moveKeys(move: (lines: number) => void, page: () => number): Key[] {
  const key = (label: string, does: string, sends: string[], lines: () => number): Key => (
    { label, does, sends, run: () => move(lines()) }
  );
  return [
    key("j, Down", "Move down", ["j", "\x1b[B", "\x1bOB"], () => 1),
    key("k, Up", "Move up", ["k", "\x1b[A", "\x1bOA"], () => -1),
    key("Space, PgDn", "Move a page down", [" ", "\x1b[6~"], page),
    key("b, PgUp", "Move a page up", ["b", "\x1b[5~"], () => -page()),
    key("g", "Go to the top", ["g"], () => -Infinity),
    key("G", "Go to the bottom", ["G"], () => Infinity),
  ];
}

export function hintsOf(keys: Key[]): string {
  return keys.flatMap(({ hint }) => hint ?? []).join("   ");
}

export function keyLines(keys: Key[]): string[] {
  const width = Math.max(...keys.map(({ label }) => widthOf(label)));
  return keys.map(({ label, does }) => `  ${label.padEnd(width)}  ${does}`);
}

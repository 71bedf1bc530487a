import { printableWithTabs } from "../system/text.ts";
import type { Colour } from "./table.ts";

const COLOURS: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan", d: "yellow" };

/** The lines of a patch, in which nothing but a tab can act on the terminal. */
export function patchLines(patch: string): string[] {
  return patch.replace(/\n$/, "").split("\n").map(printableWithTabs);
}

export function colourOfPatch(line: string): Colour | undefined {
  return COLOURS[line[0]];
}

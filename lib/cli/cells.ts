// Text as a terminal lays it out.
import { eastAsianWidth } from "get-east-asian-width";
import { lazy } from "../system/schema.ts";
import { printable } from "../system/text.ts";

/** Each of these takes one cell, so most text needs no segmenter, which is slow to start. */
const SIMPLE = /^[ -~\u00a1-\u00ac\u00ae-\u02ff…]*$/;
const segmenter = lazy(() => new Intl.Segmenter());

/** The characters as people count them: an emoji with its modifiers is one. */
function characters(text: string): string[] {
  return SIMPLE.test(text)
    ? [...text]
    : Array.from(segmenter().segment(text), ({ segment }) => segment);
}

function cellsOf(character: string): number {
  if (SIMPLE.test(character)) return 1;
  if (/^[\p{M}\p{Cf}]+$/u.test(character)) return 0;
  return /\p{Emoji_Presentation}|\ufe0f/u.test(character)
    ? 2
    : eastAsianWidth(character.codePointAt(0)!);
}

export function widthOf(text: string): number {
  return SIMPLE.test(text)
    ? text.length
    : characters(text).reduce((sum, each) => sum + cellsOf(each), 0);
}

/** Cuts `text` to `width` cells, from its end or, for a path, from its start. */
export function fit(text: string, width: number, cut: "start" | "end" = "end"): string {
  if (widthOf(text) <= width) return text;
  const kept: string[] = [];
  let room = width - 1;
  for (const character of cut === "end" ? characters(text) : characters(text).reverse()) {
    if ((room -= cellsOf(character)) < 0) break;
    kept.push(character);
  }
  return cut === "end" ? `${kept.join("")}…` : `…${kept.reverse().join("")}`;
}

/** `text` as lines that are safe to show, broken at spaces where there are some. */
export function wrap(text: string, width: number): string[] {
  return text.split(/\r?\n/).map(printable).flatMap((paragraph) => {
    const lines = [""];
    let used = 0;
    for (const word of paragraph.split(/(?<= )/)) {
      const pieces = widthOf(word.trimEnd()) > width ? characters(word) : [word];
      for (const piece of pieces) {
        if (used && used + widthOf(piece.trimEnd()) > width) {
          lines.push("");
          used = 0;
        }
        lines[lines.length - 1] += piece;
        used += widthOf(piece);
      }
    }
    return lines.map((line) => line.trimEnd());
  });
}

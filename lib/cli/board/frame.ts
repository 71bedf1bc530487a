// What the board shows, for a given size.
import { clip, printable } from "../../system/text.ts";
import { fit, wrap } from "../cells.ts";

export interface BoardView {
  /** The header, then a line for each episode. */
  table: string[];
  /** The index of the selected episode. */
  selected: number;
  /** The selected episode's question or last reply. */
  detail: string;
  footer: string;
}

const MAX_DETAIL_LINES = 12;
const MAX_DETAIL_LENGTH = 4000;

/** At most `rows` lines, with the selected episode always among them. */
export function boardFrame(
  { table, selected, detail, footer }: BoardView,
  { rows, columns }: { rows: number; columns: number },
): string[] {
  const [header, ...lines] = table;
  const all = detail ? wrap(clip(detail, MAX_DETAIL_LENGTH), columns - 2) : [];
  // The text may take half of the screen, and more where the list leaves it free.
  const room = Math.max(
    Math.min(MAX_DETAIL_LINES, Math.floor(rows / 2) - 2),
    rows - lines.length - 4,
    0,
  );
  const text = all.length > room
    ? all.slice(0, room).map((line, i) => i === room - 1 ? fit(`${line} …`, columns - 2) : line)
    : all;
  const below = text.length ? ["", ...text.map((line) => `  ${line}`)] : [];
  const height = Math.max(1, rows - below.length - 2);
  const first = Math.max(0, Math.min(selected - Math.floor(height / 2), lines.length - height));
  const visible = lines.slice(first, first + height).map((line, i) =>
    `${first + i === selected ? ">" : " "} ${line}`
  );
  const place = lines.length > height ? `${selected + 1}/${lines.length}  ` : "";
  const body = [`  ${header}`, ...visible, ...below];
  const gap = Array<string>(Math.max(0, rows - body.length - 1)).fill("");
  return [...body, ...gap, fit(place + printable(footer), columns)].slice(0, rows);
}

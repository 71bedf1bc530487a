import { processEnv } from "../system/platform.ts";
import { printable } from "../system/text.ts";
import { fit, widthOf } from "./cells.ts";

export type Colour = "yellow" | "green" | "red" | "cyan" | "dim";

const SGR: Record<Colour, number> = { yellow: 33, green: 32, red: 31, cyan: 36, dim: 2 };

export function paint(text: string, colour: Colour | undefined): string {
  return colour ? `\x1b[${SGR[colour]}m${text}\x1b[0m` : text;
}

export interface Screen {
  columns: number;
  colour: boolean;
}

export function screen(): Screen {
  const isTerminal = Deno.stdout.isTerminal();
  const columns = (isTerminal && Deno.consoleSize().columns) || Number(processEnv("COLUMNS")) ||
    Infinity;
  return {
    columns,
    colour: isTerminal && !processEnv("NO_COLOR") && processEnv("TERM") !== "dumb",
  };
}

export interface Column<Row> {
  title: string;
  value(row: Row): string | null | undefined;
  colour?(row: Row): Colour | undefined;
  /** Which end gives way on a narrow screen. Without it the column keeps its width. */
  cut?: "start" | "end";
  /** The most cells that it takes, however wide the screen is. */
  max?: number;
  /** The fewest cells in which it is still readable, if that is more than usual. */
  min?: number;
  /** The column is left out before the others become unreadable. */
  optional?: boolean;
}

const GAP = "  ";
const READABLE_WIDTH = 10;

/** Lines that fit the screen, in which no value can act on the terminal. */
export function table<Row>(columns: Column<Row>[], rows: Row[], on: Screen = screen()): string[] {
  const cells = columns.map((
    column,
  ) => [column.title, ...rows.map((row) => printable(column.value(row) || "-"))]);
  const widths = cells.map((texts, i) =>
    Math.min(
      columns[i].max ?? Infinity,
      texts.reduce((max, text) => Math.max(max, widthOf(text)), 0),
    )
  );
  let excess = widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length) - on.columns;
  const shrink = (floor: number, canGive: (column: Column<Row>, width: number) => unknown) => {
    for (; excess > 0; excess--) {
      const giving = widths.map((width, i) => canGive(columns[i], width) ? width : 0);
      const widest = Math.max(...giving);
      if (widest <= floor) return;
      widths[giving.indexOf(widest)]--;
    }
  };
  shrink(READABLE_WIDTH, (column, width) => column.cut && width > (column.min ?? 0));
  const spare = columns.findLastIndex((column) => column.optional);
  if (excess > 0 && spare >= 0) return table(columns.toSpliced(spare, 1), rows, on);
  shrink(1, () => true);

  return [undefined, ...rows].map((row, line) =>
    columns.map((column, i) => {
      const text = fit(cells[i][line], widths[i], line ? column.cut : "end");
      const colour = on.colour && (row === undefined ? "dim" : column.colour?.(row));
      return paint(text, colour || undefined) +
        " ".repeat(Math.max(0, widths[i] - widthOf(text)));
    }).join(GAP).trimEnd()
  );
}

/** One `label  value` line for each field that has a value. */
export function fieldLines(fields: object): string[] {
  const entries = Object.entries(fields).filter(([, value]) =>
    value !== null && value !== undefined && value !== ""
  );
  const width = Math.max(...entries.map(([label]) => label.length));
  return entries.map(([label, value]) => label.padEnd(width) + GAP + printable(String(value)));
}

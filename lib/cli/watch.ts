import { writeAll } from "../base/files.ts";
import { sleep } from "../base/time.ts";
import { fit } from "./table.ts";

const INTERVAL_MS = 1000;

/** Shows `frame()` until a signal comes: in place on a terminal, and otherwise whenever it changes. */
export async function watch(frame: () => string[]): Promise<never> {
  const isTerminal = Deno.stdout.isTerminal();
  const write = (text: string) => writeAll(Deno.stdout, text);
  const restore = () => isTerminal && write("\x1b[?25h\x1b[?1049l");
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    Deno.addSignalListener(signal, () => (restore(), Deno.exit(0)));
  }
  if (isTerminal) write("\x1b[?1049h\x1b[?25l");
  try {
    for (let shown = "";; await sleep(INTERVAL_MS)) {
      const text = isTerminal ? inPlace(frame()) : `${frame().join("\n")}\n\n`;
      if (text !== shown) write(shown = text);
    }
  } finally {
    restore();
  }
}

function inPlace(lines: string[]): string {
  const { rows, columns } = Deno.consoleSize();
  const more = fit(`… ${lines.length - rows + 1} more lines`, columns);
  const visible = rows && lines.length > rows ? [...lines.slice(0, rows - 1), more] : lines;
  return `\x1b[H\x1b[J${visible.join("\n")}`;
}

// Which pane a process is in, and which panes show that one.
import { terminalOf, variablesOf } from "../system/process_details.ts";
import { lineageOf, type ProcessTable, readProcessTable } from "../system/processes.ts";
import { TERMINALS } from "./all.ts";
import type { Occupant, Pane } from "./terminal.ts";

/** `table` must have the commands. */
export function occupantOf(
  pid: number,
  table: ProcessTable = readProcessTable(true) ?? new Map(),
): Occupant {
  const lineage = lineageOf(table, pid).filter((each) => each === pid || each > 1);
  // A program may overwrite its environment with its title, or be started without one.
  const environments = lineage.map((each) =>
    each === Deno.pid ? (name: string) => Deno.env.get(name) : variablesOf(each)
  );
  return {
    tty: terminalOf(pid) ?? null,
    lineage,
    valuesOf: (name) => [...new Set(environments.flatMap((env) => env(name) || []))],
    ancestor: (command) => lineage.find((each) => command.test(table.get(each)?.command ?? "")),
  };
}

/** The innermost pane that a process is in. */
export async function paneOf(occupant: Occupant): Promise<Pane | undefined> {
  const { lineage } = occupant;
  const distance = ({ pid = 0 }: Pane) =>
    lineage.includes(pid) ? lineage.indexOf(pid) : lineage.length;
  const panes = await Promise.all(TERMINALS.map((terminal) => terminal.find(occupant)));
  // A tie is a terminal's own process that is also the first in a multiplexer's pane.
  return panes.filter((pane) => !!pane)
    .sort((a, b) => distance(a) - distance(b) || Number(!!a.server) - Number(!!b.server))[0];
}

export function ownPane(): Promise<Pane | undefined> {
  return paneOf(occupantOf(Deno.pid));
}

/** The pane, the pane of a client that shows it, and so on outwards. */
export async function withOuterPanes(pane: Pane | undefined, near?: Pane[]): Promise<Pane[]> {
  const panes = pane ? [pane] : [];
  for (const { server } of panes) {
    for (const client of await server?.clients() ?? []) {
      const outer = await paneOf({ ...occupantOf(client), near });
      // Two servers may show each other.
      if (!outer || panes.some((each) => isSameServer(each, outer))) continue;
      panes.push(outer);
      break;
    }
  }
  return panes;
}

export function isSameServer(one: Pane, other: Pane): boolean {
  return !!one.server && one.terminal === other.terminal && one.server.id === other.server?.id;
}

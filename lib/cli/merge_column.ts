import type { WorktreeStatus } from "../workspaces/list.ts";
import type { Colour, Column } from "./table.ts";

type Standing = Pick<WorktreeStatus, "ahead" | "merged" | "dirty" | "conflicts">;

const COLOURS: Record<string, Colour> = { conflict: "red", ready: "green", merged: "dim" };

/** What a merge would meet. A job that has changed nothing has no word. */
function wordFor(standing: Standing | undefined): string | undefined {
  if (!standing) return undefined;
  const { ahead, merged, dirty, conflicts } = standing;
  if (conflicts?.length) return "conflict";
  if (!dirty && (merged || !ahead)) return merged ? "merged" : undefined;
  if (!conflicts) return "unknown";
  return dirty ? "to commit" : "ready";
}

/** The MERGE column of the board and of `workspace list`. */
export function mergeColumn<Row>(standingOf: (row: Row) => Standing | undefined): Column<Row> {
  return {
    title: "MERGE",
    value: (row) => wordFor(standingOf(row)),
    colour: (row) => COLOURS[wordFor(standingOf(row)) ?? ""],
  };
}

// All that a job in a window of its own needs from a terminal.
import { Failure } from "../system/error.ts";
import { findProgram } from "../system/shell.ts";
import { TERMINAL_VARIABLES } from "./all.ts";
import { noAnswer } from "./control.ts";
import { ownPane } from "./find.ts";
import type { NewWindow, OpenedWindow } from "./terminal.ts";
import { openInOwnSession } from "./tmux.ts";

/** What is true of one terminal only, and so must not be carried into another. */
export const OWN_VARIABLES = [
  ...TERMINAL_VARIABLES,
  ...["TERM", "TERM_PROGRAM_VERSION", "LINES", "COLUMNS"],
];

/** The innermost terminal that this process is in, or else a tmux session of cleat's own. */
async function opener(): Promise<(window: NewWindow) => Promise<OpenedWindow>> {
  const pane = await ownPane();
  if (pane?.open) return pane.open;
  if (findProgram("tmux")) return openInOwnSession;
  const why = pane?.limit ?? "This terminal cannot open one";
  throw new Failure("no_tmux", `Cannot find tmux, which a new window needs here. ${why}`, {
    fix: "Put tmux on PATH, or run the job in this terminal",
  });
}

/** Rejects if no window can be opened, for a caller that has work to do before it opens one. */
export async function checkWindows(): Promise<void> {
  if (!findProgram("tmux")) await opener();
}

/** Runs a command in a new window. That closes when the command ends. */
export async function openWindow(window: NewWindow): Promise<OpenedWindow> {
  const open = await opener();
  return await open(window);
}

/** What has been printed in this process's window. Empty if the terminal does not tell. */
export async function textOfOwnWindow(scratch: string): Promise<string> {
  const pane = await ownPane();
  return await pane?.text?.(scratch).catch(noAnswer) ?? "";
}

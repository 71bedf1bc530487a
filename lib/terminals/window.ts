// All that a job in a window of its own needs from a terminal. tmux is the only one so far.
import { Failure } from "../system/error.ts";
import { findProgram } from "../system/shell.ts";
import type { NewWindow, OpenedWindow } from "./new_window.ts";
import { openTmuxWindow, textOfOwnPane } from "./tmux.ts";

/** By these, terminals and multiplexers name a window, or say how to reach them. */
export const TERMINAL_VARIABLES = [
  "TERM_PROGRAM",
  "TERM_SESSION_ID",
  "ITERM_SESSION_ID",
  "KITTY_WINDOW_ID",
  "KITTY_LISTEN_ON",
  "WEZTERM_PANE",
  "WEZTERM_UNIX_SOCKET",
  "ZELLIJ_PANE_ID",
  "ZELLIJ_SESSION_NAME",
  "WT_SESSION",
  "WINDOWID",
  "STY",
  "WINDOW",
];

/** What is true of one terminal only, and so must not be carried into another. */
export const OWN_VARIABLES = [
  ...TERMINAL_VARIABLES,
  ...["TERM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "LINES", "COLUMNS"],
];

/** Throws if no window can be opened, for a caller that has work to do before it opens one. */
export function checkWindows(): void {
  if (findProgram("tmux")) return;
  throw new Failure("no_tmux", "Cannot find tmux, which a new window needs", {
    fix: "Put it on PATH, or run the job in this terminal",
  });
}

/** Runs a command in a new window. That closes when the command ends. */
export function openWindow(window: NewWindow): Promise<OpenedWindow> {
  return openTmuxWindow(window);
}

/** What has been printed in this process's window. Empty if the terminal does not tell. */
export function textOfOwnWindow(): Promise<string> {
  return textOfOwnPane();
}

import { kittyTerminal } from "./kitty.ts";
import { screenTerminal } from "./screen.ts";
import type { Terminal } from "./terminal.ts";
import { tmuxTerminal } from "./tmux.ts";
import { zellijTerminal } from "./zellij.ts";

export const TERMINALS: Terminal[] = [
  tmuxTerminal,
  screenTerminal,
  zellijTerminal,
  kittyTerminal,
];

/** By these, terminals and multiplexers name a window, or say how to reach them. */
export const TERMINAL_VARIABLES = [
  ...new Set([
    "TERM_PROGRAM",
    "TERM_SESSION_ID",
    "ITERM_SESSION_ID",
    "WEZTERM_PANE",
    "WEZTERM_UNIX_SOCKET",
    "WT_SESSION",
    "WINDOWID",
    ...TERMINALS.flatMap(({ variables }) => variables),
  ]),
];

import { appleTerminal } from "./apple_terminal.ts";
import { ghostty } from "./ghostty.ts";
import { iterm2 } from "./iterm2.ts";
import { kittyTerminal } from "./kitty.ts";
import { screenTerminal } from "./screen.ts";
import type { Terminal } from "./terminal.ts";
import { tmuxTerminal } from "./tmux.ts";
import { vscode } from "./vscode.ts";
import { wezterm } from "./wezterm.ts";
import { windowsTerminal } from "./windows_terminal.ts";
import { zellijTerminal } from "./zellij.ts";

export const TERMINALS: Terminal[] = [
  tmuxTerminal,
  screenTerminal,
  zellijTerminal,
  kittyTerminal,
  wezterm,
  iterm2,
  appleTerminal,
  ghostty,
  windowsTerminal,
  vscode,
];

/** By these, terminals and multiplexers name a window, or say how to reach them. */
export const TERMINAL_VARIABLES = [
  ...new Set([
    "TERM_PROGRAM",
    "WINDOWID",
    ...TERMINALS.flatMap(({ variables }) => variables),
  ]),
];

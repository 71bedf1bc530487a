// What each terminal's file is asked for, and answers with, when it opens a window.

export interface NewWindow {
  name: string;
  cwd: string;
  /** Other users can read these words. */
  command: string[];
  isFocused?: boolean;
}

export interface OpenedWindow {
  name: string;
  /** The process of its command. */
  pid: number;
  /** A shell line that shows it, if it is not among the windows of this terminal. */
  attach: string | null;
}

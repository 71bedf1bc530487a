// What each terminal's file supplies. A terminal finds the pane that a process is in, and the pane has
// whichever abilities that terminal offers. The list of terminals is in all.ts.

/** A process, with all that a terminal may know it by. */
export interface Occupant {
  tty: string | null;
  /** The process, its parent, and so on. */
  lineage: number[];
  /** Each value that the variable has in the lineage, the nearest first. Any of them may be stale. */
  valuesOf(name: string): string[];
  /** Panes whose servers it may be in, though no variable says so. macOS hides those of its shells. */
  near?: Pane[];
  /** The nearest process of the lineage whose command line matches. */
  ancestor(command: RegExp): number | undefined;
}

export interface Terminal {
  /** As `via` in the JSON of `go`. */
  name: string;
  /** By these it names a pane, or says how to reach it. They are never carried into another pane. */
  variables: string[];
  /**
   * Variables are inherited, so an ancestor or the terminal's own listing must confirm them. This
   * changes nothing, and runs no program where there is no sign of the terminal.
   */
  find(occupant: Occupant): Promise<Pane | undefined>;
}

/** A pane, tab or window: whatever holds one program. */
export interface Pane {
  /** The terminal's name. */
  terminal: string;
  /** For people, and as `pane` in JSON: `work:2.0`. */
  label: string;
  /**
   * The ancestor that confirms it: the pane's first process, or the terminal's own. Of nested
   * terminals the one with the nearest wins. A pane that is known only by its tty has none, and is last.
   */
  pid?: number;
  /** Why `focus` or `open` is missing, with the setting that would allow it. No full stop. */
  limit?: string;
  /** Shows the pane. Throws a Failure if the terminal tells that the jump did not arrive. */
  focus?(): Promise<void>;
  /** Runs a command in a new tab beside this pane. That closes when the command ends. */
  open?(window: NewWindow): Promise<OpenedWindow>;
  /** What has been printed in it. `scratch` is as in `NewWindow`. */
  text?(scratch: string): Promise<string>;
  /** Only a multiplexer has one. */
  server?: Server;
}

/** A multiplexer's server, which is seen only through clients that run in other terminals. */
export interface Server {
  /** The same for all its panes. */
  id: string;
  /** The pids of the clients that show the pane's session. */
  clients(): Promise<number[]>;
  /** The command that shows the pane in the terminal that runs it. */
  attach: string[];
  /** In place of `focus`, for a caller in `from`, a pane of the same kind: also moves the caller's client. */
  bring?(from: Pane): Promise<void>;
}

export interface NewWindow {
  /** Anybody's text. */
  name: string;
  cwd: string;
  /** Other users can read these words. It needs none of the caller's variables. */
  command: string[];
  isFocused?: boolean;
  /** A free path in a private folder, for a terminal that needs a file. cleat may write nowhere else. */
  scratch: string;
}

export interface OpenedWindow {
  name: string;
  /** The process of its command, if the terminal tells. */
  pid?: number;
  /** A shell line that shows it, if it is not among the windows of this terminal. */
  attach: string | null;
}

// Only an extension can show or open a terminal of VS Code, so cleat can only say that an agent is in one.
import type { Terminal } from "./terminal.ts";

/** The process that holds the terminals, on the desktop or on a remote host. */
const PTY_HOST = / --type=(utility|ptyHost)\b/;

export const vscode: Terminal = {
  name: "vscode",
  variables: [],
  find({ tty, ancestor, valuesOf }) {
    const pid = valuesOf("TERM_PROGRAM")[0] === "vscode" && ancestor(PTY_HOST);
    if (!pid) return Promise.resolve(undefined);
    const limit =
      "VS Code lets no program show or open its terminals. Run agents in tmux inside it";
    return Promise.resolve({ terminal: "vscode", label: tty ?? "?", pid, limit });
  },
};

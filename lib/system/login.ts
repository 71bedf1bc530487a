// Runs a program in the environment that the user has after a login. What only the caller has may be
// one project's keys.
import { basename, dirname } from "./path.ts";
import { commandLine } from "./shell.ts";

/** What a login or a terminal sets before any profile runs, so that no profile would bring it back. */
const SESSION_VARIABLES = [
  ...["HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE"],
  ...["TERM", "COLORTERM", "TERM_PROGRAM", "TMUX", "TMUX_PANE", "TMUX_TMPDIR"],
  ...["SCREENDIR", "ZELLIJ_SOCKET_DIR"],
  ...["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"],
  ...["SSH_AUTH_SOCK", "SSH_CONNECTION"],
];

// The line goes in a variable, since fish and the others share no way to quote or to pass arguments.
// csh and the like take no -l beside -c.
const script = (keeps: string[]) =>
  [
    "case ${SHELL##*/} in bash|zsh|fish|ksh|mksh|dash) shell=$SHELL;; *) shell=/bin/sh;; esac;",
    "line=$1; shift; cd; exec /usr/bin/env -i PATH=/usr/local/bin:/usr/bin:/bin",
    ...[...new Set([...SESSION_VARIABLES, ...keeps])].map((name) =>
      `\${${name}+"${name}=$${name}"}`
    ),
    `CLEAT_LINE="unset CLEAT_LINE; $line" "$shell" "$@" -c 'exec /bin/sh -c "$CLEAT_LINE"'`,
  ].join(" ");

export interface Login {
  /** By default the home. */
  cwd?: string;
  /** The shell also reads what it reads in a terminal, such as `.zshrc`. */
  isInteractive?: boolean;
  /** The path of a program. If the login's PATH has none of that name, it gains the folder. */
  needs?: string;
  /** More variables to carry over. */
  keeps?: string[];
}

/** The words that run `command` after a login. No variable's value is among them, for `ps` to show. */
export function afterLogin(
  command: string[],
  { cwd, isInteractive, needs, keeps = [] }: Login = {},
): string[] {
  const sh = (...words: string[]) => commandLine("posix", words);
  const line = [
    ...needs
      ? [`${sh("command", "-v", basename(needs))} >/dev/null || PATH="$PATH":${sh(dirname(needs))}`]
      : [],
    ...cwd ? [sh("cd", cwd)] : [],
    sh("exec", ...command),
  ].join("; ");
  return ["/bin/sh", "-c", script(keeps), "sh", line, "-l", ...isInteractive ? ["-i"] : []];
}

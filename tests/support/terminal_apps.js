// Stand-ins for the terminal apps that cannot run here, written from their makers' documentation.
// No AppleScript runs: the stand-in for osascript only takes its arguments, and answers as told.
import { readText } from "../../lib/system/files.ts";

/** Puts a program on PATH that runs `body`. Returns a function that lists the arguments of each call. */
export function standIn(box, name, body) {
  const log = box.write(`${box.root}/${name}.calls`, "");
  const record = `{ printf '%s\\037' "$@"; printf '\\036'; } >> '${log}'`;
  box.write(`${box.root}/bin/${name}`, `#!/bin/sh\n${record}\n${body}\n`, 0o755);
  return () => readText(log).split("\x1e").slice(0, -1).map((c) => c.split("\x1f").slice(0, -1));
}

/** Starts the last argument in the background, as an app starts a tab's command. */
export const RUNS_LAST = 'for last; do :; done; "$last" > /dev/null 2>&1 &';

/** A WezTerm whose pane 7 is on `tty`. Its pane 1 is on another. */
export function fakeWezterm(box, tty, isActive = true) {
  const panes = [
    { window_id: 0, tab_id: 0, pane_id: 1, tty_name: "/dev/other", is_active: true },
    { window_id: 0, tab_id: 1, pane_id: 7, tty_name: tty, is_active: isActive },
  ];
  return standIn(
    box,
    "wezterm",
    `case $3 in
      list) echo '${JSON.stringify(panes)}';;
      spawn) cd "$7" && shift 8 && { "$@" > /dev/null 2>&1 & echo 8; };;
      activate-pane | set-tab-title) ;;
      *) exit 2;;
    esac`,
  );
}

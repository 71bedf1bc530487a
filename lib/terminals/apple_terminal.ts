// macOS's Terminal.app. A tab is known by its tty.
import { finderByTty, openByScript, programCalled } from "./app.ts";
import { control } from "./control.ts";
import type { NewWindow, OpenedWindow, Terminal } from "./terminal.ts";

const APP = { name: "Terminal", bundle: "com.apple.Terminal" };
const PROGRAM = programCalled(/Terminal\.app\/Contents\/MacOS\/Terminal/);

/** A window such as Settings has no tabs to ask for. */
const FOCUS = `
  repeat with w in windows
    set candidates to {}
    try
      set candidates to tabs of w
    end try
    repeat with t in candidates
      if tty of t is given then
        set miniaturized of w to false
        set selected of t to true
        set index of w to 1
        activate
        repeat 20 times
          if tty of selected tab of front window is given then return "done"
          delay 0.1
        end repeat
        return "another tab stayed in front"
      end if
    end repeat
  end repeat
  return "it has no such tab"`;

/** A window, since its AppleScript cannot make a tab. `open` needs no permission. */
function open(window: NewWindow): Promise<OpenedWindow> {
  const flags = window.isFocused ? [] : ["-g"];
  return openByScript(window, (path) => control(["open", ...flags, "-b", APP.bundle, path]));
}

export const appleTerminal: Terminal = {
  name: "terminal.app",
  variables: ["TERM_SESSION_ID"],
  find: finderByTty("terminal.app", APP, PROGRAM, FOCUS, open),
};

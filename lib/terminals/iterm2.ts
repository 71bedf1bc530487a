// iTerm2, by AppleScript. A session is known by its tty, which cannot go stale as its variable can.
import { quote } from "../system/shell.ts";
import { finderByTty, openByScript, programCalled, tellApp } from "./app.ts";
import type { NewWindow, OpenedWindow, Terminal } from "./terminal.ts";

const APP = { name: "iTerm2", bundle: "com.googlecode.iterm2" };
/** Sessions run below a server that outlives the app. */
const PROGRAM = programCalled(/iTerm2|iTermServer[-.\w]*/);

const FOCUS = `
  repeat with w in windows
    repeat with t in tabs of w
      repeat with s in sessions of t
        if tty of s is given then
          select s
          select t
          select w
          activate
          repeat 20 times
            if tty of current session of current window is given then return "done"
            delay 0.1
          end repeat
          return "another tab stayed in front"
        end if
      end repeat
    end repeat
  end repeat
  return "it has no such tab"`;

function open(window: NewWindow): Promise<OpenedWindow> {
  const script = `
    tell current window
      set earlier to current tab
      create tab with default profile command given
      ${window.isFocused ? "" : "select earlier"}
    end tell
    return "done"`;
  return openByScript(window, (path) => tellApp(APP, "open a tab", script, quote("posix", path)));
}

export const iterm2: Terminal = {
  name: "iterm2",
  variables: ["ITERM_SESSION_ID", "TERM_SESSION_ID"],
  find: finderByTty("iterm2", APP, PROGRAM, FOCUS, open),
};

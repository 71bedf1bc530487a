// Ghostty, by AppleScript. On Linux nothing can name one of its tabs.
import { quote } from "../system/shell.ts";
import { openByScript, programCalled, tellApp } from "./app.ts";
import type { NewWindow, Occupant, OpenedWindow, Pane, Terminal } from "./terminal.ts";

const APP = { name: "Ghostty", bundle: "com.mitchellh.ghostty" };
const PROGRAM = programCalled(/ghostty/);
const MAC_PROGRAM = programCalled(/Contents\/MacOS\/ghostty/);
const WITHOUT_SCRIPTING = /^1\.[0-2]\./;
/** These tell only a tab's folder, which is its shell's and may be that of other tabs too. */
const WITHOUT_TTY = /^1\.3\.[01]$/;

const FOCUS = `
  repeat with t in terminals
    if tty of t is given then
      focus t
      activate
      repeat 20 times
        if tty of focused terminal of selected tab of front window is given then return "done"
        delay 0.1
      end repeat
      return "another tab stayed in front"
    end if
  end repeat
  return "it shows no such tab. Check that macos-applescript is on in its config"`;

function open(window: NewWindow): Promise<OpenedWindow> {
  const script = `
    set earlier to selected tab of front window
    set config to new surface configuration
    set command of config to given
    set wait after command of config to false
    new tab in front window with configuration config
    ${window.isFocused ? "" : "select tab earlier"}
    return "done"`;
  return openByScript(window, (path) => tellApp(APP, "open a tab", script, quote("posix", path)));
}

function waysFor({ tty, ancestor, valuesOf }: Occupant): Partial<Pane> {
  if (!ancestor(MAC_PROGRAM)) {
    return { limit: "Only on macOS can Ghostty be controlled. Run agents in tmux inside it" };
  }
  const [version = ""] = valuesOf("TERM_PROGRAM_VERSION");
  const limit = "To be taken there, use a Ghostty later than 1.3.1";
  if (WITHOUT_SCRIPTING.test(version)) return { limit };
  if (WITHOUT_TTY.test(version)) return { open, limit };
  if (!tty) return { open, limit: "It has no tty, by which Ghostty would find its tab" };
  return { open, focus: () => tellApp(APP, `go to the tab on ${tty}`, FOCUS, tty) };
}

export const ghostty: Terminal = {
  name: "ghostty",
  variables: [],
  find(occupant) {
    const pid = occupant.ancestor(PROGRAM);
    if (!pid) return Promise.resolve(undefined);
    const label = occupant.tty ?? "?";
    return Promise.resolve({ terminal: "ghostty", label, pid, ...waysFor(occupant) });
  },
};

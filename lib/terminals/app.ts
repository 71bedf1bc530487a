// What the files of the desktop's terminal apps share.
import { ifReadable } from "../system/error.ts";
import { run } from "../system/run.ts";
import { commandLine, quote } from "../system/shell.ts";
import { terminalFailure, titleOf } from "./control.ts";
import type { NewWindow, OpenedWindow, Terminal } from "./terminal.ts";

/** The first call waits for the user's answer to macOS's Automation prompt. */
const PROMPT_TIMEOUT_MS = 60_000;
const NOT_PERMITTED = "(-1743)";

/** Matches a command line by the end of its program's path, which may have spaces, and not by an argument. */
export function programCalled(name: RegExp): RegExp {
  const folder = String.raw`(?:/|[A-Za-z]:)(?:[^ "]| (?![-/]))*[\\/]|[^ ]*/`;
  return new RegExp(`^"?(?:${folder})?(?:${name.source})(?:\\.exe)?(?:[" ]|$)`);
}

export interface MacApp {
  name: string;
  bundle: string;
}

/**
 * Runs AppleScript in an app, with `value` as the variable `given`. The script returns "done", or
 * else what is in the way. `goal` completes "Cannot".
 */
export async function tellApp(
  { name, bundle }: MacApp,
  goal: string,
  script: string,
  value: string,
): Promise<void> {
  const whole = `on run argv
    set given to item 1 of argv
    if application id "${bundle}" is not running then return "it is not running"
    tell application id "${bundle}"
      ${script}
    end tell
  end run`;
  const { stdout, stderr, exceeded } = await run(["osascript", "-e", whole, "--", value], {
    timeoutMs: PROMPT_TIMEOUT_MS,
  });
  const answer = new TextDecoder().decode(stdout).trim();
  if (answer === "done") return;
  const why = exceeded || stderr.includes(NOT_PERMITTED)
    ? `macOS has not allowed it. Let your terminal control ${name} in System Settings > Privacy & Security > Automation`
    : answer || stderr.trim();
  throw terminalFailure(`Cannot ${goal} in ${name}: ${why}`);
}

/**
 * Gives `start` a script that runs the window's command. These apps take one line, which each splits
 * by its own rules or types into a shell that cleat does not know, so they get only this path.
 */
export async function openByScript(
  { name, cwd, command, scratch }: NewWindow,
  start: (path: string) => Promise<unknown>,
): Promise<OpenedWindow> {
  const title = titleOf(name);
  const lines = [
    "#!/bin/sh",
    'rm -f -- "$0"',
    commandLine("posix", ["printf", "\\033]0;%s\\007", title]),
    `cd ${quote("posix", cwd)} && exec ${commandLine("posix", command)}`,
  ];
  // Terminal.app runs a file with this ending.
  const path = `${scratch}.command`;
  try {
    Deno.writeTextFileSync(path, `${lines.join("\n")}\n`, { createNew: true, mode: 0o700 });
    await start(path);
  } catch (error) {
    ifReadable(() => Deno.removeSync(path));
    throw error;
  }
  return { name: title, attach: null };
}

/** For an app that knows a tab by its tty, which the AppleScript `focus` gets as `given`. */
export function finderByTty(
  terminal: Terminal["name"],
  app: MacApp,
  program: RegExp,
  focus: string,
  open: (window: NewWindow) => Promise<OpenedWindow>,
): Terminal["find"] {
  return ({ tty, ancestor }) => {
    const pid = ancestor(program);
    if (!pid) return Promise.resolve(undefined);
    const ways = tty
      ? { focus: () => tellApp(app, `go to the tab on ${tty}`, focus, tty) }
      : { limit: `It has no tty, by which ${app.name} would find its tab` };
    return Promise.resolve({ terminal, label: tty ?? "?", pid, open, ...ways });
  };
}

// kitty, through its remote control, which is off by default.
import * as z from "zod/mini";
import { lazy, tryJson } from "../system/schema.ts";
import { control, noAnswer, terminalFailure, titleOf } from "./control.ts";
import type { NewWindow, Occupant, OpenedWindow, Pane, Terminal } from "./terminal.ts";

const LIMIT = "kitty's remote control is off. Put `allow_remote_control socket-only` and " +
  "`listen_on unix:~/.kitty-socket` in kitty.conf, and restart kitty";

const LISTING = lazy(() =>
  z.array(z.object({
    tabs: z.array(z.object({
      is_active_tab: z.optional(z.boolean()),
      is_active: z.optional(z.boolean()),
      windows: z.array(z.object({ id: z.number(), pid: z.nullable(z.number()) })),
    })),
  }))
);

function kitty(socket: string, ...args: string[]): Promise<string> {
  return control(["kitty", "@", `--to=${socket}`, ...args]);
}

/** None if kitty does not answer. */
async function windowsOf(socket: string) {
  const text = await kitty(socket, "ls").catch(noAnswer);
  const tabs = LISTING().safeParse(tryJson(text)).data?.flatMap(({ tabs }) => tabs) ?? [];
  return tabs.flatMap(({ windows, is_active, is_active_tab }) =>
    // The field's name depends on the version.
    windows.map((window) => ({ ...window, isHidden: (is_active ?? is_active_tab) === false }))
  );
}

async function focus(socket: string, id: number): Promise<void> {
  await kitty(socket, "focus-window", `--match=id:${id}`);
  const window = (await windowsOf(socket)).find((each) => each.id === id);
  if (!window || window.isHidden) throw terminalFailure(`kitty did not go to its window ${id}`);
}

async function open(
  socket: string,
  beside: number,
  { name, cwd, command, isFocused }: NewWindow,
): Promise<OpenedWindow> {
  const title = titleOf(name);
  const printed = await kitty(
    socket,
    ...["launch", "--type=tab", `--match=window_id:${beside}`, `--tab-title=${title}`],
    ...isFocused ? [] : ["--keep-focus"],
    // kitty would expand the variables in a value of --cwd.
    ...["--", "/bin/sh", "-c", 'cd "$1" && shift && exec "$@"', "sh", cwd, ...command],
  );
  const window = (await windowsOf(socket)).find(({ id }) => id === Number(printed));
  return { name: title, pid: window?.pid ?? undefined, attach: null };
}

async function find({ lineage, valuesOf, ancestor }: Occupant): Promise<Pane | undefined> {
  const app = ancestor(/^(\S*\/)?kitty( |$)/);
  for (const socket of valuesOf("KITTY_LISTEN_ON")) {
    const window = (await windowsOf(socket)).find(({ pid }) => lineage.includes(pid ?? 0));
    // A kitty that was started from another inherits the other's socket.
    if (!window || (app && lineage.indexOf(app) < lineage.indexOf(window.pid!))) continue;
    const { id, pid } = window;
    return {
      terminal: "kitty",
      label: String(id),
      pid: pid!,
      focus: () => focus(socket, id),
      open: (window) => open(socket, id, window),
      text: () => kitty(socket, "get-text", `--match=id:${id}`, "--extent=all"),
    };
  }
  const [label] = valuesOf("KITTY_WINDOW_ID");
  if (app && label) return { terminal: "kitty", label, pid: app, limit: LIMIT };
}

export const kittyTerminal: Terminal = {
  name: "kitty",
  variables: ["KITTY_WINDOW_ID", "KITTY_LISTEN_ON", "KITTY_PID", "KITTY_PUBLIC_KEY"],
  find,
};

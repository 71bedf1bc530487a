// WezTerm, by `wezterm cli`.
import * as z from "zod/mini";
import { lazy, tryJson } from "../system/schema.ts";
import { programCalled } from "./app.ts";
import { control, noAnswer, terminalFailure, titleOf } from "./control.ts";
import type { NewWindow, OpenedWindow, Terminal } from "./terminal.ts";

const PROGRAM = programCalled(/wezterm-gui|wezterm-mux-server/);

/** Windows has no ttys, and old versions tell neither of the last two. */
const listing = lazy(() =>
  z.array(z.object({
    pane_id: z.number(),
    tty_name: z.nullish(z.string()),
    is_active: z.optional(z.boolean()),
  }))
);

/** Runs a subcommand in one instance of WezTerm. */
type Cli = (...args: string[]) => Promise<string>;

function cliAt(socket: string | undefined): Cli {
  const { WEZTERM_UNIX_SOCKET: _callers, ...env } = Deno.env.toObject();
  if (socket) env.WEZTERM_UNIX_SOCKET = socket;
  return (...args) => control(["wezterm", "cli", "--no-auto-start", ...args], { env });
}

async function panesOf(cli: Cli): Promise<z.infer<ReturnType<typeof listing>>> {
  const text = await cli("list", "--format", "json").catch(noAnswer);
  return listing().safeParse(tryJson(text)).data ?? [];
}

async function focus(cli: Cli, id: string): Promise<void> {
  await cli("activate-pane", "--pane-id", id);
  const pane = (await panesOf(cli)).find(({ pane_id }) => String(pane_id) === id);
  if (!pane || pane.is_active === false) {
    throw terminalFailure(`WezTerm did not go to its pane ${id}`);
  }
}

async function open(cli: Cli, beside: string, window: NewWindow): Promise<OpenedWindow> {
  const { name, cwd, command, isFocused } = window;
  const id = (await cli("spawn", "--pane-id", beside, "--cwd", cwd, "--", ...command)).trim();
  // The job runs by now, so neither of these may fail its start.
  await cli("set-tab-title", "--pane-id", id, "--", titleOf(name)).catch(noAnswer);
  if (!isFocused) await cli("activate-pane", "--pane-id", beside).catch(noAnswer);
  return { name: titleOf(name), attach: null };
}

export const wezterm: Terminal = {
  name: "wezterm",
  variables: ["WEZTERM_PANE", "WEZTERM_UNIX_SOCKET"],
  async find({ tty, ancestor, valuesOf }) {
    const pid = ancestor(PROGRAM);
    if (!pid) return undefined;
    const cli = cliAt(valuesOf("WEZTERM_UNIX_SOCKET")[0]);
    const pane = (await panesOf(cli)).find(({ pane_id, tty_name }) =>
      tty && tty_name ? tty_name === tty : String(pane_id) === valuesOf("WEZTERM_PANE")[0]
    );
    if (!pane) {
      const limit = "`wezterm cli list` does not show that pane. Check that wezterm is on PATH";
      return { terminal: "wezterm", label: tty ?? "?", pid, limit };
    }
    const id = String(pane.pane_id);
    return {
      terminal: "wezterm",
      label: id,
      pid,
      focus: () => focus(cli, id),
      open: (window) => open(cli, id, window),
    };
  },
};

// Lists tmux's panes, goes to one, and opens new windows.
import { Failure } from "../system/error.ts";
import { afterLogin } from "../system/login.ts";
import { realPath } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import { run } from "../system/run.ts";
import { commandLine, findProgram } from "../system/shell.ts";
import { noAnswer, TIMEOUT_MS, titleOf } from "./control.ts";
import type { NewWindow, Occupant, OpenedWindow, Pane, Terminal } from "./terminal.ts";

interface TmuxPane {
  socket: string;
  id: string;
  /** The pane in one of its sessions, by ids alone. */
  target: string;
  /** As people name it: `work:2.0`. */
  label: string;
  pid: number;
  tty: string;
  isAttached: boolean;
}

/** The socket in a value of `$TMUX`, which ends in a pid and a session. */
function socketIn(value: string | undefined): string | undefined {
  return value?.replace(/,\d+,-?\d+$/, "") || undefined;
}

export function ownSocket(): string | undefined {
  return socketIn(processEnv("TMUX"));
}

/** Runs one tmux command, on that server or on the user's usual one. */
export async function tmux(socket: string | undefined, args: string[]): Promise<string> {
  const program = findProgram("tmux");
  if (!program) {
    throw new Failure("no_tmux", "Cannot find tmux", { fix: "Put it on PATH" });
  }
  // A semicolon at the end of a word would end the command.
  const words = args.map((word) => word.replace(/;$/, "\\;"));
  const command = [program, "-u", ...socket ? ["-S", socket] : [], ...words];
  // This may start a server, which would keep the environment for every window to come.
  const mayStart = args[0] === "new-session";
  const { code, stdout, stderr } = await run(mayStart ? afterLogin(command) : command, {
    timeoutMs: TIMEOUT_MS,
  });
  if (code === 0) return new TextDecoder().decode(stdout);
  throw new Failure("tmux_failed", `tmux ${args[0]} failed: ${stderr.trim() || `status ${code}`}`);
}

/** A server's panes, those that someone sees first. None if it does not answer. */
async function panesOf(socket: string): Promise<TmuxPane[]> {
  const format = "#{pane_id} #{session_id}:#{window_id}.#{pane_id} #{pane_pid} #{pane_tty} " +
    "#{session_attached} #{session_name}:#{window_index}.#{pane_index}";
  const text = await tmux(socket, ["list-panes", "-a", "-F", format]).catch(noAnswer);
  return [...text.matchAll(/^(\S+) (\S+) (\d+) (\S*) (\d+) (.*)$/gm)]
    .map(([, id, target, pid, tty, clients, label]) => ({
      socket,
      id,
      target,
      label,
      pid: Number(pid),
      tty,
      isAttached: clients !== "0",
    }))
    .sort((a, b) => Number(b.isAttached) - Number(a.isAttached));
}

function attachCommand({ socket, target }: TmuxPane): string[] {
  return [findProgram("tmux") ?? "tmux", "-S", socket, "attach-session", "-t", target];
}

interface Client {
  name: string;
  pid: number;
  tty: string;
  session: string;
  pane: string;
  /** A program that draws the panes itself, as iTerm2 does. */
  isControl: boolean;
}

/** The clients that a person looks at, the last in use first. One without a terminal is a script. */
export async function clientsOf(socket: string): Promise<Client[]> {
  const format = "#{client_activity} #{client_name} #{client_pid} #{client_tty} #{session_id} " +
    "#{pane_id} #{client_control_mode}";
  const text = await tmux(socket, ["list-clients", "-F", format]);
  return text.split("\n").map((line) => line.split(" "))
    .sort(([a], [b]) => Number(b) - Number(a))
    .map(([, name, pid, tty, session, pane, mode]) => (
      { name, pid: Number(pid), tty, session, pane, isControl: mode === "1" }
    ))
    .filter(({ tty }) => tty);
}

/** The client that shows the caller's pane or session, or for a key or a popup the session in `$TMUX`. */
async function clientAt({ server, label }: Pane): Promise<Client | undefined> {
  const [clients, panes] = await Promise.all([clientsOf(server!.id), panesOf(server!.id)]);
  const id = panes.find((each) => each.label === label)?.id;
  const sessions = id
    ? panes.filter((each) => each.id === id).map(sessionOf)
    : [`$${processEnv("TMUX")?.split(",").at(-1)}`];
  return clients.find(({ pane }) => pane === id) ??
    clients.find(({ session }) => sessions.includes(session));
}

function sessionOf({ target }: TmuxPane): string {
  return target.split(":")[0];
}

/** Makes the pane its session's current one. */
async function select({ socket, target }: TmuxPane): Promise<void> {
  for (const verb of ["select-window", "select-pane"]) await tmux(socket, [verb, "-t", target]);
}

/** Brings the caller's client to the pane, and touches no other client. */
async function bring(pane: TmuxPane, from: Pane): Promise<void> {
  const [{ socket, id }, own] = [pane, from.server!.id];
  const client = await clientAt(from);
  // With nobody attached there is no terminal to move.
  if (!client) return await select(pane);
  if (own === realPath(socket)) {
    // A window can be in several sessions.
    const near = (await panesOf(socket)).find((each) =>
      each.id === id && sessionOf(each) === client.session
    );
    await select(near ?? pane);
    if (!near) await tmux(socket, ["switch-client", "-c", client.name, "-t", pane.target]);
    return;
  }
  const attach = commandLine("posix", attachCommand(pane));
  if (client.isControl) {
    // Detaching would close all its windows, and its program could not draw a plain client.
    await tmux(own, ["new-window", "-t", `${client.session}:`, "--", ...attachCommand(pane)]);
    return;
  }
  await select(pane);
  await tmux(own, ["detach-client", "-t", client.name, "-E", `exec ${attach}`]);
}

/** The session that gets new windows when cleat runs outside tmux. */
const OWN_SESSION = "cleat";

/** Opens a window in the caller's session of that server, or without one in cleat's own. */
async function openWindow(
  socket: string | undefined,
  { name, cwd, command, isFocused }: NewWindow,
): Promise<OpenedWindow> {
  // tmux expands formats in both, in a name even twice, and a format can run a command.
  const label = titleOf(name).replaceAll("#", "_");
  const rest = [
    ...isFocused ? [] : ["-d"],
    ...["-P", "-F", "pid=#{pane_pid}"],
    ...["-n", label],
    ...["-c", cwd.replaceAll("#", "##")],
    "--",
    ...command,
  ];
  const open = (...verb: string[]) => tmux(socket, [...verb, ...rest]);
  const hasSession = () =>
    tmux(undefined, ["has-session", "-t", `=${OWN_SESSION}`]).then(() => true, () => false);
  const join = () => open("new-window", "-t", `=${OWN_SESSION}:`);
  const begin = () =>
    open("new-session", "-s", OWN_SESSION).catch(async (error) => {
      // Another cleat has just made it.
      if (await hasSession()) return await join();
      throw error;
    });
  const printed = await (socket ? open("new-window") : await hasSession() ? join() : begin());
  return {
    name: label,
    // The login that starts a server may print something too.
    pid: Number(printed.match(/pid=(\d+)\s*$/)?.[1]),
    attach: socket ? null : `tmux attach -t ${OWN_SESSION}`,
  };
}

export function openInOwnSession(window: NewWindow): Promise<OpenedWindow> {
  return openWindow(undefined, window);
}

function asPane(pane: TmuxPane): Pane {
  const { socket, id, label, pid } = pane;
  return {
    terminal: "tmux",
    label,
    pid,
    focus: () => select(pane),
    open: (window) => openWindow(socket, window),
    text: () => tmux(socket, ["capture-pane", "-p", "-J", "-S", "-", "-t", id]),
    server: {
      id: realPath(socket),
      clients: async () =>
        (await clientsOf(socket)).filter(({ session }) => session === sessionOf(pane))
          .map(({ pid }) => pid),
      attach: attachCommand(pane),
      bring: (from) => bring(pane, from),
    },
  };
}

/** A key's command and a popup are children of the server, in no pane. */
function outsidePanes(value: string, pid: number): Pane {
  const socket = socketIn(value)!;
  return {
    terminal: "tmux",
    label: "popup",
    pid,
    limit: "tmux cannot go to a popup, or to the command of a key",
    open: (window) => openWindow(socket, window),
    server: {
      id: realPath(socket),
      clients: async () => (await clientsOf(socket)).map(({ pid }) => pid),
      attach: ["tmux", "-S", socket, "attach-session"],
    },
  };
}

async function find({ tty, lineage, valuesOf, near = [] }: Occupant): Promise<Pane | undefined> {
  const values = valuesOf("TMUX");
  const nearSockets = near.map(({ terminal, server }) =>
    terminal === "tmux" ? server?.id : undefined
  );
  const sockets = new Set(
    [...values.map(socketIn), ownSocket(), ...nearSockets].flatMap((each) => each ?? []),
  );
  const panes = (await Promise.all([...sockets].map(panesOf))).flat();
  // An editor's terminal has a device of its own, inside the pane.
  for (const pid of lineage) {
    const pane = panes.find((each) => each.pid === pid);
    if (pane) return asPane(pane);
    const value = values.find((each) => each.split(",").at(-2) === String(pid));
    if (value) return outsidePanes(value, pid);
  }
  const pane = panes.find((each) => each.tty === tty);
  return pane && asPane(pane);
}

export const tmuxTerminal: Terminal = { name: "tmux", variables: ["TMUX", "TMUX_PANE"], find };

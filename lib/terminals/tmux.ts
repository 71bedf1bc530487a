// Lists tmux's panes, goes to one, and opens new windows.
import { Failure, unlessBug } from "../system/error.ts";
import { afterLogin } from "../system/login.ts";
import { realPath } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import { run } from "../system/run.ts";
import { commandLine, findProgram } from "../system/shell.ts";
import { clip, printable } from "../system/text.ts";
import type { NewWindow, OpenedWindow } from "./new_window.ts";

const TIMEOUT_MS = 10_000;

export interface Pane {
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
export function socketIn(value: string | undefined): string | undefined {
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
export async function panesOf(socket: string): Promise<Pane[]> {
  const format = "#{pane_id} #{session_id}:#{window_id}.#{pane_id} #{pane_pid} #{pane_tty} " +
    "#{session_attached} #{session_name}:#{window_index}.#{pane_index}";
  const text = await tmux(socket, ["list-panes", "-a", "-F", format]).catch(() => "");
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

export function attachCommand({ socket, target }: Pane): string[] {
  return [findProgram("tmux") ?? "tmux", "-S", socket, "attach-session", "-t", target];
}

/** The terminal that shows this pane, or for a key or a popup this session: of several, the last in use. */
async function ownClient(socket: string): Promise<{ tty: string; session: string } | undefined> {
  const text = await tmux(socket, [
    "list-clients",
    "-F",
    "#{client_tty} #{session_id} #{pane_id} #{client_activity}",
  ]);
  const clients = text.split("\n").filter(Boolean).map((line) => line.split(" "))
    .map(([tty, session, pane, activity]) => ({ tty, session, pane, activity: Number(activity) }))
    .sort((a, b) => b.activity - a.activity);
  return clients.find(({ pane }) => pane === processEnv("TMUX_PANE")) ??
    clients.find(({ session }) => session === `$${processEnv("TMUX")!.split(",").at(-1)}`) ??
    clients[0];
}

/** Makes the pane its session's current one and, from inside tmux, brings this terminal to it. */
export async function focus(pane: Pane): Promise<void> {
  const [{ socket, id }, own] = [pane, ownSocket()];
  const client = own && await ownClient(own);
  const isSame = own && realPath(own) === realPath(socket);
  const panes = client ? await panesOf(socket) : [];
  // A window can be in several sessions.
  const { target } = isSame && client &&
      panes.find((each) => each.id === id && each.target.startsWith(`${client.session}:`)) || pane;
  for (const verb of ["select-window", "select-pane"]) await tmux(socket, [verb, "-t", target]);
  // With nobody attached there is no terminal to move.
  if (!client) return;
  if (isSame) await tmux(socket, ["switch-client", "-c", client.tty, "-t", target]);
  // This server may be shown in a pane of that one, which must not be attached inside itself.
  else if (panes.some(({ tty }) => tty === client.tty)) {
    await tmux(socket, ["switch-client", "-t", target]);
  } else {
    const attach = `exec ${commandLine("posix", attachCommand(pane))}`;
    await tmux(own, ["detach-client", "-t", client.tty, "-E", attach]);
  }
}

/** The session that gets new windows when cleat runs outside tmux. */
const OWN_SESSION = "cleat";

/** Opens a window in this terminal's session, or outside tmux in cleat's own. */
export async function openTmuxWindow(
  { name, cwd, command, isFocused }: NewWindow,
): Promise<OpenedWindow> {
  const socket = ownSocket();
  // tmux expands formats in both, in a name even twice, and a format can run a command.
  const label = clip(printable(name), 60).replaceAll("#", "_");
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

export async function textOfOwnPane(): Promise<string> {
  const pane = processEnv("TMUX_PANE");
  if (!pane) return "";
  return await tmux(ownSocket(), ["capture-pane", "-p", "-J", "-S", "-", "-t", pane])
    .catch((error) => unlessBug(error) ?? "");
}

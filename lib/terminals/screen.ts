// GNU screen. Its `-X` expands variables and escapes in each word, so nobody's text goes through it.
import { messageOf } from "../system/error.ts";
import { readText } from "../system/files.ts";
import { variablesOf } from "../system/process_details.ts";
import { readProcessTable } from "../system/processes.ts";
import { commandLine } from "../system/shell.ts";
import { clientsOf } from "./clients.ts";
import { control, noAnswer, terminalFailure, titleOf, withScratch } from "./control.ts";
import type { NewWindow, Occupant, OpenedWindow, Pane, Terminal } from "./terminal.ts";

/** screen tells no window's pid, and `WINDOW` is stale once windows are renumbered. So cleat marks its own. */
const MARK = "CLEAT_SCREEN_WINDOW";

function screen(session: string, ...args: string[]): Promise<string> {
  return control(["screen", "-S", session, ...args]);
}

/** The line of `screen -ls` for a server, with its name as of now and whether it is attached. */
async function listed(pid: number): Promise<string | undefined> {
  // Some versions exit 1 after a listing, which the failure's message then holds.
  const sessions = await control(["screen", "-ls"]).catch(messageOf);
  return sessions.split("\n").find((line) => line.startsWith(`\t${pid}.`))?.trim();
}

/** The window that is shown. None while the session is detached, when `select` does nothing. */
async function shownWindow(session: string): Promise<string | undefined> {
  if (!/\battached\)$/i.test(await listed(parseInt(session)) ?? "")) return undefined;
  return (await screen(session, "-Q", "number")).match(/^\d+/)?.[0];
}

async function focus(session: string, number: string): Promise<void> {
  const before = await shownWindow(session);
  if (before === undefined || before === number) return;
  await screen(session, "-X", "select", number);
  // screen exits 0 for a window that is not there.
  if (await shownWindow(session) === number) return;
  throw terminalFailure(
    `screen did not go to the window ${number} of ${session}, which may have been renumbered. Choose it in screen's list of windows`,
  );
}

async function open(
  session: string,
  { name, cwd, command, isFocused, scratch }: NewWindow,
): Promise<OpenedWindow> {
  // A title with a bar is a pattern for the shell's prompt.
  const title = titleOf(name).replaceAll("|", "_");
  const before = await shownWindow(session);
  // screen cuts a long command short without a word.
  const script = `rm -f "$0"; exec ${commandLine("posix", command)}\n`;
  Deno.writeTextFileSync(scratch, script, { mode: 0o600 });
  const words = ["env", `${MARK}=${crypto.randomUUID()}`, "/bin/sh", scratch];
  await control(["screen", "-t", title, ...words], {
    cwd,
    env: { ...Deno.env.toObject(), STY: session },
  });
  if (!isFocused && before) await screen(session, "-X", "select", before);
  return { name: title, attach: null };
}

function text(session: string, number: string, scratch: string): Promise<string> {
  return withScratch(scratch, async () => {
    await screen(session, "-p", number, "-X", "hardcopy", "-h", scratch.replace(/[\\$^]/g, "\\$&"));
    // Commands are taken in order, so the answer to this one comes after the file is written.
    await screen(session, "-Q", "number");
    return readText(scratch) ?? "";
  });
}

async function markedWindow(session: string, [mark]: string[]): Promise<string | undefined> {
  if (!mark) return undefined;
  const windows = await screen(session, "-Q", "windows", "%n %x\n").catch(noAnswer);
  return [...windows.matchAll(/(\d+) env \w+=(\S+)/g)].find((match) => match[2] === mark)?.[1];
}

/** Whether another of the server's windows began with this number, so that one of the two has left it. */
function isReused(number: string, server: number, lineage: number[]): boolean {
  return [...readProcessTable()?.values() ?? []].some(({ pid, parent }) =>
    parent === server && !lineage.includes(pid) && variablesOf(pid)("WINDOW") === number
  );
}

async function find({ lineage, valuesOf }: Occupant): Promise<Pane | undefined> {
  // A session's name begins with its server's pid.
  const name = valuesOf("STY").find((each) => lineage.includes(parseInt(each)));
  if (!name) return undefined;
  const pid = parseInt(name);
  // The rest of the name is stale after `sessionname`.
  const session = (await listed(pid))?.split("\t")[0];
  if (!session) {
    const limit = "`screen -ls` does not list its session. Check PATH and SCREENDIR";
    return { terminal: "screen", label: name, pid, limit };
  }
  const marked = await markedWindow(session, valuesOf(MARK));
  const number = marked ?? valuesOf("WINDOW")[0];
  if (!/^\d+$/.test(number ?? "")) return undefined;
  if (!marked && isReused(number, pid, lineage)) {
    const limit =
      `Its window began as number ${number}, and so did another. screen does not tell which has it now, so choose it in screen's list of windows`;
    return {
      terminal: "screen",
      label: session,
      pid,
      limit,
      open: (window) => open(session, window),
    };
  }
  const names = [session, String(pid), session.replace(/^\d+\./, "")];
  return {
    terminal: "screen",
    label: `${session}:${number}`,
    pid,
    focus: () => focus(session, number),
    open: (window) => open(session, window),
    text: (scratch) => text(session, number, scratch),
    server: {
      id: String(pid),
      clients: () =>
        Promise.resolve(
          clientsOf({
            pid,
            names,
            server: /^\S*SCREEN\b/,
            client: /^(\S*\/)?screen(?!.* -[XQ] )( |$)/,
          }),
        ),
      attach: ["screen", "-x", session, "-p", number],
    },
  };
}

export const screenTerminal: Terminal = {
  name: "screen",
  variables: ["STY", "WINDOW", "TERMCAP", MARK],
  find,
};

// Brings a notice to the person: on the desktop if they sit at this machine, or else in their terminal.
import { unlessBug } from "../system/error.ts";
import { writeAll } from "../system/files.ts";
import { notifyDesktop, terminalNotice, writeToDevice } from "../system/notices.ts";
import { processEnv } from "../system/platform.ts";
import { clip, printable, someOf } from "../system/text.ts";
import { sleep } from "../system/time.ts";
import { tmux } from "./tmux.ts";
import { type Viewer, viewers } from "./viewers.ts";

const ATTACH_POLL_MS = 2000;
const STATUS_LINE_MS = 4000;

function writeHere(text: string): void {
  writeAll(Deno.stdout.isTerminal() ? Deno.stdout : Deno.stderr, text);
}

async function showIn({ tty, type, socket }: Viewer, text: string): Promise<void> {
  // A tmux at the other end of ssh shows only in TERM.
  const sequence = terminalNotice(text, type?.startsWith("tmux") ?? false);
  if (!tty) return writeHere(sequence);
  // Past the multiplexer, which drops the sequence by default, and above all from a hidden window.
  await writeToDevice(tty, sequence);
  if (!socket) return;
  // Many terminals ignore the sequence. tmux expands times and formats here, and a format can run a command.
  const message = `cleat: ${clip(printable(text), 500)}`.replace(/[#%]/g, "$&$&");
  await tmux(socket, ["display-message", "-c", tty, "-d", String(STATUS_LINE_MS), message])
    .catch(unlessBug);
}

/** Makes the function that raises a notice. One that finds nobody attached waits for the next who attaches. */
export function noticeRaiser(): (notice: { title: string; body: string }) => Promise<void> {
  const held = new Set<string>();
  const showOnAttach = async () => {
    let attached: Viewer[] = [];
    while (!attached.length) {
      await sleep(ATTACH_POLL_MS);
      attached = await viewers();
    }
    const text = `While you were away: ${someOf([...held].reverse())}`;
    held.clear();
    await Promise.all(attached.map((viewer) => showIn(viewer, text)));
  };
  return async ({ title, body }) => {
    const all = await viewers();
    const isHere = all.length
      ? all.some(({ isRemote }) => !isRemote)
      : !processEnv("SSH_CONNECTION");
    const isOnDesktop = isHere && await notifyDesktop(title, body);
    if (!all.length) {
      const isWaiting = held.size > 0;
      held.add(title);
      if (!isWaiting) await showOnAttach();
      return;
    }
    const rest = all.filter(({ isRemote }) => isRemote || !isOnDesktop);
    await Promise.all(rest.map((viewer) => showIn(viewer, `${title}: ${body}`)));
  };
}

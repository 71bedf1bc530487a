import { unlessBug } from "./error.ts";
import type { Os } from "./platform.ts";
import { run } from "./run.ts";
import { findProgram } from "./shell.ts";
import { printable } from "./text.ts";

const TIMEOUT_MS = 5000;

/** The command that raises a desktop notice. The texts are arguments, and never part of a script. */
export function noticeCommand(os: Os, title: string, body: string): string[] | undefined {
  if (os === "windows") return undefined;
  if (os === "darwin") {
    const script = [
      "on run argv",
      "display notification (item 2 of argv) with title (item 1 of argv)",
      "end run",
    ];
    return ["osascript", ...script.flatMap((line) => ["-e", line]), "--", title, body];
  }
  // notify-send reads backslash escapes in the body, and its server reads markup.
  const plain = body.replaceAll("\\", "\\\\").replaceAll("&", "&amp;").replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
  return ["notify-send", "--app-name=cleat", "--", title, plain];
}

/** What the person must allow first, on a system that drops a notice and reports success. */
export function noticeSetting(): string | undefined {
  if (Deno.build.os !== "darwin") return undefined;
  return "For notices on the desktop, allow Script Editor in System Settings > Notifications";
}

/** Resolves to whether the desktop is known to have taken the notice. */
export async function notifyDesktop(title: string, body: string): Promise<boolean> {
  const command = noticeCommand(Deno.build.os, title, body);
  if (!command || !findProgram(command[0])) return false;
  const result = await run(command, { timeoutMs: TIMEOUT_MS }).catch(() => undefined);
  return result?.code === 0 && !noticeSetting();
}

/** A bell and OSC 9. For a tmux that cleat cannot get past, the second is wrapped, for `allow-passthrough`. */
export function terminalNotice(text: string, isInTmux: boolean): string {
  // A number in front would make it another command.
  const sequence = `\x1b]9;cleat: ${printable(text)}\x07`;
  return `\x07${isInTmux ? `\x1bPtmux;\x1b${sequence}\x1b\\` : sequence}`;
}

/** Through a program, which can be ended: a write to the terminal of a stalled connection never returns. */
export async function writeToDevice(tty: string, text: string): Promise<void> {
  await run(["tee", tty], { input: text, timeoutMs: TIMEOUT_MS }).catch(unlessBug);
}

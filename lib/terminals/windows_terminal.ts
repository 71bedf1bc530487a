// Windows Terminal opens tabs, but finds one only by its position, which nothing tells.
import { run } from "../system/run.ts";
import { commandLine, quote } from "../system/shell.ts";
import { programCalled } from "./app.ts";
import { terminalFailure, TIMEOUT_MS, titleOf } from "./control.ts";
import type { NewWindow, OpenedWindow, Terminal } from "./terminal.ts";

const PROGRAM = programCalled(/WindowsTerminal/);

/** As PowerShell's `-EncodedCommand` takes it: UTF-16 in base64. */
function encoded(script: string): string {
  const units = Uint16Array.from(script.split(""), (unit) => unit.charCodeAt(0));
  return new Uint8Array(units.buffer).toBase64();
}

async function open({ name, cwd, command }: NewWindow): Promise<OpenedWindow> {
  // wt starts another command at a `;` in any word, joins the words anew, and expands `%NAME%`.
  const title = titleOf(name).replace(/[;"%\\]/g, "_");
  const script = `Set-Location -ErrorAction Stop -LiteralPath ${quote("powershell", cwd)}\n` +
    commandLine("powershell", command);
  const shell = ["powershell", "-NoProfile", "-EncodedCommand", encoded(script)];
  // Not by `control`: wt.exe is an alias, which can be run but is no ordinary file.
  const { code, stderr } = await run(
    ["wt.exe", "-w", "0", "new-tab", `--title=${title}`, ...shell],
    { timeoutMs: TIMEOUT_MS },
  );
  if (code) throw terminalFailure(`wt failed: ${stderr.trim() || `status ${code}`}`);
  return { name: title, attach: null };
}

export const windowsTerminal: Terminal = {
  name: "windows-terminal",
  variables: ["WT_SESSION"],
  find({ ancestor, valuesOf }) {
    const pid = ancestor(PROGRAM);
    if (!pid) return Promise.resolve(undefined);
    const label = valuesOf("WT_SESSION")[0] ?? "?";
    const limit = "Windows Terminal lets no program find a tab, so choose it by its title";
    return Promise.resolve({ terminal: "windows-terminal", label, pid, limit, open });
  },
};

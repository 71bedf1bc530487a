import { TERMINAL_VARIABLE } from "../../agents/dialect.ts";
import { adapterOf } from "../../agents/registry.ts";
import type { HooksWiring } from "../../agents/wiring.ts";
import { resolve } from "../../base/path.ts";
import { commandLine, type Shell } from "../../base/shell.ts";
import type { Scope } from "./config_file.ts";

/** How a hook config starts cleat. */
export interface Program {
  /** The program, and any arguments that come before cleat's own. */
  words: string[];
  /** Arguments that go last, such as `--state-dir`. */
  flags: string[];
}

// Gemini takes exit 127 with a message as an order to block the prompt, so a missing cleat must
// be silent and succeed.
const GUARDS: Record<Shell, [string, string]> = {
  posix: ["", " 2>/dev/null || true"],
  powershell: ["try { ", " } catch {}; exit 0"],
};

const PASS_PID = ' --pid "$PPID"';
const PROBE = `${TERMINAL_VARIABLE}=$(true 2>/dev/null </dev/tty; echo $?) `;

/** A command without the part that looks for the terminal. */
export function withoutProbe(command: string): string {
  return command.startsWith(PROBE) ? command.slice(PROBE.length) : command;
}

/** What `wanted` tells cleat and `found` does not. */
export function untold(found: string, wanted: string): string | undefined {
  const lacks = (part: string) => wanted.includes(part) && !found.includes(part);
  return lacks(PASS_PID) ? "the agent's pid" : lacks(PROBE) ? "a closed terminal" : undefined;
}

export function hookCommand(
  { words, flags }: Program,
  agent: string,
  wiring: HooksWiring,
  event: string,
  shell: Shell,
): string {
  // A worktree hook's failure must reach the agent.
  if (adapterOf(agent)?.worktrees?.events.includes(event)) {
    return commandLine(shell, [...words, "workspace", "hook", ...flags]);
  }
  const args = ["hook", agent, ...wiring.passEvent ? ["--event", event] : [], ...flags];
  const pid = wiring.passPid && shell === "posix" ? PASS_PID : "";
  const probe = wiring.probesTerminal?.includes(event) && shell === "posix" ? PROBE : "";
  const [before, after] = GUARDS[shell];
  return before + probe + commandLine(shell, [...words, ...args]) + pid + after;
}

/** Whether a command runs cleat's hook: as `install` writes it, or as a person does. */
export function runsCleat(command: string, agent: string, { words }: Program): boolean {
  const start = command.match(new RegExp(`^(.*?) (?:hook ${agent}|workspace hook)(?: |$)`, "s"))
    ?.[1];
  if (start === undefined) return false;
  const isThisProgram = (shell: Shell) => start.endsWith(commandLine(shell, words));
  return /(^|[\s/\\'"])cleat([\w.-]*|\/cli(\.ts)?)['"]?$/.test(start) || isThisProgram("posix") ||
    isThisProgram("powershell");
}

/** Whether `install` wrote the command, and so may change or remove it. */
export function isInstalled(command: string, agent: string, program: Program): boolean {
  if (!runsCleat(command, agent, program)) return false;
  const guard = Object.values(GUARDS).find(([before, after]) =>
    command.startsWith(before) && command.endsWith(after)
  );
  if (!guard && !/ workspace hook( --state-dir .*)?$/.test(command)) return false;
  const call = guard ? command.slice(guard[0].length, -guard[1].length) : command;
  // A variable in front, a second command or a redirection makes the line the user's.
  const bare = withoutProbe(call).replace(/^& /, "").replace(/'[^']*'|\\.|"\$PPID"/g, "x");
  return !/^\w+=|[;&|<>()`$"\n]/.test(bare);
}

/** How the config of `scope` starts the cleat that `words` start. */
export function programFor(scope: Scope, words: string[], stateDir?: string): Program {
  // A project's file is shared, so it holds no path of this machine.
  if (scope === "project") return { words: ["cleat"], flags: [] };
  return { words, flags: stateDir ? ["--state-dir", resolve(stateDir)] : [] };
}

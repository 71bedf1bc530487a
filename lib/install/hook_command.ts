import { TERMINAL_VARIABLE } from "../agents/protocol.ts";
import { adapterOf } from "../agents/all.ts";
import type { HooksWiring } from "../agents/wiring.ts";
import { resolve } from "../system/path.ts";
import {
  commandLine,
  findProgram,
  type Invocation,
  quote,
  type Shell,
  shellOf,
  wordsOf,
} from "../system/shell.ts";
import { adviceOn, type HookFlags } from "./hook_options.ts";
import type { Scope } from "../agents/config_file.ts";
import type { Handler } from "./hooks_file.ts";

/** How a hook config starts cleat. */
export interface Program extends Invocation {
  /** The file goes to teammates, on any system. */
  isShared?: boolean;
  advice?: HookFlags;
}

// Gemini takes exit 127 with a message as an order to block the prompt, so a missing cleat must
// be silent and succeed.
const GUARDS = {
  posix: ["", " 2>/dev/null || true"],
  powershell: ["try { ", " } catch {}; exit 0"],
};

/**
 * One line for both shells. PowerShell ends the string at the backslash, runs what follows, and
 * takes the rest for a comment. sh prints all of that to nowhere, and runs the rest.
 */
const EITHER = ['echo "\\" | Out-Null; ', ' #" >/dev/null; '];

const PASS_PID = ' --pid "$PPID"';
const PROBE = `${TERMINAL_VARIABLE}=$(true 2>/dev/null </dev/tty; echo $?) `;

function withoutPrefix(text: string, prefix: string): string {
  return text.startsWith(prefix) ? text.slice(prefix.length) : text;
}

/**
 * A here-document that a client appends must reach the whole line. Braces would do that too, but a
 * variable that the user puts in front of one is a syntax error, and that blocks the prompt.
 */
const AS_ONE = "/bin/sh -c ";
const WRAPPED = /\/bin\/sh -c ((?:'[^']*'|\\')+)/;

export function asOneCommand(line: string): string {
  return AS_ONE + quote("posix", line);
}

/** The part of a command that is for sh. */
function halfForSh(command: string): string {
  return command.startsWith(EITHER[0]) ? command.split(EITHER[1]).at(-1)! : command;
}

/** What sh runs in the end. */
export function forSh(command: string): string {
  return halfForSh(command).replace(WRAPPED, (_, word) => wordsOf(word)[0]);
}

/** A line with an `x` for each quoted character, so that only its own syntax is left. */
function masked(line: string): string {
  return line.replace(/'[^']*'|"[^"]*"|\\./gs, (text) => "x".repeat(text.length));
}

function withoutComments(line: string): string {
  const start = masked(line).search(/(^|\s)#.*$/);
  return start < 0 ? line : line.slice(0, start);
}

/** Whether the hook's reply goes to a file. Through a pipe it may still arrive. */
export function redirectsReply(command: string, agent: string): boolean {
  const pattern = new RegExp(`(?: hook ${agent}\\b|${AS_ONE})(?:[^;&|]|>&)*?(?:[^\\d>]|\\s1|&)>`);
  return [forSh, halfForSh].some((part) => pattern.test(masked(withoutComments(part(command)))));
}

/** A command from its program on, without what `install` puts in front of that. */
export function fromProgram(command: string): string {
  return withoutPrefix(forSh(command), PROBE);
}

/** What `wanted` does and `found`, which an earlier release wrote, does not. */
export function shortcoming(found: string, wanted: string): string | undefined {
  const parts = [
    [EITHER[0], "run on every system"],
    [PASS_PID, "tell the agent's pid"],
    [PROBE, "tell a closed terminal"],
    [AS_ONE, "work under Cursor's CLI"],
  ];
  return parts.find(([part]) => wanted.includes(part) && !found.includes(part))?.[1];
}

export function hookCommand(
  program: Program,
  agent: string,
  wiring: HooksWiring,
  event: string,
  shell: Shell | "either",
): string {
  const { words, flags, advice } = program;
  const inShell = (one: Shell) => hookCommand(program, agent, wiring, event, one);
  if (shell === "either") {
    // Quoted words could end the string that hides one half from sh.
    const isPlain = [...words, ...flags].every((word) => quote("posix", word) === word);
    return isPlain
      ? EITHER[0] + inShell("powershell") + EITHER[1] + inShell("posix")
      : inShell("posix");
  }
  // A worktree hook's failure must reach the agent.
  if (adapterOf(agent)?.worktrees?.events.includes(event)) {
    return commandLine(shell, [...words, "workspace", "hook", ...flags]);
  }
  const args = [
    "hook",
    agent,
    ...wiring.passEvent ? ["--event", event] : [],
    ...advice ? adviceOn(advice, wiring, event) : [],
    ...flags,
  ];
  const call = commandLine(shell, [...words, ...args]);
  if (shell === "powershell") return wiring.pipesInPowerShell ? call : GUARDS.powershell.join(call);
  const probe = wiring.probesTerminal?.includes(event) ? PROBE : "";
  const line = GUARDS.posix.join(probe + call + (wiring.passPid ? PASS_PID : ""));
  return wiring.getsHereDocument ? asOneCommand(line) : line;
}

/** The agent's shell on this machine. One that prefers Git's bash falls back on PowerShell without it. */
export function shellFor({ prefersGitBash }: HooksWiring): Shell {
  const usual = shellOf(Deno.build.os);
  return usual !== "posix" && prefersGitBash && findProgram("git") ? "posix" : usual;
}

/** The fields of the handler that `install` writes. A shared file gets a command for every system. */
export function handlerFor(
  program: Program,
  agent: string,
  wiring: HooksWiring,
  event: string,
): Record<string, unknown> {
  const line = (shell: Shell | "either") => hookCommand(program, agent, wiring, event, shell);
  const isWorktree = adapterOf(agent)?.worktrees?.events.includes(event);
  if (!program.isShared || isWorktree) {
    const shell = shellFor(wiring);
    return wiring.handler(line(shell), event, shell);
  }
  if (wiring.windowsField) {
    return {
      ...wiring.handler(line("posix"), event, "posix"),
      [wiring.windowsField]: line("powershell"),
    };
  }
  // With no guard, the call alone is the same in both shells.
  return wiring.handler(
    wiring.pipesInPowerShell ? line("powershell").slice("& ".length) : line("either"),
    event,
    "posix",
  );
}

export function stateDirAmong(words: string[]): string | undefined {
  return words.find((_, i) => words[i - 1] === "--state-dir") ??
    words.map((word) => word.match(/^(?:--state-dir|CLEAT_STATE_DIR)=(.+)/s)?.[1]).findLast(
      Boolean,
    );
}

export function wordsIn(command: string): string[] {
  return wordsOf(withoutComments(forSh(command)), command.includes("& '") ? "powershell" : "posix");
}

/** The state dir that a command names. */
export function stateDirIn(command: string): string | undefined {
  return stateDirAmong(wordsIn(command));
}

/** Whether a command runs cleat's hook: as `install` writes it, or as a person does. */
export function runsCleat(command: string, agent: string, { words }: Program): boolean {
  const start = withoutComments(forSh(command)).match(
    new RegExp(`^(.*?) (?:hook ${agent}|workspace hook)(?:[\\s'";&|)>]|$)`, "s"),
  )
    ?.[1];
  if (start === undefined) return false;
  const isThisProgram = (shell: Shell) => start.endsWith(commandLine(shell, words));
  return /(^|[\s/\\'"(;&|]|:-)cleat([\w.-]*|\/cli(\.ts)?)\}?['"]?$/.test(start) ||
    isThisProgram("posix") ||
    isThisProgram("powershell");
}

/** One word or a `deno run` of the sources, and then only arguments that `install` gives. */
const AS_INSTALLED =
  /^\S+( run --quiet( \S+)+)? (workspace hook|hook \w+)( --(collisions|rules|(event|state-dir|pid|loads) \S+))*$/;

function isAsInstalled(command: string, agent: string, program: Program): boolean {
  if (!runsCleat(command, agent, program)) return false;
  const forPowerShell = command.startsWith(EITHER[0]) &&
    command.slice(EITHER[0].length).split(EITHER[1])[0];
  if (forPowerShell && !isAsInstalled(forPowerShell, agent, program)) return false;
  const line = forSh(command);
  const guard = Object.values(GUARDS).find(([before, after]) =>
    line.startsWith(before) && line.endsWith(after)
  );
  const wiring = adapterOf(agent)?.wiring;
  const hasNoGuard = wiring?.kind === "hooks" && wiring.pipesInPowerShell &&
    /^(& |cleat )/.test(line);
  if (!guard && !hasNoGuard && !/ workspace hook( --state-dir .*)?$/.test(line)) return false;
  const call = guard ? line.slice(guard[0].length, -guard[1].length) : line;
  // Anything in front, a second command, a redirection or another flag makes the line the user's.
  const bare = withoutPrefix(call, PROBE).replace(/^& /, "").replace(/'[^']*'|\\.|"\$PPID"/g, "x");
  return !/^\w+=|[;&|<>()`$"\n]/.test(bare) && AS_INSTALLED.test(bare);
}

/** Whether `install` wrote each of a handler's commands, and so may change or remove it. */
export function isInstalled({ commands }: Handler, agent: string, program: Program): boolean {
  return commands.every((command) => isAsInstalled(command, agent, program));
}

/** An earlier `--state-dir` stays until another is given, or the agents would leave their state behind. */
export function withStateDir(program: Program, earlier: string | undefined): Program {
  return program.flags.length || !earlier
    ? program
    : { ...program, flags: ["--state-dir", earlier] };
}

/** How the config of `scope` starts the cleat that `words` start. */
export function programFor(scope: Scope, words: string[], stateDir?: string): Program {
  // A project's file is shared, so it holds no path of this machine.
  if (scope === "project") return { words: ["cleat"], flags: [], isShared: true };
  return { words, flags: stateDir ? ["--state-dir", resolve(stateDir)] : [] };
}

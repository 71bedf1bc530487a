// The shell lines in a hook config: the parts from which a client renders one, and `parseLine`,
// which reads the options back. Codex asks for approval again after any change to a line.
import { commandLine, commandsIn, quote, type Shell } from "../../system/shell.ts";
import { TERMINAL_VARIABLE } from "../protocol.ts";
import type { HookOptions } from "../wiring.ts";

function messageFlags({ collisions, rules, loads, messages }: HookOptions): string[] {
  return [
    ...collisions ? ["--collisions"] : [],
    ...rules ? ["--rules"] : [],
    ...rules && loads ? ["--loads", loads] : [],
    ...messages ? ["--messages"] : [],
  ];
}

export function stateDirFlag({ stateDir }: HookOptions): string[] {
  return stateDir ? ["--state-dir", stateDir] : [];
}

/** The call of `cleat hook`. `args` start with the agent's name. */
export function hookWords(options: HookOptions, ...args: string[]): string[] {
  return [...options.program, "hook", ...args, ...messageFlags(options), ...stateDirFlag(options)];
}

/** Gemini takes exit 127 with a message as an order to block the prompt, so a missing cleat must pass. */
export function neverFailing(shell: Shell, call: string): string {
  return shell === "posix" ? `${call} 2>/dev/null || true` : `try { ${call} } catch {}; exit 0`;
}

/** For a client that is the parent of its hook's shell. */
export function withPid(shell: Shell, call: string): string {
  return shell === "posix" ? `${call} --pid "$PPID"` : call;
}

/** Looks for the terminal, to tell a closed one from an exit. The hook itself has no such access. */
export function withTerminalProbe(shell: Shell, line: string): string {
  const probe = `${TERMINAL_VARIABLE}=$(true 2>/dev/null </dev/tty; echo $?)`;
  return shell === "posix" ? `${probe} ${line}` : line;
}

/**
 * A here-document that a client appends must reach the whole line. Braces would do that too, but a
 * variable that the user puts in front of one is a syntax error, and that blocks the prompt.
 */
export function asOneCommand(shell: Shell, line: string): string {
  return shell === "posix" ? `/bin/sh -c ${quote(shell, line)}` : line;
}

/**
 * One line for both shells. PowerShell ends the string at the backslash, runs what follows, and
 * takes the rest for a comment. sh prints all of that to nowhere, and runs the rest.
 */
export function forBothShells(lineIn: (shell: Shell) => string): string {
  const [powershell, posix] = [lineIn("powershell"), lineIn("posix")];
  // A quoted word could end the string that hides one half from sh.
  if (powershell.includes("'")) return posix;
  return `echo "\\" | Out-Null; ${powershell} #" >/dev/null; ${posix}`;
}

/** The words of each command in a line, those inside `sh -c` included. */
export function callsIn(line: string): string[][] {
  // Only in PowerShell does a command start with the call operator.
  const shell = /^([^'"]*[{;] *)?& /.test(line) ? "powershell" : "posix";
  return commandsIn(line, shell).flatMap(({ words }) => {
    const script = words.find((_, i) => words[i - 1] === "-c" && /sh$/.test(words[i - 2]));
    return script ? [words, ...callsIn(script)] : [words];
  });
}

/** The options of a call, from the words that start cleat and those that follow. */
export function optionsOf(program: string[], args: string[]): HookOptions {
  const valueOf = (flag: string) =>
    args.find((_, i) => args[i - 1] === flag) ??
      args.find((arg) => arg.startsWith(`${flag}=`))?.slice(flag.length + 1);
  return {
    program,
    stateDir: valueOf("--state-dir"),
    collisions: args.includes("--collisions"),
    rules: args.includes("--rules"),
    loads: valueOf("--loads") ?? "",
    worktrees: args[0] === "workspace",
    messages: args.includes("--messages"),
  };
}

/** A file called cleat, its sources, or the default of a variable, as in `${BIN:-cleat}`. */
const CLEAT = /(^|[\\/]|:-)cleat([\w.-]*|\/cli(\.ts)?)\}?$/;
const BEFORE_PROGRAM = /^(\w+=.*|\{|then|else|do|exec|command|time)$/s;

/** The options of a line that runs cleat's hook, whoever wrote it. `undefined` for any other line. */
export function parseLine(line: string, agent: string, self: string[]): HookOptions | undefined {
  const calls = callsIn(line);
  for (const words of calls) {
    const at = words.findIndex((word, i) =>
      (word === "hook" && words[i + 1] === agent ||
        word === "workspace" && words[i + 1] === "hook") &&
      i > 0 && (CLEAT.test(words[i - 1]) || words[i - 1] === self.at(-1))
    );
    if (at < 0) continue;
    const start = words.findIndex((word) => !BEFORE_PROGRAM.test(word));
    const options = optionsOf(words.slice(start, at), words.slice(at));
    const variable = calls.flat().findLast((word) => word.startsWith("CLEAT_STATE_DIR="));
    return { ...options, stateDir: options.stateDir ?? variable?.replace(/^\w+=/, "") };
  }
}

/** For people: what is replaced with a command that has the options `found`. */
export function describeCommand(found: HookOptions, wanted: HookOptions): string {
  const [had, needs] = [found, wanted].map((options) => ({
    start: commandLine("posix", [...options.program, ...stateDirFlag(options)]),
    flags: messageFlags(options).join(" ") || "no flag",
  }));
  if (had.start !== needs.start) return `the command ${had.start}`;
  if (had.flags !== needs.flags) return `had ${had.flags}, and needs ${needs.flags}`;
  return "a command in an outdated form";
}

// The shell line of a hook that `install --on` wires, and the way back from a line to the hook.
// Each goes through `cleat run-hook`, which is what marks it as cleat's to list, replace and remove.
import { commandLine, quote, type Shell } from "../../system/shell.ts";
import type { FoundHook, Moment, OwnHook, UserCommand } from "../wiring.ts";
import { callsIn } from "./hook_line.ts";

/** The status by which a hook denies a call. cleat's own failures are 1, and deny nothing. */
const DENIED = 2;

export function runHookWords(
  { program, words, stateDir, rights }: UserCommand,
  agent: string,
  moment: Moment,
  isShared: boolean,
): string[] {
  return [
    ...program,
    ...["run-hook", "--agent", agent, "--on", moment],
    ...isShared ? ["--at-top"] : [],
    ...stateDir ? ["--state-dir", stateDir] : [],
    ...rights.map((right) => `--allow-${right}`),
    "--",
    ...words,
  ];
}

/**
 * Its stdout is the reply. Only a denial before a tool gets through as a status: on some agents any
 * other failure, or a missing cleat, would block the tool or the prompt.
 */
export function ownHookLine(words: string[], moment: Moment, shell: Shell | "cmd"): string {
  const mayDeny = moment === "before-tool";
  if (shell === "cmd") {
    const call = words.map((word) => `"${word.replaceAll('"', '""')}"`).join(" ");
    return mayDeny ? `${call} & if errorlevel ${DENIED} (exit 2) else exit 0` : call;
  }
  const call = commandLine(shell, words);
  // cmd.exe can run this form too, which a plugin's shared file needs.
  if (shell === "posix") return `${call} || exit ${mayDeny ? `$(($?==${DENIED}?2:0))` : 0}`;
  const denial = mayDeny ? `if ($LASTEXITCODE -eq ${DENIED}) { exit 2 }; ` : "";
  return `try { ${call} } catch {}; ${denial}exit 0`;
}

const OLD_TO_ROOT = {
  posix: 'cd "$(git rev-parse --show-toplevel 2>/dev/null)" 2>/dev/null; ',
  powershell: "try { Set-Location (git rev-parse --show-toplevel) } catch {}; ",
};

/** Every line that release 0.2.0 may have written for these words, which users still have. */
function oldLines(words: string[], moment: Moment, stateDir?: string): string[] {
  const mayDeny = moment === "before-tool";
  const posix = (stateDir ? `CLEAT_STATE_DIR=${quote("posix", stateDir)} ` : "") +
    commandLine("posix", words);
  const ends = ["", `[ ! -e ${quote("posix", words[1] ?? "")} ] || `]
    .map((check) => mayDeny ? `; [ $? != 2 ] || ${check}exit 2` : " || true");
  const powershell =
    (stateDir ? `Set-Item env:CLEAT_STATE_DIR ${quote("powershell", stateDir)}; ` : "") +
    `try { ${commandLine("powershell", words)} } catch {}; ` +
    `${mayDeny ? "if ($LASTEXITCODE -eq 2) { exit 2 }; " : ""}exit 0`;
  return [
    ...ends.flatMap((end) => [posix + end, OLD_TO_ROOT.posix + posix + end]),
    ...[powershell, OLD_TO_ROOT.powershell + powershell],
    words.map((word) => `"${word.replaceAll('"', '""')}"`).join(" "),
  ];
}

function parseOldLine(line: string, moment: Moment): FoundHook | undefined {
  const calls = callsIn(line);
  const inner = line.startsWith("/bin/sh -c ") ? calls[0][2] : line;
  for (const call of calls) {
    const variable = call[0].match(/^CLEAT_STATE_DIR=(.*)/s)?.[1];
    const stateDir = variable ?? (calls[0][1] === "env:CLEAT_STATE_DIR" ? calls[0][2] : undefined);
    const words = call.slice(variable ? 1 : 0, call.at(-1) === "}" ? -1 : undefined);
    const powershellWords = words.slice(0, Math.max(0, words.indexOf("}")));
    const found = [words, powershellWords]
      .find((each) => each.length && oldLines(each, moment, stateDir).includes(inner));
    if (!found) continue;
    const isCertain = /show-toplevel|CLEAT_STATE_DIR|exit 2/.test(inner);
    return { moment, words: found, isCertain };
  }
}

/** The hook that a line runs, or `undefined` for a line that `install --on` has not written. */
export function parseOwnHook(line: string, moment: Moment): FoundHook | undefined {
  // In a line for both shells, PowerShell's half comes first, and sh takes it for one word.
  const posix = line.replace(/^echo "\\" \| Out-Null; .*? #" >\/dev\/null; /s, "");
  for (const call of callsIn(posix.replace(/^try \{ (.*) \} catch \{\};.*/s, "$1"))) {
    const [at, end] = [call.indexOf("run-hook"), call.indexOf("--")];
    if (at < 1 || end < at || call[at + 1] !== "--agent" || end === call.length - 1) continue;
    const allows = call.slice(at, end).filter((word) => word.startsWith("--allow-"));
    return { moment, words: call.slice(end + 1), isCertain: true, runner: call[0], allows };
  }
  return parseOldLine(line, moment);
}

/** The file with a hook's code, where its words show one. */
export function scriptOf(words: string[]): string | undefined {
  const isScript = (word: string) =>
    /^[^-].*\.([cm]?[jt]s|py|(ba|z)?sh|rb|pl|ps1|cmd|bat)$/.test(word) &&
    (!/\s/.test(word) || /^(\.{0,2}|\w:)[\\/]/.test(word));
  // After an interpreter's flags, and its `run`. A later file is only an argument.
  const [first, ...rest] = words;
  const isInterpreter =
    /(^|[\\/])(deno|node|bun|tsx|uv|python[\d.]*|(ba|da|z)?sh|ruby|perl|pwsh)(\.exe)?$/
      .test(first);
  return isScript(first) ? first : isInterpreter ? rest.find(isScript) : undefined;
}

/** What stays the same when a hook is changed: its script, or else its words without the flags. */
function identityOf(words: string[]): string {
  return scriptOf(words)?.replace(/^\.[\\/]/, "") ??
    words.filter((word) => !word.startsWith("-")).join("\0");
}

export function hasSameWords(a: OwnHook, b: Pick<OwnHook, "words">): boolean {
  return a.words.join("\0") === b.words.join("\0");
}

/** Whether installing `command` replaces `found`, or uninstalling it removes that. */
export function isMeant(found: FoundHook, command: UserCommand, isInstall: boolean): boolean {
  const { words, moments } = command;
  if (!moments.includes(found.moment)) return false;
  if (!found.isCertain) return hasSameWords(found, command);
  if (!words.length || identityOf(found.words) === identityOf(words)) return true;
  const file = scriptOf(found.words) ?? found.words[0];
  return !isInstall && !command.isExact && words.length === 1 &&
    [file, file.split(/[\\/]/).at(-1)].includes(words[0]);
}

// `install --on`: one command of the user's, in every agent's config.
import type { Adapter } from "../agents/adapter.ts";
import { readConfig } from "../agents/config_file.ts";
import type { HooksWiring, Moment } from "../agents/wiring.ts";
import { fileInfo } from "../system/files.ts";
import { JsonDocument } from "../system/json_document.ts";
import { commandLine, quote, type Shell } from "../system/shell.ts";
import { asOneCommand, shellFor } from "./hook_command.ts";
import { addHandler, addRequired, handlersIn, removeHandler } from "./hooks_file.ts";
import type { InstallRequest, Plan, UserCommand } from "./plan.ts";

const TO_ROOT = {
  posix: 'cd "$(git rev-parse --show-toplevel 2>/dev/null)" 2>/dev/null; ',
  powershell: "try { Set-Location (git rev-parse --show-toplevel) } catch {}; ",
};

/**
 * Its stdout is the reply. Of its statuses only a 2 before a tool gets through, which denies the
 * call: on some agents any other failure, or a missing program, would block the tool or the prompt.
 */
function lineFor(
  { words, stateDir }: UserCommand,
  moment: Moment,
  shell: Shell,
  isShared?: boolean,
): string {
  const mayDeny = moment === "before-tool";
  const [start, call] = [isShared ? TO_ROOT[shell] : "", commandLine(shell, words)];
  if (shell === "posix") {
    const variable = stateDir ? `CLEAT_STATE_DIR=${quote(shell, stateDir)} ` : "";
    // Python and dash also exit 2 when their script is missing.
    const script = /(^|\/)(python[\d.]*|(da)?sh)$/.test(words[0]) && /^[^-]/.test(words[1] ?? "") &&
      words[1];
    const denial = `; [ $? != 2 ] || ${script ? `[ ! -e ${quote(shell, script)} ] || ` : ""}exit 2`;
    return `${start}${variable}${call}${mayDeny ? denial : " || true"}`;
  }
  const variable = stateDir ? `Set-Item env:CLEAT_STATE_DIR ${quote(shell, stateDir)}; ` : "";
  const denial = mayDeny ? "if ($LASTEXITCODE -eq 2) { exit 2 }; " : "";
  return `${start}${variable}try { ${call} } catch {}; ${denial}exit 0`;
}

function handlerOf(
  wiring: HooksWiring,
  command: UserCommand,
  moment: Moment,
  isShared?: boolean,
): Record<string, unknown> {
  const shell = isShared ? "posix" : shellFor(wiring);
  const line = lineFor(command, moment, shell, isShared);
  const whole = shell === "posix" && wiring.getsHereDocument ? asOneCommand(line) : line;
  return {
    ...wiring.handler(whole, wiring.moments[moment], shell),
    ...isShared && wiring.windowsField &&
      { [wiring.windowsField]: lineFor(command, moment, "powershell", true) },
  };
}

function changeHooks(
  document: JsonDocument,
  wiring: HooksWiring,
  command: UserCommand,
  { action, program }: InstallRequest,
): void {
  for (const moment of command.moments) {
    const event = wiring.moments[moment];
    const handler = handlerOf(wiring, command, moment, program.isShared);
    const found = handlersIn(document, wiring)
      .filter((each) => each.event === event && Object.values(handler).includes(each.command));
    if (action === "uninstall") found.reverse().forEach((each) => removeHandler(document, each));
    else if (!found.length) {
      addRequired(document, wiring);
      addHandler(document, wiring, event, handler);
    }
  }
}

/** A plugin's file is a list of shell lines for each event. */
function changeLists(
  document: JsonDocument,
  { wiring }: Adapter,
  command: UserCommand,
  { action, program }: InstallRequest,
): void {
  for (const moment of command.moments) {
    const event = wiring.moments[moment];
    // On Windows the plugin's shell is cmd.exe.
    const line = Deno.build.os === "windows" && !program.isShared
      ? command.words.map((word) => `"${word.replaceAll('"', '""')}"`).join(" ")
      : lineFor(command, moment, "posix", program.isShared);
    const index = [document.get([event])].flat().indexOf(line);
    if (action === "install" && index < 0) {
      document.ensure([event], "array");
      document.append([event], line);
    } else if (action === "uninstall" && index >= 0) {
      document.remove([event, index]);
      if (document.isBlank([event])) document.remove([event]);
    }
  }
}

export function planUserCommand(
  adapter: Adapter,
  path: string,
  command: UserCommand,
  request: InstallRequest,
): Plan {
  const { wiring } = adapter;
  const before = readConfig(path);
  const document = new JsonDocument(path, before ?? "");
  const untouched = document.text;
  if (wiring.kind === "hooks") changeHooks(document, wiring, command, request);
  else changeLists(document, adapter, command, request);
  if (document.text === untouched) return { before, after: before, repairs: [] };
  const canDelete = wiring.kind === "hooks"
    ? wiring.ownFile && !document.get(["hooks"])
    : document.isBlank([]);
  return {
    before,
    after: canDelete && !fileInfo(path)?.isSymlink ? undefined : document.text,
    repairs: [],
  };
}

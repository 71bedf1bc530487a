import { commandLine, type Shell } from "../../system/shell.ts";
import { hookWords, neverFailing, withPid, withTerminalProbe } from "../common/hook_line.ts";
import { hooksFileWiring, inGroup } from "../common/hooks_file.ts";
import { type HookOptions, onlyFromTheRoot } from "../wiring.ts";

const EVENTS = [
  "SessionStart",
  "BeforeAgent",
  "AfterTool",
  "Notification",
  "PreCompress",
  "AfterAgent",
  "SessionEnd",
];

const PROBES_TERMINAL = ["SessionStart", "BeforeAgent", "SessionEnd"];

function plainLine(options: HookOptions, _event: string, shell: Shell): string {
  return neverFailing(shell, withPid(shell, commandLine(shell, hookWords(options, "gemini"))));
}

export const wiring = hooksFileWiring({
  agent: "gemini",
  configDir: (env, home) => `${env("GEMINI_CLI_HOME") ?? home}/.gemini`,
  userFile: "settings.json",
  projectFile: ".gemini/settings.json",
  events: EVENTS,
  moments: {
    start: "SessionStart",
    prompt: "BeforeAgent",
    "before-tool": "BeforeTool",
    "after-tool": "AfterTool",
    stop: "AfterAgent",
  },
  findsProjectFile: onlyFromTheRoot,
  matchers: { PreCompress: "manual" },
  hookLine(options, event, shell) {
    const line = plainLine(options, event, shell);
    return PROBES_TERMINAL.includes(event) ? withTerminalProbe(shell, line) : line;
  },
  oldHookLine: plainLine,
  handler: (command, _event, _shell, seconds) => ({
    type: "command",
    command,
    timeout: seconds * 1000,
  }),
  listItem: inGroup,
  afterInstall: "Gemini runs hooks only in folders that you have trusted.",
});

import { commandLine, type Shell } from "../../system/shell.ts";
import { asOneCommand, hookWords, neverFailing } from "../common/hook_line.ts";
import { hooksFileWiring, ungrouped } from "../common/hooks_file.ts";
import type { HookOptions } from "../wiring.ts";

function call(options: HookOptions, shell: Shell): string {
  return commandLine(shell, hookWords(options, "cursor"));
}

export const wiring = hooksFileWiring({
  agent: "cursor",
  // CURSOR_CONFIG_DIR does not move the hooks.
  configDir: (_env, home) => `${home}/.cursor`,
  userFile: "hooks.json",
  projectFile: ".cursor/hooks.json",
  events: [
    "sessionStart",
    "beforeSubmitPrompt",
    "postToolUse",
    "preCompact",
    "stop",
    "sessionEnd",
  ],
  moments: {
    start: "sessionStart",
    prompt: "beforeSubmitPrompt",
    "before-tool": "preToolUse",
    "after-tool": "postToolUse",
    stop: "stop",
  },
  failedTool: "postToolUseFailure",
  // In sh it appends the payload as a here-document. In PowerShell it pipes the payload into the
  // line, which must then be a single call.
  hookLine: (options, _event, shell) =>
    shell === "posix"
      ? asOneCommand(shell, neverFailing(shell, call(options, shell)))
      : call(options, shell),
  oldHookLine: (options, _event, shell) => neverFailing(shell, call(options, shell)),
  // The call alone is the same in both shells.
  sharedLine: (options) => call(options, "posix"),
  wrapCommand: asOneCommand,
  handler: (command, _event, _shell, seconds) => ({ command, timeout: seconds }),
  listItem: ungrouped,
  required: { version: 1 },
  afterInstall: "Support for Cursor follows its documentation, and has not been run against it.",
});

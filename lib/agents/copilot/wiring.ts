import { commandLine, type Shell } from "../../system/shell.ts";
import { hookWords, neverFailing, withPid, withTerminalProbe } from "../common/hook_line.ts";
import { hooksFileWiring, ungrouped } from "../common/hooks_file.ts";
import { withCommand } from "../common/plugin_file.ts";
import { MAIL_EVENT } from "../protocol.ts";
import type { HookOptions } from "../wiring.ts";
import { PLUGIN_TEXT } from "./plugin_text.ts";
import { configDir } from "./protocol.ts";

/** That switch turns on more than extensions, so it is the user's to set. */
export const WITH_EXTENSIONS =
  'with --experimental, or with "experimental": true in its settings.json';

const PROBES_TERMINAL = ["sessionStart", "userPromptSubmitted", "sessionEnd"];

/** Payloads do not name their event, so the line must. */
function plainLine(options: HookOptions, event: string, shell: Shell): string {
  const words = hookWords(options, "copilot", "--event", event);
  return neverFailing(shell, withPid(shell, commandLine(shell, words)));
}

const hooks = hooksFileWiring({
  agent: "copilot",
  configDir,
  userFile: "hooks/cleat.json",
  projectFile: ".github/hooks/cleat.json",
  // Never preToolUse: a hook that fails there denies the tool.
  events: [
    "sessionStart",
    "userPromptSubmitted",
    "postToolUse",
    "postToolUseFailure",
    "notification",
    "agentStop",
    "preCompact",
    "sessionEnd",
  ],
  moments: {
    start: "sessionStart",
    prompt: "userPromptSubmitted",
    "before-tool": "preToolUse",
    "after-tool": "postToolUse",
    stop: "agentStop",
  },
  failedTool: "postToolUseFailure",
  hookLine(options, event, shell) {
    const line = plainLine(options, event, shell);
    return PROBES_TERMINAL.includes(event) ? withTerminalProbe(shell, line) : line;
  },
  oldHookLine: plainLine,
  handler: (command, _event, shell, seconds) => ({
    type: "command",
    [shell === "posix" ? "bash" : "powershell"]: command,
    timeoutSec: seconds,
  }),
  listItem: ungrouped,
  commandFields: ["bash", "powershell", "command"],
  windowsField: "powershell",
  required: { version: 1 },
  canDelete: ({ hooks }) => !hooks,
});

const extension = {
  file: "../extensions/cleat/extension.mjs",
  header: PLUGIN_TEXT.split("\n", 1)[0],
  text(options: HookOptions): string {
    const plain = { ...options, collisions: false, rules: false };
    return withCommand(PLUGIN_TEXT, hookWords(plain, "copilot", "--event", MAIL_EVENT));
  },
  afterInstall: `A message wakes Copilot CLI only if it runs ${WITH_EXTENSIONS}.`,
};

export const wiring = { ...hooks, extension };

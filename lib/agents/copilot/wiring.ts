import { commandLine, type Shell } from "../../system/shell.ts";
import { hookWords, neverFailing, withPid, withTerminalProbe } from "../common/hook_line.ts";
import { hooksFileWiring, ungrouped } from "../common/hooks_file.ts";
import { HOOK_TIMEOUT_SECONDS, type HookOptions } from "../wiring.ts";
import { configDir } from "./protocol.ts";

const PROBES_TERMINAL = ["sessionStart", "userPromptSubmitted", "sessionEnd"];

/** Payloads do not name their event, so the line must. */
function plainLine(options: HookOptions, event: string, shell: Shell): string {
  const words = hookWords(options, "copilot", "--event", event);
  return neverFailing(shell, withPid(shell, commandLine(shell, words)));
}

export const wiring = hooksFileWiring({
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
  },
  hookLine(options, event, shell) {
    const line = plainLine(options, event, shell);
    return PROBES_TERMINAL.includes(event) ? withTerminalProbe(shell, line) : line;
  },
  oldHookLine: plainLine,
  handler: (command, _event, shell) => ({
    type: "command",
    [shell === "posix" ? "bash" : "powershell"]: command,
    timeoutSec: HOOK_TIMEOUT_SECONDS,
  }),
  listItem: ungrouped,
  commandFields: ["bash", "powershell", "command"],
  windowsField: "powershell",
  required: { version: 1 },
  canDelete: ({ hooks }) => !hooks,
});

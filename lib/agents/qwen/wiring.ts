import { commandLine } from "../../system/shell.ts";
import { withHome } from "../common/client_files.ts";
import { hookWords, neverFailing, withPid } from "../common/hook_line.ts";
import { hooksFileWiring, inGroup } from "../common/hooks_file.ts";
import { TERMINAL_VARIABLE } from "../protocol.ts";
import { onlyFromTheRoot } from "../wiring.ts";
import { LISTED_VARIABLE } from "./protocol.ts";

// PreToolUse comes after a dialog, and so tells that the call was approved.
const EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "UserPromptExpansion",
  "PermissionRequest",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "Notification",
  "Stop",
  "StopFailure",
  "SubagentStop",
  "PostCompact",
  "SessionEnd",
];

/** A hook runs in a session of its own, with no terminal, so this asks for that of its parent. */
const TERMINAL_PROBE =
  `${TERMINAL_VARIABLE}=$(ps -o tty= -p $PPID 2>/dev/null | grep -q '[0-9]'; echo $?) `;

/** What goes before the call in sh, to find out what the payload does not say. */
const PROBES: Record<string, string> = {
  SessionStart: TERMINAL_PROBE,
  SessionEnd: TERMINAL_PROBE,
  Stop: `${LISTED_VARIABLE}=$(test -e "\${QWEN_HOME:-$HOME/.qwen}/sessions/$PPID.json"; echo $?) `,
};

export const wiring = hooksFileWiring({
  agent: "qwen",
  configDir: (env, home) => withHome(env("QWEN_HOME") ?? `${home}/.qwen`, env),
  userFile: "settings.json",
  projectFile: ".qwen/settings.json",
  events: EVENTS,
  moments: {
    start: "SessionStart",
    prompt: "UserPromptSubmit",
    "before-tool": "PreToolUse",
    "after-tool": "PostToolUse",
    stop: "Stop",
  },
  failedTool: "PostToolUseFailure",
  findsProjectFile: onlyFromTheRoot,
  matchers: { Notification: "idle_prompt" },
  hookLine(options, event, shell) {
    const line = commandLine(shell, hookWords(options, "qwen"));
    // Qwen does not wait for this one, and leaves it to a helper process.
    const call = event === "StopFailure" ? line : withPid(shell, line);
    return `${shell === "posix" && PROBES[event] || ""}${neverFailing(shell, call)}`;
  },
  handler: (command, _event, shell, seconds) => ({
    type: "command",
    command,
    ...shell === "powershell" && { shell },
    timeout: seconds,
  }),
  listItem: inGroup,
});

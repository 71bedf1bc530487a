import { HOOK_TIMEOUT_SECONDS, type HooksWiring } from "../wiring.ts";
import { configDir } from "./protocol.ts";

export const wiring: HooksWiring = {
  kind: "hooks",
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
  handler: (command, _event, shell) => ({
    type: "command",
    [shell === "posix" ? "bash" : "powershell"]: command,
    timeoutSec: HOOK_TIMEOUT_SECONDS,
  }),
  commandFields: ["bash", "powershell", "command"],
  windowsField: "powershell",
  grouped: false,
  required: { version: 1 },
  passEvent: true,
  passPid: true,
  probesTerminal: ["sessionStart", "userPromptSubmitted", "sessionEnd"],
  ownFile: true,
};

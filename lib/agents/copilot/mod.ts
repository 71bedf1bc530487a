import { type Adapter, HOOK_TIMEOUT_SECONDS } from "../adapter.ts";
import { dialect } from "./events.ts";

export const copilot: Adapter = {
  ...dialect,
  name: "copilot",
  label: "Copilot CLI",
  // Claude Code's payloads never carry a timestamp.
  recognises: (payload) => "timestamp" in payload || "sessionId" in payload,
  alsoRuns: "claude",
  wiring: {
    kind: "hooks",
    configDir: (env, home) => env("COPILOT_HOME") ?? `${home}/.copilot`,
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
    handler: (command, _event, shell) => ({
      type: "command",
      [shell === "posix" ? "bash" : "powershell"]: command,
      timeoutSec: HOOK_TIMEOUT_SECONDS,
    }),
    grouped: false,
    required: { version: 1 },
    passEvent: true,
    passPid: true,
    ownFile: true,
  },
  launch: {
    program: "copilot",
    canFork: false,
    shellVariable: "COPILOT_AGENT_SESSION_ID",
    args: ({ token, prompt, extra }) => [
      ...extra,
      ...token ? [`--resume=${token}`] : [],
      ...prompt === undefined ? [] : [`--prompt=${prompt}`],
    ],
  },
};

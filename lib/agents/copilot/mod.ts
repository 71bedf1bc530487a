import { type Adapter, HOOK_TIMEOUT_SECONDS } from "../adapter.ts";
import { dialect } from "./dialect.ts";

export const copilot: Adapter = {
  ...dialect,
  name: "copilot",
  label: "Copilot CLI",
  // Its Claude-like payloads differ by a timestamp, and by a transcript that is absent or its own.
  recognises: (payload) =>
    "sessionId" in payload ||
    ("timestamp" in payload &&
      String(payload.transcript_path ?? "events.jsonl").endsWith("events.jsonl")),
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

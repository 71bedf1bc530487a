import { readText } from "../../base/files.ts";
import { HOOK_TIMEOUT_SECONDS, type HooksWiring } from "../wiring.ts";

export const wiring: HooksWiring = {
  kind: "hooks",
  configDir: (env, home) => env("CODEX_HOME") ?? `${home}/.codex`,
  userFile: "hooks.json",
  projectFile: ".codex/hooks.json",
  events: [
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "PermissionRequest",
    "PostCompact",
    "SubagentStop",
    "Stop",
    "Interrupt",
    "SessionEnd",
  ],
  handler: (command, event) => ({
    type: "command",
    command,
    // Three seconds is the most that Codex allows an end.
    timeout: event === "SessionEnd" ? 3 : HOOK_TIMEOUT_SECONDS,
  }),
  grouped: true,
  strictJson: true,
  // An approval names its file. Only Codex can tell whether one still holds.
  isApproved: (configDir, file) =>
    (readText(`${configDir}/config.toml`) ?? "").replace(/\\+/g, "/").includes(`${file}:`),
  afterInstall: "Start `codex` and approve the new hooks. Until then it skips them.",
};

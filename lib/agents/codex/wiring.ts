import { readText } from "../../base/files.ts";
import { HOOK_TIMEOUT_SECONDS, type HooksWiring } from "../wiring.ts";
import { QUESTION_TOOL } from "./dialect.ts";

export const wiring: HooksWiring = {
  kind: "hooks",
  configDir: (env, home) => env("CODEX_HOME") ?? `${home}/.codex`,
  userFile: "hooks.json",
  projectFile: ".codex/hooks.json",
  events: [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PermissionRequest",
    "PostCompact",
    "SubagentStop",
    "Stop",
    "Interrupt",
    "SessionEnd",
  ],
  matchers: { PreToolUse: QUESTION_TOOL },
  handler: (command, event) => ({
    type: "command",
    command,
    // Three seconds is the most that Codex allows these two.
    timeout: event === "SessionEnd" || event === "Interrupt" ? 3 : HOOK_TIMEOUT_SECONDS,
  }),
  windowsField: "commandWindows",
  grouped: true,
  passPid: true,
  strictJson: true,
  // An approval names its file. Only Codex can tell whether one still holds.
  isApproved: (configDir, file) =>
    (readText(`${configDir}/config.toml`) ?? "").replace(/\\+/g, "/").includes(`${file}:`),
  afterInstall: "Start `codex` and approve the new hooks. Until then it skips them.",
  advice: (configDir) =>
    /^[^#\n]*\bdaemon_auto_start\s*=\s*false/m.test(readText(`${configDir}/config.toml`) ?? "")
      ? undefined
      : {
        code: "shared_daemon",
        message:
          "Under its daemon, a Codex that `cleat open` did not start hides /clear and a closed pane",
        fix:
          `Set features.daemon_auto_start = false in ${configDir}/config.toml, and stop a daemon that runs`,
      },
};

// How to run each real client offline. `configure` writes its settings into the scratch home and
// returns its environment. `headless` gives the arguments for one prompt, resuming `id` if given.

import { CLIENTS_DIR } from "./paths.js";

const write = (box, path, value) =>
  box.write(`${box.home}/${path}`, JSON.stringify(value, null, 2));

/** Makes an `addHook`, which puts a user's own command after cleat's in a JSON file. */
const appendTo = (path, entry) => (box, event, command) => {
  const file = JSON.parse(Deno.readTextFileSync(`${box.home}/${path}`));
  ((file.hooks ?? file)[event] ??= []).push(entry(command));
  write(box, path, file);
};
const group = (command) => ({ hooks: [{ type: "command", command }] });

export const CLIENTS = {
  claude: {
    promptEvent: "UserPromptSubmit",
    addHook: appendTo(".claude/settings.json", group),
    configure(box, url) {
      write(box, ".claude/settings.json", {
        permissions: { defaultMode: "default", allow: ["Bash", "Read", "Skill", "Agent"] },
      });
      write(box, ".claude.json", {
        hasCompletedOnboarding: true,
        theme: "dark",
        hasSeenAutoDefaultNudge: true,
        customApiKeyResponses: { approved: ["dummy-key"], rejected: [] },
        projects: { [box.project]: { hasTrustDialogAccepted: true } },
      });
      return {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: "dummy-key",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        DISABLE_AUTOUPDATER: "1",
        DISABLE_TELEMETRY: "1",
        DISABLE_ERROR_REPORTING: "1",
      };
    },
    headless: (prompt, id) => ["-p", prompt, ...id ? ["--resume", id] : []],
  },
  codex: {
    promptEvent: "UserPromptSubmit",
    addHook: appendTo(".codex/hooks.json", group),
    configure(box, url) {
      box.write(
        `${box.home}/.codex/config.toml`,
        `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
features.daemon_updates = false
analytics.enabled = false
model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_KEY", wire_api = "responses" }
[projects.${JSON.stringify(box.project)}]
trust_level = "trusted"
`,
      );
      return { MOCK_KEY: "dummy" };
    },
    // Stands in for the approval that a user gives once.
    flags: ["--dangerously-bypass-hook-trust"],
    headless(prompt, id) {
      return ["exec", ...this.flags, ...id ? ["resume", id] : [], prompt];
    },
  },
  gemini: {
    promptEvent: "BeforeAgent",
    addHook: appendTo(".gemini/settings.json", group),
    configure(box, url) {
      write(box, ".gemini/settings.json", {
        security: { auth: { selectedType: "gemini-api-key" } },
        model: { name: "gemini-2.5-pro" },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
      });
      write(box, ".gemini/trustedFolders.json", {
        [box.project]: "TRUST_FOLDER",
        [`${box.project}.cleat`]: "TRUST_FOLDER",
      });
      return { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: url };
    },
    headless: (prompt, id) => ["-p", prompt, ...id ? ["-r", id] : []],
  },
  copilot: {
    promptEvent: "userPromptSubmitted",
    addHook(box, event, bash) {
      // Ahead of cleat's own hook, whose silence must not erase the text.
      const file = JSON.parse(Deno.readTextFileSync(`${box.home}/.copilot/hooks/cleat.json`));
      file.hooks[event].unshift({ bash });
      write(box, ".copilot/hooks/cleat.json", file);
    },
    configure(box, url) {
      write(box, ".copilot/config.json", { trustedFolders: [box.project], banner: "never" });
      return {
        COPILOT_OFFLINE: "true",
        COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
        COPILOT_PROVIDER_API_KEY: "dummy-key",
        COPILOT_MODEL: "gpt-4.1",
        COPILOT_AUTO_UPDATE: "false",
        // It unpacks itself here, once for all tests.
        XDG_CACHE_HOME: `${CLIENTS_DIR}/cache`,
      };
    },
    flags: ["--allow-all-tools"],
    headless(prompt, id) {
      return ["-p", prompt, ...this.flags, ...id ? ["--resume", id] : []];
    },
  },
  opencode: {
    promptEvent: "prompt",
    addHook: appendTo(".config/opencode/cleat-hooks.json", String),
    configure(box, url) {
      write(box, ".config/opencode/opencode.json", {
        autoupdate: false,
        share: "disabled",
        model: "mock/m",
        enabled_providers: ["mock"],
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "dummy" },
            models: { m: { limit: { context: 200_000, output: 8000 } } },
          },
        },
      });
      write(box, ".config/opencode/cleat-hooks.json", {});
      // With its plugin package in place it has nothing to download.
      for (const name of ["node_modules", "package.json", "package-lock.json"]) {
        Deno.symlinkSync(`${CLIENTS_DIR}/${name}`, `${box.home}/.config/opencode/${name}`);
      }
      const off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"];
      return Object.fromEntries(off.map((what) => [`OPENCODE_DISABLE_${what}`, "1"]));
    },
    headless: (prompt, id) => ["run", ...id ? ["-s", id] : [], prompt],
  },
};

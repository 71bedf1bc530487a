// How to run each real client offline. `configure` writes its settings into the scratch home and
// returns its environment. `headless` gives the arguments for one prompt, resuming `id` if given.

const write = (box, path, value) =>
  box.write(`${box.home}/${path}`, JSON.stringify(value, null, 2));

export const CLIENTS = {
  claude: {
    configure(box, url) {
      write(box, ".claude/settings.json", {
        permissions: { defaultMode: "default", allow: ["Bash", "Read", "Skill", "Agent"] },
      });
      write(box, ".claude.json", {
        hasCompletedOnboarding: true,
        theme: "dark",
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
};

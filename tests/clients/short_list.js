// The clients that run only the tour of states.e2e.js and the tests of short_list.e2e.js, which keeps
// the suite's time down. Each entry is one of clients.js, with its `calls` as in tool_calls.js and
// its `ui` as in interfaces.js.

const write = (box, path, value) =>
  box.write(`${box.home}/${path}`, JSON.stringify(value, null, 2));

const options = ["Postgres", "SQLite"].map((label) => ({ label, description: `Use ${label}` }));

const qwenShell = (command) => ({
  tool: "run_shell_command",
  input: { command, is_background: false },
});

const piShell = (command) => ({ tool: "bash", input: { command } });

/** pi has no dialog of its own. Its users add such an extension. */
const PI_DIALOGS = `export default function (pi) {
  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    if (toolName !== "bash" || await ctx.ui.confirm("May it run " + input.command, "")) return;
    ctx.abort();
    return { block: true };
  });
  pi.registerTool({
    name: "question",
    description: "Ask",
    parameters: { type: "object", properties: { text: { type: "string" } } },
    async execute(_id, { text }, _signal, _update, ctx) {
      return { content: [{ type: "text", text: await ctx.ui.select(text, ["Postgres", "SQLite"]) }] };
    },
  });
}`;

export const SHORT_LIST = {
  qwen: {
    configure(box, url) {
      write(box, ".qwen/settings.json", {
        security: { auth: { selectedType: "openai" } },
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        tools: { approvalMode: "default" },
        // These would send requests of their own, and so take turns from the script.
        memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
        ui: { enableFollowupSuggestions: false },
      });
      return { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "dummy", OPENAI_MODEL: "mock" };
    },
    flags: ["--yolo"],
    headless: (prompt, id) => ["--yolo", "-p", prompt, ...id ? ["-r", id] : []],
    calls: {
      shell: qwenShell,
      read: (path) => ({ tool: "read_file", input: { file_path: path } }),
      write: (path) => ({ tool: "write_file", input: { file_path: path, content: "new\n" } }),
    },
    ui: {
      ready: /Ask permissions|YOLO mode/,
      busy: /esc to cancel/i,
      dialog: /allow once/i,
      shell: qwenShell,
      question: (question) => ({
        tool: "ask_user_question",
        input: { questions: [{ question, header: "Database", options, multiSelect: false }] },
      }),
      clear: "/clear",
      exit: "/quit",
    },
  },
  pi: {
    configure(box, url) {
      const models = [{ id: "mock-model" }];
      write(box, ".pi/agent/models.json", {
        providers: {
          mock: { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "dummy", models },
        },
      });
      write(box, ".pi/agent/settings.json", {
        defaultProvider: "mock",
        defaultModel: "mock-model",
        enableInstallTelemetry: false,
      });
      return { PI_OFFLINE: "1", PI_TELEMETRY: "0" };
    },
    headless: (prompt, id) => [...id ? ["--session", id] : [], "-p", prompt],
    calls: {
      shell: piShell,
      read: (path) => ({ tool: "read", input: { path } }),
      write: (path) => ({ tool: "write", input: { path, content: "new\n" } }),
    },
    ui: {
      prepare: (box) => box.write(`${box.home}/.pi/agent/extensions/dialogs.js`, PI_DIALOGS),
      ready: /mock-model/,
      busy: /Working/,
      dialog: /May it run/,
      shell: piShell,
      question: (text) => ({ tool: "question", input: { text } }),
      clear: "/new",
      exit: "/quit",
    },
  },
};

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
};

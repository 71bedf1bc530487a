// The turn with which the mock model makes each client read, print or write a file.
const patchOf = (path) => `*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch`;

export const CALLS = {
  claude: {
    shell: (command) => ({ tool: "Bash", input: { command } }),
    read: (path) => ({ tool: "Read", input: { file_path: path } }),
    write: (path) => ({ tool: "Write", input: { file_path: path, content: "new\n" } }),
    mayWrite: ["--permission-mode", "acceptEdits"],
    mayReach: (dir) => ["--add-dir", dir],
  },
  codex: {
    shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
    read: (path) => CALLS.codex.shell(`sed -n '1,200p' ${path}`),
    write: (path) => CALLS.codex.shell(`apply_patch <<'EOF'\n${patchOf(path)}\nEOF`),
    mayWrite: ["--sandbox", "danger-full-access"],
    mayReach: () => [],
  },
  gemini: {
    shell: (command) => ({ tool: "run_shell_command", input: { command } }),
    read: (path) => ({ tool: "read_file", input: { file_path: path } }),
    write: (path) => ({ tool: "write_file", input: { file_path: path, content: "new\n" } }),
    mayWrite: ["--yolo"],
    mayReach: (dir) => ["--include-directories", dir],
  },
  copilot: {
    shell: (command) => ({ tool: "bash", input: { command, description: "Look" } }),
    read: (path) => ({ tool: "view", input: { path } }),
    write: (path) => ({ tool: "create", input: { path, file_text: "new\n" } }),
    mayWrite: [],
    mayReach: () => ["--allow-all-paths"],
  },
  opencode: {
    shell: (command) => ({ tool: "bash", input: { command, description: "Look" } }),
    read: (path) => ({ tool: "read", input: { filePath: path } }),
    write: (path) => ({ tool: "write", input: { filePath: path, content: "new\n" } }),
    mayWrite: [],
    mayReach: () => [],
  },
};

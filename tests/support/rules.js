import { claudePayload, contextOf } from "./box.js";

export const mdc = (globs, body) =>
  `---\ndescription: Style\nglobs: ${globs}\nalwaysApply: false\n---\n${body}\n`;
export const claudeRule = (paths, body) => `---\npaths:\n  - "${paths}"\n---\n\n${body}\n`;
export const copilotRule = (applyTo, body) => `---\napplyTo: "${applyTo}"\n---\n${body}\n`;

/** One rule for `src` in each format, and one for elsewhere. Each body is a word that starts with MARK. */
export const FOUR_RULES = {
  ".claude/rules/a.md": claudeRule("src/**/*.ts", "MARKCLAUDE"),
  ".cursor/rules/b.mdc": mdc("**/*.ts,*.tsx", "MARKCURSOR"),
  ".github/instructions/c.instructions.md": copilotRule("src/**", "MARKCOPILOT"),
  ".cursor/rules/d.mdc": mdc("docs/**", "MARKELSEWHERE"),
};

export function writeAll(box, files, dir = box.project) {
  for (const [path, text] of Object.entries(files)) box.write(`${dir}/${path}`, text);
}

export const marksIn = (text) => [...text.matchAll(/MARK(\w+)/g)].map(([, word]) => word);

const common = (tools, promptEvent, toolEvent) => (id, cwd, [does, subject]) =>
  does === "prompt"
    ? claudePayload(promptEvent, id, { cwd, prompt: "Go" })
    : claudePayload(toolEvent, id, { cwd, ...tools(does, subject) });

const named = (names) => (does, subject) => ({
  tool_name: names[does],
  tool_input: { [does === "shell" ? "command" : "file_path"]: subject },
});

const PAYLOADS = {
  claude: common(
    named({ read: "Read", edit: "Write", shell: "Bash" }),
    "UserPromptSubmit",
    "PostToolUse",
  ),
  codex: common(
    (does, subject) => ({
      tool_name: does === "edit" ? "apply_patch" : "Bash",
      tool_input: {
        command: {
          read: `sed -n '1,80p' '${subject}'`,
          shell: subject,
          edit: `*** Begin Patch\n${
            [subject].flat().map((f) => `*** Update File: ${f}\n`).join("")
          }`,
        }[does],
      },
    }),
    "UserPromptSubmit",
    "PostToolUse",
  ),
  gemini: common(
    named({ read: "read_file", edit: "write_file", shell: "run_shell_command" }),
    "BeforeAgent",
    "AfterTool",
  ),
  copilot: (sessionId, cwd, [does, subject]) =>
    does === "prompt" ? { sessionId, cwd, prompt: "Go" } : {
      sessionId,
      cwd,
      toolName: { read: "view", edit: "create", shell: "bash" }[does],
      toolArgs: { [does === "shell" ? "command" : "path"]: subject },
      toolResult: {},
    },
  opencode: (providerSession, cwd, [does, filePath]) => ({
    agent: "opencode",
    providerSession,
    cwd,
    ...does === "prompt" ? { event: "prompt" } : {
      event: "tool",
      tool: { name: does, args: { filePath } },
    },
  }),
};

/** A conversation whose steps each resolve to what the hook tells the model. */
export function conversation(box, agent, options = {}) {
  const { id = crypto.randomUUID(), cwd = box.project, flags = ["--rules"], env, fields } = options;
  const send = async (input) => {
    const stdout = await box.ok(["hook", agent, ...flags], { input: { ...input, ...fields }, env });
    return contextOf(stdout, agent);
  };
  const step = (does) => (subject) => send(PAYLOADS[agent](id, cwd, [does, subject]));
  return {
    id,
    prompt: step("prompt"),
    read: step("read"),
    edit: step("edit"),
    shell: step("shell"),
    event: (name, more) => send(claudePayload(name, id, { cwd, ...more })),
  };
}

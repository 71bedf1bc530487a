import type { Mock } from "../mock.ts";
import type { Tools } from "../common/mock.ts";

const TOOLS: Tools = {
  shell: (command) => ["bash", { command, description: "Run it" }],
  read: (path) => ["view", { path }],
  edit: (path) => ["edit", { path, old_str: "old", new_str: "new" }],
};

export const mock: Mock = {
  payload({ moment, session, cwd, prompt, tool }) {
    const [toolName, toolArgs] = tool ? TOOLS[tool.kind](tool.argument) : [];
    return {
      sessionId: session,
      timestamp: Date.now(),
      cwd,
      ...moment === "start" && { source: "new" },
      ...moment === "prompt" && { prompt },
      ...moment === "compact" && { trigger: "manual" },
      ...tool && { toolName, toolArgs },
      ...moment === "after-tool" && { toolResult: { resultType: "success", textResultForLlm: "" } },
    };
  },
  read: ({ additionalContext: text, permissionDecision, permissionDecisionReason }) => ({
    text,
    denied: permissionDecision === "deny" && permissionDecisionReason,
  }),
};

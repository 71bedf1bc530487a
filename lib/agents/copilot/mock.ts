import type { Mock } from "../mock.ts";
import { commonSentBack, type Tools } from "../common/mock.ts";

const TOOLS: Tools = {
  shell: (command) => ["bash", { command, description: "Run it" }],
  read: (path) => ["view", { path }],
  edit: (path, written = "new") => ["edit", { path, old_str: "old", new_str: written }],
};

export const mock: Mock = {
  payload({ moment, session, cwd, prompt, tool }) {
    const [toolName, toolArgs] = tool ? TOOLS[tool.kind](tool.argument, tool.written) : [];
    return {
      sessionId: session,
      timestamp: Date.now(),
      cwd,
      ...moment === "start" && { source: "new" },
      ...moment === "prompt" && { prompt },
      ...moment === "compact" && { trigger: "manual" },
      ...tool && { toolName, toolArgs },
      ...moment === "after-tool" &&
        (tool?.failed
          ? { error: tool.result ?? "" }
          : { toolResult: { resultType: "success", textResultForLlm: tool?.result ?? "" } }),
      ...moment === "stop" && { stopReason: "end_turn" },
    };
  },
  read: ({ additionalContext: text, permissionDecision, permissionDecisionReason }) => ({
    text,
    denied: permissionDecision === "deny" && permissionDecisionReason,
  }),
  sentBack: commonSentBack,
  promptsWhenSentBack: true,
};

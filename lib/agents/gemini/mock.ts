import type { Mock } from "../mock.ts";
import { commonPayload, commonSentBack, type Tools } from "../common/mock.ts";
import { objectOf } from "../common/client_files.ts";
import { wiring } from "./wiring.ts";

const TOOLS: Tools = {
  shell: (command) => ["run_shell_command", { command, description: "Run it" }],
  read: (path) => ["read_file", { file_path: path }],
  edit: (path, written = "new") => ["replace", {
    file_path: path,
    instruction: "Change it",
    old_string: "old",
    new_string: written,
  }],
};

export const mock: Mock = {
  payload(mockEvent) {
    const { moment, session } = mockEvent;
    const name = moment === "compact" ? "PreCompress" : wiring.moments[moment];
    return {
      ...commonPayload(mockEvent, name, TOOLS, {
        llmContent: mockEvent.tool?.result ?? "",
        returnDisplay: "",
        ...mockEvent.tool?.failed && { error: { message: mockEvent.tool.result ?? "" } },
      }),
      transcript_path: `/home/dev/.gemini/tmp/project/chats/session-${session}.jsonl`,
      timestamp: new Date().toISOString(),
      ...moment === "compact" && { trigger: "manual" },
    };
  },
  read: ({ decision, reason, hookSpecificOutput }, moment) => ({
    text: ["prompt", "after-tool"].includes(moment) &&
      objectOf(hookSpecificOutput).additionalContext,
    denied: (decision === "deny" || decision === "block") && reason,
  }),
  sentBack: commonSentBack,
  promptsWhenSentBack: true,
};

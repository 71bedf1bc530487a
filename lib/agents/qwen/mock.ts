import {
  commonPayload,
  commonReader,
  commonSentBack,
  failureFields,
  type Tools,
} from "../common/mock.ts";
import type { Mock } from "../mock.ts";
import { wiring } from "./wiring.ts";

const TOOLS: Tools = {
  shell: (command) => ["run_shell_command", { command, is_background: false }],
  read: (path) => ["read_file", { file_path: path }],
  edit: (
    path,
    written = "new",
  ) => ["edit", { file_path: path, old_string: "old", new_string: written }],
};

export const mock: Mock = {
  payload(mockEvent) {
    const { moment, session, prompt } = mockEvent;
    const name = moment === "compact" ? "PostCompact" : wiring.moments[moment];
    return {
      ...commonPayload(mockEvent, name, TOOLS, {
        llmContent: mockEvent.tool?.result ?? "",
        returnDisplay: "",
      }),
      ...failureFields(mockEvent),
      transcript_path: `/home/dev/.qwen/projects/-home-dev-project/chats/${session}.jsonl`,
      timestamp: new Date().toISOString(),
      permission_mode: "default",
      ...moment === "prompt" && { submitted_prompt: prompt },
      ...moment === "compact" && { trigger: "manual" },
    };
  },
  read(reply, moment) {
    const { text, denied } = commonReader(wiring.moments)(reply, moment);
    return { text: moment !== "before-tool" && text, denied };
  },
  sentBack: commonSentBack,
};

import type { Mock } from "../mock.ts";
import {
  commonPayload,
  commonReader,
  commonSentBack,
  failureFields,
  type Tools,
} from "../common/mock.ts";
import { wiring } from "./wiring.ts";

const TOOLS: Tools = {
  shell: (command) => ["Bash", { command, description: "Run it" }],
  read: (path) => ["Read", { file_path: path }],
  edit: (
    path,
    written = "new",
  ) => ["Edit", { file_path: path, old_string: "old", new_string: written, replace_all: false }],
};

export const mock: Mock = {
  payload(mockEvent) {
    const { moment, session, tool } = mockEvent;
    const name = wiring.moments[moment === "compact" ? "start" : moment];
    return {
      ...commonPayload(mockEvent, name, TOOLS, { stdout: tool?.result ?? "", stderr: "" }),
      ...failureFields(mockEvent),
      transcript_path: `/home/dev/.claude/projects/-project/${session}.jsonl`,
      ...moment === "compact" && { source: "compact" },
      ...name !== wiring.moments.start && { permission_mode: "default" },
      ...tool && { tool_use_id: "toolu_1" },
    };
  },
  read: commonReader(wiring.moments),
  sentBack: (reply) => commonSentBack(reply) || commonReader(wiring.moments)(reply, "stop").text,
};

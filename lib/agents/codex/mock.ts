import { quote } from "../../system/shell.ts";
import type { Mock } from "../mock.ts";
import { commonPayload, commonReader, commonSentBack, type Tools } from "../common/mock.ts";
import { wiring } from "./wiring.ts";

const TOOLS: Tools = {
  shell: (command) => ["Bash", { command }],
  read: (path) => ["Bash", { command: `sed -n '1,200p' ${quote("posix", path)}` }],
  edit: (path, written = "new") => ["apply_patch", {
    command: `*** Begin Patch\n*** Update File: ${path}\n@@\n-old\n+${
      written.replaceAll("\n", "\n+")
    }\n*** End Patch`,
  }],
};

export const mock: Mock = {
  payload(mockEvent) {
    const { moment, session, tool } = mockEvent;
    const name = moment === "compact" ? "PostCompact" : wiring.moments[moment];
    return {
      ...commonPayload(mockEvent, name, TOOLS, tool?.result ?? ""),
      transcript_path:
        `/home/dev/.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-${session}.jsonl`,
      model: "gpt-5.5",
      permission_mode: "default",
      ...moment !== "start" && { turn_id: "turn-1" },
      ...tool && { tool_use_id: "call_1" },
    };
  },
  read: commonReader(wiring.moments),
  sentBack: commonSentBack,
};

// What cleat's plugin sends, and what it takes from a reply.
import type { Mock } from "../mock.ts";
import type { Tools } from "../common/mock.ts";

const TOOLS: Tools = {
  shell: (command) => ["bash", { command }],
  read: (filePath) => ["read", { filePath }],
  edit: (filePath, written = "new") => ["edit", { filePath, oldString: "old", newString: written }],
};

export const mock: Mock = {
  payload({ moment, session, cwd, prompt, tool }) {
    const [name, args] = tool ? TOOLS[tool.kind](tool.argument, tool.written) : [];
    const isBefore = moment === "before-tool";
    return {
      agent: "opencode",
      event: tool ? "tool" : moment,
      providerSession: session,
      cwd,
      ...moment === "start" && { source: "startup" },
      ...moment === "stop" && { ownEnd: true },
      ...moment === "prompt" && { prompt },
      ...tool &&
        {
          tool: {
            name,
            args,
            ...isBefore ? { phase: "before" } : { result: tool.result, failed: tool.failed },
          },
        },
      ...isBefore && { mute: true },
    };
  },
  read: ({ context, deny }, moment) => ({
    text: ["prompt", "after-tool"].includes(moment) && context,
    denied: deny,
  }),
  sentBack: ({ goOn }) => goOn,
};

// What cleat's extension sends, and what it takes from a reply.
import type { Tools } from "../common/mock.ts";
import type { Mock } from "../mock.ts";

const TOOLS: Tools = {
  shell: (command) => ["bash", { command }],
  read: (path) => ["read", { path }],
  edit: (
    path,
    written = "new",
  ) => ["edit", { path, edits: [{ oldText: "old", newText: written }] }],
};

export const mock: Mock = {
  payload({ moment, session, cwd, prompt, tool }) {
    const [name, args] = tool ? TOOLS[tool.kind](tool.argument, tool.written) : [];
    const isBefore = moment === "before-tool";
    return {
      agent: "pi",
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
            outcome: isBefore ? "pending" : tool.failed ? "failed" : "done",
            ...!isBefore && { result: tool.result },
          },
          mute: isBefore,
        },
    };
  },
  read: ({ context, deny }, moment) => ({
    text: moment !== "before-tool" && context,
    denied: deny,
  }),
  sentBack: ({ goOn }) => goOn,
};

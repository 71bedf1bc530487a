// pi has no hook commands. The extension sends cleat's own event JSON, with a few more fields.
import { isObject } from "../../system/schema.ts";
import { readToolCall, type ToolTable } from "../common/tools.ts";
import { plugin } from "../custom/protocol.ts";
import { type AgentProtocol, Match } from "../protocol.ts";
import { rules } from "./rules.ts";

const TOOLS: ToolTable = {
  bash: ["shell", "command"],
  powershell: ["shell", "command"],
  read: ["read", "path"],
  edit: ["edit", "path"],
  write: ["edit", "path"],
};

export const protocol: AgentProtocol = {
  ...plugin,
  name: "pi",
  rules,
  match: ({ agent }) => agent === "pi" ? Match.certain : Match.none,
  commandVariables: ({ providerSession }) => ({ PI_SESSION_ID: providerSession }),
  oneConversationPerProcess: true,
  toEvent(payload, caller) {
    const event = plugin.toEvent(payload, caller);
    if (!isObject(payload.tool)) return event;
    const { name, args: input, outcome: told, result } = payload.tool;
    const outcome = told === "pending" || told === "failed" ? told : "done";
    const call = readToolCall(TOOLS, { name, input, outcome, result }, {
      ...caller,
      cwd: event.cwd,
    });
    // The extension tells when a dialog closes. Meanwhile another tool may finish.
    return { ...event, ...call, answers: "none" };
  },
};

// pi has no hook commands. The extension sends cleat's own event JSON, with a few more fields.
import { isObject } from "../../system/schema.ts";
import { PLUGIN_REPLIES } from "../common/plugin_protocol.ts";
import { readToolCall, type ToolTable } from "../common/tools.ts";
import { custom } from "../custom/protocol.ts";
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
  ...custom,
  ...PLUGIN_REPLIES,
  name: "pi",
  rules,
  match: ({ agent }) => agent === "pi" ? Match.certain : Match.none,
  commandVariables: ({ providerSession }) => ({ PI_SESSION_ID: providerSession }),
  oneConversationPerProcess: true,
  toEvent(payload, caller) {
    const event = {
      ...custom.toEvent(payload, caller),
      hasTerminal: typeof payload.terminal === "boolean" ? payload.terminal : undefined,
      isMute: payload.mute === true,
      isOwnEnd: payload.ownEnd === true || undefined,
    };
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
  delivery: (event) => event.isMute ? undefined : custom.delivery(event),
};

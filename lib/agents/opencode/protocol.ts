// opencode has no hook commands. The plugin sends cleat's own event JSON, with a few more fields.
import { resolve } from "../../system/path.ts";
import { type Env, homeDir } from "../../system/platform.ts";
import { isObject } from "../../system/schema.ts";
import { readToolCall, type ToolTable } from "../common/tools.ts";
import { plugin } from "../custom/protocol.ts";
import { type AgentProtocol, Match } from "../protocol.ts";
import { rules } from "./rules.ts";

const TOOLS: ToolTable = {
  bash: ["shell", "command", "workdir"],
  shell: ["shell", "command", "workdir"],
  read: ["read", "filePath"],
  edit: ["edit", "filePath"],
  write: ["edit", "filePath"],
  apply_patch: ["patch", "patchText"],
  patch: ["patch", "patchText"],
  skill: ["skill", "name"],
};

/** One database holds all conversations. */
export function databaseOf(env: Env): string | undefined {
  const home = homeDir(env);
  const data = env("XDG_DATA_HOME") ?? (home && `${home}/.local/share`);
  return data && resolve(data, "opencode", env("OPENCODE_DB") ?? "opencode.db");
}

export const protocol: AgentProtocol = {
  ...plugin,
  name: "opencode",
  rules,
  match: ({ agent }) => agent === "opencode" ? Match.certain : Match.none,
  toEvent(payload, caller) {
    const { env } = caller;
    const event = {
      ...plugin.toEvent(payload, caller),
      transcript: databaseOf(env),
      major: typeof payload.major === "number" ? payload.major : undefined,
      answers: payload.asking === true ? "none" as const : undefined,
      // The plugin tells only of the one that is on screen.
      isNextDialog: true,
    };
    if (!isObject(payload.tool)) return event;
    const { name, args, phase, result, failed } = payload.tool;
    // opencode 2 has other names for these two arguments.
    const input = isObject(args) ? { filePath: args.path, name: args.id, ...args } : args;
    const ending = failed === true ? "failed" : "done";
    const outcome = event.kind === "tool" && phase !== "before" ? ending : "pending";
    const call = readToolCall(TOOLS, { name, input, outcome, result }, { cwd: event.cwd, env });
    if (call.tool) call.tool.input = args;
    return { ...event, ...call };
  },
  delivery: (event) => event.kind === "start" ? undefined : plugin.delivery(event),
};

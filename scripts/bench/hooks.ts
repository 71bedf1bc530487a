import { recording } from "../lib/payloads.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { type Case, execRun, type Run } from "./measure.ts";

type Payload = { session_id: string; [field: string]: unknown };

/** Claude Code's recorded payload for an event, under another session id. */
export function payload(event: string, id: string): Payload {
  const recorded = recording("claude/permission").find((line) => line.hook_event_name === event);
  return { ...recorded, session_id: id };
}

export function cleat(box: Sandbox, args: string[], input?: object, state = box.state): Run {
  const env = { CLAUDE_PID: String(Deno.pid), CLEAT_STATE_DIR: state };
  return { command: [box.program, ...args], input, options: box.options({ env })! };
}

const pids = new Map<string, number>();

/** A hook of Claude Code's. Each conversation has a process of its own, or one would end the other. */
export function hookRun(box: Sandbox, args: string[], input: Payload): Run {
  const pid = pids.getOrInsert(input.session_id, 100_000 + pids.size);
  return {
    command: [box.program, ...args],
    input,
    options: box.options({ env: { CLAUDE_PID: String(pid) } })!,
  };
}

/** The yardstick: `deno run` of an empty file. */
export function emptyDeno(box: Sandbox): Case {
  const command = [Deno.execPath(), "run", box.write(`${box.root}/empty.js`, "")];
  const options = box.options({ env: { DENO_NO_UPDATE_CHECK: "1" } })!;
  return { name: "empty Deno process", next: () => ({ command, options }) };
}

export function hookCases(box: Sandbox): Case[] {
  const hook = (event: string, id: string) => hookRun(box, ["hook", "claude"], payload(event, id));
  const begin = (id: string) => execRun(hook("SessionStart", id));
  box.write("STYLE.md", "Keep functions short, and name them for what they do.\n".repeat(40));
  const once = (id: string) =>
    hookRun(box, ["once", "style", "--file", "STYLE.md"], payload("UserPromptSubmit", id));
  return [
    { name: "hook, prompt", next: () => hook("UserPromptSubmit", "s") },
    { name: "hook, tool", next: () => hook("PostToolUse", "s") },
    { name: "once, already said", next: () => once("said") },
    {
      name: "once, first time",
      async next(round) {
        await begin(`first-${round}`);
        return once(`first-${round}`);
      },
    },
    { name: "hook, start", next: (round) => hook("SessionStart", `start-${round}`) },
    {
      name: "hook, end",
      async next(round) {
        await begin(`end-${round}`);
        return hook("SessionEnd", `end-${round}`);
      },
    },
  ];
}

import { readText } from "../../lib/system/files.ts";
import { spawnable } from "../../lib/system/shell.ts";
import { groupOf } from "../../scripts/lib/task.ts";
import { installLikeNpm } from "./npm_launcher.js";

function scriptOf(agent) {
  return `ev() { printf '{"hook_event_name":"%s","session_id":"%s","cwd":"%s"}' "$1" "$2" "$PWD" | cleat hook ${agent}; }
talk() { ev SessionStart "$1"; ev UserPromptSubmit "$1"; }
wait_here() { echo ready; while :; do sleep 0.05; done; }
eval "$SCRIPT"
`;
}

/** Git's shell has pids and paths of its own, so the agent's are handed to it. */
function windowsAgent(agent, log) {
  const script = `PWD=$AGENT_DIR\n${scriptOf(agent)}`;
  return String.raw`const cwd = Deno.cwd().replaceAll("\\", "/");
const launch = [cwd, ...Deno.args, "\x01"].join("\0");
Deno.writeTextFileSync(${JSON.stringify(log)}, launch, { append: true });
const { program, args } = ${JSON.stringify(spawnable("windows", "sh", ["-c", script]))};
const env = { CLAUDE_PID: String(Deno.pid), AGENT_DIR: JSON.stringify(Deno.cwd()).slice(1, -1) };
Deno.exit((await new Deno.Command(program, { args, env }).spawn().status).code);
`;
}

/**
 * Puts a program called `agent` on PATH that notes how it was started and then runs $SCRIPT.
 * In the script, `ev EVENT ID` sends a hook event. Returns a function that lists the launches.
 */
export function fakeAgent(box, agent = "claude") {
  box.provideProgram();
  const log = `${box.root}/${agent}-launches`;
  if (Deno.build.os === "windows") installLikeNpm(box, agent, windowsAgent(agent, log));
  else {
    const script = `#!/bin/sh
printf '%s\\0' "$(pwd -P)" "$@" >> '${log}'; printf '\\1' >> '${log}'
export CLAUDE_PID=$$
${scriptOf(agent)}`;
    box.write(`${box.root}/bin/${agent}`, script, 0o755);
  }
  return () =>
    (readText(log) ?? "").split("\0\x01").slice(0, -1).map((launch) => launch.split("\0"));
}

/** Resolves once a fake agent has come to `wait_here`. A hook's reply may be printed before that. */
export async function untilReady(child) {
  let printed = "";
  for await (const bytes of child.stdout.values({ preventCancel: true })) {
    printed += new TextDecoder().decode(bytes);
    if (/ready$/m.test(printed)) return child;
  }
  throw new Error(`The agent ended before it was ready: ${printed}`);
}

/** Starts cleat with a fake agent that ends in `wait_here`, and resolves once it is there. */
export async function running(box, args, SCRIPT) {
  const child = box.spawn(args, { env: { SCRIPT } }, { detached: true });
  box.own(groupOf(child));
  return await untilReady(child);
}

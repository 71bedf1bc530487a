import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual } from "./assert.js";
import { recording } from "./box.js";
import { runSource } from "./source.js";

/** Makes opencode's callbacks on the plugin that `install` writes, and returns their outputs. */
export async function callPlugin(box, calls, install = true) {
  if (install) await box.ok(["install", "opencode"]);
  const plugin = `${box.home}/.config/opencode/plugins/cleat.js`;
  const { code, stdout, stderr } = await runSource(box, [
    "-A",
    `${ROOT}/tests/support/plugin.js`,
    plugin,
  ], { input: calls });
  deepEqual([code, stderr], [0, ""]);
  return JSON.parse(stdout);
}

/** Feeds a recording to `cleat hook`, as the installed config would. `pid` is the agent. */
export async function replay(
  box,
  name,
  afterEach = () => {},
  lines = recording(name),
  pid = Deno.pid,
) {
  const [agent] = name.split("/");
  if (agent === "opencode") return await callPlugin(box, lines);
  for (const line of lines) {
    const args = [
      ...line.payload ? ["--event", line.event] : [],
      ...["gemini", "copilot", "qwen"].includes(agent) ? ["--pid", `${pid}`] : [],
    ];
    await box.hook(agent, line.payload ?? line, { args, env: { CLAUDE_PID: `${pid}` } });
    await afterEach();
  }
}

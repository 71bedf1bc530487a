import { recording } from "./box.js";

/** Feeds a recording to `cleat hook`, as the installed config would. This process is the agent. */
export async function replay(box, name, afterEach = () => {}) {
  const [agent] = name.split("/");
  for (const line of recording(name)) {
    await box.hook(agent, line, { env: { CLAUDE_PID: `${Deno.pid}` } });
    await afterEach();
  }
}

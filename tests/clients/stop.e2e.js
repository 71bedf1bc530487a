import { readText } from "../../lib/system/files.ts";
import { readProcessTable } from "../../lib/system/processes.ts";
import { equal } from "../support/assert.js";
import { until } from "../support/box.js";
import { CLIENTS } from "./clients.js";
import { clientTest } from "./rig.js";
import { CALLS } from "./tool_calls.js";

const MAY_RUN = {
  claude: ["--allowedTools", "Bash"],
  codex: CALLS.codex.mayWrite,
  copilot: [],
  gemini: ["--yolo"],
  opencode: [],
};

/** Has the model start a job that leaves its shell, its group and its session, and then hang. */
function startJob(box, model, agent) {
  box.write(
    "job.sh",
    "setsid sh -c 'echo $$ >pid; exec sleep 600' >/dev/null 2>&1 </dev/null &\nsleep 0.2\n",
  );
  model.script.push(CALLS[agent].shell("sh job.sh"), { hang: true });
  return async () => {
    await until("the job", () => readText(`${box.project}/pid`) && !model.script.length);
    const pid = Number(readText(`${box.project}/pid`));
    const runs = () => readProcessTable().has(pid);
    box.own({ kill: () => runs() && Deno.kill(pid, "SIGKILL") });
    equal(runs(), true);
    return runs;
  };
}

for (const agent of ["claude", "copilot"]) {
  clientTest(
    agent,
    "stop ends a background job of an agent that was started by hand",
    async ({ box, model, spawn }) => {
      const started = startJob(box, model, agent);
      spawn("go", undefined, MAY_RUN[agent]);
      const runs = await started();
      await box.ok(["stop", (await box.json(["ls"]))[0].id]);
      equal(runs(), false);
    },
  );
}

for (const agent of Object.keys(MAY_RUN)) {
  clientTest(agent, "stop ends a background job of a launched agent", async ({ box, model }) => {
    const started = startJob(box, model, agent);
    const args = [
      "open",
      "x",
      `--agent=${agent}`,
      "--prompt=go",
      "--",
      ...CLIENTS[agent].flags ?? [],
      ...MAY_RUN[agent],
    ];
    box.own(box.spawn(args, {}, { stdin: "null", stdout: "null", stderr: "null" }));
    const runs = await started();
    await box.ok(["stop", "x"]);
    equal(runs(), false);
  });
}

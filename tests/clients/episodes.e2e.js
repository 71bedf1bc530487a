import { readProcessTable } from "../../lib/system/processes.ts";
import { deepEqual, equal, ok } from "../support/assert.js";
import { kill, until } from "../support/box.js";
import { CLIENTS } from "./clients.js";
import { clientTest } from "./rig.js";

for (const agent of Object.keys(CLIENTS)) {
  clientTest(agent, "a run and its resume are two closed episodes", async ({ box, model, say }) => {
    await say("first-question");
    const [first] = await box.json(["log"]);
    await say("second-question", first.providerSession);
    equal(model.copies("first-question"), 1);
    const episodes = await box.episodes();
    deepEqual(episodes.map((e) => [e.agent, e.providerSession, e.state, e.cwd, e.continues]), [
      [agent, first.providerSession, "closed", box.project, null],
      [agent, first.providerSession, "closed", box.project, first.id],
    ]);
  });
}

clientTest("claude", "a killed run is lost", async ({ box, model, spawn }) => {
  model.script.push({ hang: true });
  const claude = spawn("hello");
  await until("the request", () => model.requests.length);
  deepEqual((await box.episodes()).map((e) => e.state), ["working"]);
  await kill(claude);
  deepEqual((await box.episodes()).map((e) => e.state), ["lost"]);
});

for (const agent of ["gemini", "copilot", "opencode"]) {
  clientTest(
    agent,
    "the episode is live while the client is, and lost once it is killed",
    async ({ box, model, spawn }) => {
      model.script.push({ hang: true });
      const client = spawn("hello");
      await until("the request", () => model.requests.length);
      const [{ id, state }] = await box.json(["ls"]);
      equal(state, "working");
      // The npm command may be a wrapper, with the real client below it.
      const pid = Number((await box.ok(["show", id])).match(/^pid +(\d+)/m)[1]);
      const processes = readProcessTable();
      ok([pid, processes.get(pid).parent].includes(client.pid));
      Deno.kill(pid, "SIGKILL");
      await kill(client);
      await until("the loss", async () => (await box.json(["ls"]))[0].state === "lost");
    },
  );
}

clientTest(
  "copilot",
  "also running Claude's project hooks gives one episode",
  async ({ box, say }) => {
    await box.ok(["install", "claude", "--scope", "project"]);
    await say("hello");
    await box.ok(["uninstall", "copilot"]);
    await say("with Claude's hooks alone");
    deepEqual((await box.episodes()).map((e) => [e.agent, e.state]), [["copilot", "closed"], [
      "copilot",
      "closed",
    ]]);
  },
);

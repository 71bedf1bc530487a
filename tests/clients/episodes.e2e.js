import { deepEqual, equal } from "../support/assert.js";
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

import { deepEqual } from "../support/assert.js";
import { clientTest } from "./rig.js";

// opencode is left out: offline, it spends a minute on packages for a project's folder.
for (const agent of ["claude", "codex", "gemini", "copilot"]) {
  clientTest(agent, "a project's file alone wires it", async ({ box, say }) => {
    await box.ok(["uninstall", agent]);
    await box.ok(["install", agent, "--scope", "project"]);
    await say("hello", undefined, agent === "copilot" ? ["--trust-folder"] : []);
    deepEqual((await box.episodes()).map((e) => [e.agent, e.pid > 0]), [[agent, true]]);
  });
}

clientTest("gemini", "open binds its name on GitHub Actions too", async ({ box, open }) => {
  box.env.GITHUB_SHA = "0".repeat(40);
  await open("job", "hello");
  deepEqual((await box.episodes()).map(({ name }) => name), ["job"]);
});

import { deepEqual } from "../support/assert.js";
import { writeAll } from "../support/rules.js";
import { clientTest } from "./rig.js";
import { CALLS } from "./tool_calls.js";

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

clientTest("codex", "wired in both scopes, it is told each thing once", async (rig) => {
  const { box, model, say } = rig;
  writeAll(box, { ".claude/rules/on.md": "MARKON", "src/AGENTS.md": "MARKSRC", "src/a.ts": "" });
  for (const scope of ["user", "project"]) {
    await box.ok(["install", "codex", "--rules", "--scope", scope]);
  }
  model.script.push(CALLS.codex.read("src/a.ts"));
  await say("hello");
  deepEqual([model.copies("MARKON"), model.copies("MARKSRC")], [1, 1]);
  deepEqual((await box.episodes()).map(({ state }) => state), ["closed"]);
});

import { adapters } from "../../lib/agents/all.ts";
import pins from "../clients/pins.json" with { type: "json" };
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest, test, until } from "../support/box.js";

const isConfirmed = async (box) => (await box.json(["doctor"])).agents[0].confirmed;

test("a wiring is unconfirmed until an event follows its file, and that is no failure", async (box) => {
  await box.ok(["install", "claude"]);
  match(await box.ok(["doctor"]), /note: .* is unconfirmed: .*\n {2}fix: Start Claude Code/);
  const file = `${box.home}/.claude/settings.json`;
  Deno.copyFileSync(file, `${file}.old`);
  await box.claude("UserPromptSubmit", "s");
  equal(await isConfirmed(box), true);

  // An older copy that is moved into place keeps its time of writing. A disk's clock is coarse.
  const seen = Date.now();
  Deno.renameSync(`${file}.old`, file);
  await until("a later time on the file", () => {
    Deno.utimeSync(file, 0, 0);
    return Deno.statSync(file).ctime > seen;
  });
  equal(await isConfirmed(box), false);
});

test("only an event from its project confirms a project's file", async (box) => {
  await box.initRepo();
  await box.ok(["install", "claude", "--scope", "project"]);
  await box.claude("UserPromptSubmit", "far", { cwd: box.home });
  equal(await isConfirmed(box), false);
  await box.claude("UserPromptSubmit", "near", { cwd: box.project });
  equal(await isConfirmed(box), true);
});

posixTest("doctor names a major version that the tests do not run", async (box) => {
  await box.ok(["install", "claude"]);
  const warningsFor = async (script) => {
    box.write(`${box.root}/bin/claude`, `#!/bin/sh\n${script}`, 0o755);
    return (await box.json(["doctor"])).findings.filter(({ code }) => code === "untested_version")
      .map(({ message }) => message);
  };
  deepEqual(await warningsFor("echo '3.0.1 (Claude Code)'"), [
    "Claude Code is at version 3.0.1, and this cleat was tested with 2.x",
  ]);
  deepEqual(await warningsFor("echo '2.9.0 (Claude Code)'"), []);
  deepEqual(await warningsFor("echo 'Needs Node 24.0'; exit 1"), []);
});

Deno.test("each client's tested versions are the pinned ones", () => {
  const clients = Object.entries(pins.dependencies).filter(([name]) => !name.endsWith("/plugin"));
  for (const { name, testedMajors = [] } of adapters) {
    const own = clients.filter(([pinned]) => new RegExp(`\\b${name}\\b`).test(pinned));
    deepEqual([name, testedMajors], [name, own.map(([, version]) => parseInt(version)).sort()]);
  }
});

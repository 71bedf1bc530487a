import { adapters } from "../../lib/agents/all.ts";
import { readText } from "../../lib/system/files.ts";
import { equal, match } from "../support/assert.js";
import { test } from "../support/box.js";

test("--messages stays through a repair, and `uninstall --messages` undoes just that", async (box) => {
  for (const { name } of adapters) {
    const [{ path }] = await box.json(["install", name]);
    const plain = readText(path);
    await box.ok(["install", name, "--messages"]);
    match(readText(path), /--messages/);
    equal((await box.json(["install", name]))[0].changed, false);
    await box.ok(["uninstall", name, "--messages"]);
    equal(readText(path), plain);
  }
  equal((await box.error(["install", "claude", "--messages", "--scope", "project"])).code, "usage");
});

test("doctor misses the entry that wakes Claude Code", async (box) => {
  const [{ path }] = await box.json(["install", "claude", "--messages"]);
  const { hooks: { FileChanged: _, ...hooks } } = JSON.parse(readText(path));
  box.write(path, JSON.stringify({ hooks }));
  match((await box.run(["doctor"])).stdout, /FileChanged: no entry/);
});

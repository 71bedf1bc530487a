import { exists, readText } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { test } from "../support/box.js";

const pathIn = (box) => `${box.home}/.copilot/extensions/cleat/extension.mjs`;

test("Copilot's extension is there only while its hooks take messages", async (box) => {
  const steps = [
    [["install"], false],
    [["install", "--messages", "--dry-run"], false],
    [["install", "--messages"], true],
    [["install"], true],
    [["uninstall", "--messages"], false],
    [["install", "--messages"], true],
    [["uninstall"], false],
  ];
  for (const [words, isThere] of steps) {
    await box.ok([...words, "copilot"]);
    deepEqual([words, exists(pathIn(box))], [words, isThere]);
  }
  equal(exists(`${box.home}/.copilot/settings.json`), false);
});

test("an extension that cleat did not write is neither replaced nor removed", async (box) => {
  box.write(pathIn(box), "// mine");
  match((await box.run(["install", "copilot", "--messages"])).stderr, /cleat did not write it/);
  await box.ok(["uninstall", "copilot"]);
  equal(readText(pathIn(box)), "// mine");
});

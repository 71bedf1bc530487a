// tests/fixtures/format-1 is what cleat 0.1.0 wrote. Every later release must open it whole, so it is never regenerated.
import { deepEqual, equal } from "../support/assert.js";
import { exists, listDir } from "../../lib/base/files.ts";
import { recordFolders, STATE_FOLDERS } from "../../lib/workflows/record_folders.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { claudePayload, contextOf, test } from "../support/box.js";

const FIXTURE = `${ROOT}/tests/fixtures/format-1`;

function unpack(box) {
  for (const [path, text] of Object.entries(box.stateFiles(`${FIXTURE}/state`))) {
    box.write(`${box.state}/${path}`, text);
  }
  box.env.CLEAT_RETENTION = "off";
}

test("every kind of record of format 1 is there, and is read", async (box) => {
  unpack(box);
  const declared = STATE_FOLDERS.map(({ name }) => name);
  deepEqual(listDir(box.state).filter((name) => !declared.includes(name)).sort(), [
    "cleat.log",
    "last-gc",
  ]);
  for (const { path, read } of recordFolders(box.state).filter(({ path }) => exists(path))) {
    const files = listDir(path);
    deepEqual([path, files.length > 0, files.every((file) => !read || read(`${path}/${file}`))], [
      path,
      true,
      true,
    ]);
  }
  const { findings } = JSON.parse((await box.run(["doctor", "--json"])).stdout);
  deepEqual(findings.filter(({ level }) => level === "broken"), []);
});

test("format 1 gives the same answers as when it was written", async (box) => {
  unpack(box);
  for (const { args, answer } of JSON.parse(Deno.readTextFileSync(`${FIXTURE}/answers.json`))) {
    // Later releases may add fields.
    const known = (expected, actual) =>
      Array.isArray(expected)
        ? actual.map((item, i) => known(expected[i], item))
        : expected && typeof expected === "object"
        ? Object.fromEntries(
          Object.keys(expected).map((key) => [key, known(expected[key], actual[key])]),
        )
        : actual;
    deepEqual(known(answer, await box.json(args)), answer);
  }
});

test("work goes on from format 1", async (box) => {
  unpack(box);
  const once = (text) =>
    box.ok(["once", "style", "--text", text], {
      input: claudePayload("UserPromptSubmit", "named"),
    });
  const before = (await box.json(["log"])).find((e) => e.providerSession === "named");
  deepEqual([await once("Use tabs."), contextOf(await once("Use spaces."))], ["", "Use spaces."]);
  const { continues, name } = (await box.json(["ls"])).find((e) => e.providerSession === "named");
  deepEqual([continues, name], [before.id, "Fix café"]);
  await box.ok(["episode", "end", "--agent=builder", "--provider-session=a_b"]);
  equal(
    (await box.json(["ls"])).filter((e) => e.agent === "builder").map((e) => e.providerSession)
      .join(),
    "a/b",
  );
  equal(
    box.log.split("\n").length,
    Deno.readTextFileSync(`${FIXTURE}/state/cleat.log`).split("\n").length,
  );
});

test("a workspace that format 1 removed is restored from its refs", async (box) => {
  await box.git(["init", "-q", "-b", "main"]);
  await box.git([
    "fetch",
    "-q",
    "--update-head-ok",
    `${FIXTURE}/repository.bundle`,
    "refs/*:refs/*",
  ]);
  const { path } = await box.json(["workspace", "ensure", "job", "--restore"]);
  equal(await box.git(["status", "--porcelain"], path), "M  a.txt\n?? new.txt");
});

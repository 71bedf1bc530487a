// What each release wrote. Every later one must open it whole, so it is never regenerated.
import { recordFolders } from "../../lib/doctor/state.ts";
import { STATE_FOLDERS } from "../../lib/gc/leftovers.ts";
import { exists, listDir } from "../../lib/system/files.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal } from "../support/assert.js";
import { claudePayload, contextOf, test } from "../support/box.js";

const FIXTURE = `${ROOT}/tests/fixtures/format-1`;
const RELEASES = { "0.1.0": FIXTURE, "0.2.0": `${FIXTURE}-0.2.0` };

function unpack(box, fixture = FIXTURE) {
  for (const [path, text] of Object.entries(box.stateFiles(`${fixture}/state`))) {
    box.write(`${box.state}/${path}`, text);
  }
  box.env.CLEAT_RETENTION = "off";
}

for (const [release, fixture] of Object.entries(RELEASES)) {
  test(`every record of ${release} is read`, async (box) => {
    unpack(box, fixture);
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

  test(`the state of ${release} gives the same answers as when it was written`, async (box) => {
    unpack(box, fixture);
    for (const { args, answer } of JSON.parse(Deno.readTextFileSync(`${fixture}/answers.json`))) {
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
}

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

test("work goes on from 0.2.0: a held text, a key beside a skill, a hand-over and a given branch", async (box) => {
  const fixture = RELEASES["0.2.0"];
  unpack(box, fixture);
  const input = { agent: "opencode", event: "prompt", providerSession: "o" };
  equal(contextOf(await box.ok(["hook", "opencode"], { input }), "opencode"), "Held");
  equal(
    await box.ok(["once", "pdf", "--text=T"], { input: claudePayload("UserPromptSubmit", "s") }),
    "",
  );
  await box.ok([
    "name",
    "bind",
    "job",
    "--project=/home/dev/project",
    "--agent=claude",
    "--provider-session=claude-1",
  ]);
  await box.git(["init", "-q", "-b", "main"]);
  await box.git([
    "fetch",
    "-q",
    "--update-head-ok",
    `${fixture}/repository.bundle`,
    "refs/*:refs/*",
  ]);
  const { path } = await box.json(["workspace", "ensure", "given", "--branch=theirs", "--restore"]);
  equal(await box.git(["status", "--porcelain", "--branch"], path), "## theirs\n?? new.txt");
});

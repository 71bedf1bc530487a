// Stray files, odd values and input past a limit.
import { exists } from "../../lib/system/files.ts";
import { EpisodeStore } from "../../mod.ts";
import { deepEqual, equal, match, rejects } from "../support/assert.js";
import { claudePayload, posixTest, test } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";

test("the files that macOS leaves block nothing, and an id may begin like one", async (box) => {
  await box.initRepo();
  await box.claude("UserPromptSubmit", "._id", { cwd: box.home });
  await box.ok(["name", "bind", "n", "--episode=._id"]);
  await box.ok(["workspace", "ensure", "w"]);
  for (const path of Object.keys(box.stateFiles())) {
    box.write(`${box.state}/${path.replace(/[^/]+$/, "._x$&")}`, "\0\x05");
  }
  for (const line of ["workspace remove w", "name list", "gc"]) {
    const { code, stderr } = await box.run(line.split(" "));
    deepEqual([line, code, stderr], [line, 0, ""]);
  }
  equal((await box.json(["ls"])).length, 1);
  deepEqual(
    JSON.parse((await box.run(["doctor", "--json"])).stdout).findings.filter(({ code }) =>
      code === "corrupt_record"
    ),
    [],
  );
});

test("a title finds its conversation, and a time that is none shows as unknown", async (box) => {
  await box.claude("UserPromptSubmit", "s", { session_title: "My title" });
  equal((await box.json(["show", "My title"])).providerSession, "s");
  const [path, text] = Object.entries(box.stateFiles()).find(([path]) =>
    path.startsWith("activity")
  );
  box.write(
    `${box.state}/${path}`,
    JSON.stringify({ ...JSON.parse(text), since: "x", lastSeenAt: "x" }),
  );
  match(await box.ok(["ls"]), /^\w+ +\? /m);
});

posixTest("an agent that is killed before its first hook is not called unwired", async (box) => {
  fakeAgent(box);
  match(
    (await box.run(["open", "x", "--agent=claude"], { env: { SCRIPT: "kill $$" } })).stderr,
    /before its first prompt/,
  );
});

test("UTF-16 with no mark and a payload of countless objects are refused by name", async (box) => {
  const input = claudePayload("UserPromptSubmit", "s");
  box.write("wide.md", "h\0i\0");
  equal(await box.ok(["once", "k", "--file=wide.md"], { input }), "");
  await box.hook("claude", { ...input, list: Array(260_000).fill([]) });
  match(box.log, /UTF-16[^]*over 250000 objects/);
});

test("a ledger over its limit can be cleared", async (box) => {
  const path = box.write(`${box.state}/ledgers/claude+s.json`, " ".repeat(5e6));
  await box.ok(["ledger", "clear", "--agent=claude", "--provider-session=s"]);
  equal(exists(path), false);
});

test(".worktreeinclude with CR line ends is read like any other", async (box) => {
  await box.initRepo({ ".gitignore": "one\ntwo\n", ".worktreeinclude": "one\rtwo\r" });
  for (const name of ["one", "two"]) box.write(name, "");
  const path = await box.ok(["workspace", "ensure", "w"]);
  deepEqual(["one", "two"].map((name) => exists(`${path}/${name}`)), [true, true]);
});

test("doctor sees hooks that are written in Codex's config.toml", async (box) => {
  box.write(
    `${box.home}/.codex/config.toml`,
    '[[hooks.Stop]]\nhooks = [{ type = "command", command = "cleat hook codex" }]\n',
  );
  const { agents } = JSON.parse((await box.run(["doctor", "--json"])).stdout);
  equal(agents.find(({ agent }) => agent === "codex").wired, true);
});

test("the library names an id of the wrong type", async (box) => {
  await rejects(EpisodeStore.open(box.state).start("a", "id"), { code: "usage" });
});

test("a start that was killed after its open file shows as the new episode", async (box) => {
  for (const event of ["UserPromptSubmit", "SessionEnd"]) await box.claude(event, "s");
  const [path, closed] = Object.entries(box.stateFiles()).find(([path]) =>
    path.startsWith("activity")
  );
  await box.claude("SessionStart", "s");
  const [{ id }] = await box.json(["ls"]);
  box.write(`${box.state}/${path}`, closed);
  deepEqual((await box.json(["ls"])).map((episode) => episode.id), [id]);
});

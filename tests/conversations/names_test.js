import { exists } from "../../lib/system/files.ts";
import { pooledLock } from "../../lib/system/lock.ts";
import { SessionStore } from "../../mod.ts";
import { deepEqual, equal, match, ok, rejects } from "../support/assert.js";
import { posixTest, test, times, until } from "../support/box.js";
import { overtake, raceTest } from "../support/race.js";

const bind = (
  name,
  agent = "claude",
  token = "t",
) => ["name", "bind", name, "--agent", agent, "--provider-session", token];

test("bind keeps the creation time, forget is idempotent, and nothing is made before a write", async (box) => {
  const store = SessionStore.open(box.state);
  deepEqual([await store.get("/p", "a"), await store.list("/p"), await store.forget("/p", "a")], [
    null,
    [],
    undefined,
  ]);
  ok(!exists(box.state));
  const first = await store.bind("claude", "/p", "a", "one");
  await until("a later time", () => Date.now() > Date.parse(first.updated));
  const second = await store.bind("claude", "/p", "a", "two");
  deepEqual(await store.list("/p"), [{ ...first, token: "two", updated: second.updated }]);
  ok(second.updated > first.updated && exists(store.pathOf("/p", "a")));
  await rejects(store.bind("codex", "/p", "a", "x"), {
    code: "session_conflict",
    retryable: false,
  });
  await rejects(store.bind("claude", "/p", " ", "x"), { code: "invalid_name" });
  await store.forget("/p", "a");
  equal(await store.get("/p", "a"), null);
});

test("only an absent file means no session", async (box) => {
  const store = SessionStore.open(box.state);
  await store.bind("claude", "/p", "good", "t");
  const path = box.write(store.pathOf("/p", "bad"), "{");
  for (
    const call of [
      () => store.get("/p", "bad"),
      () => store.list("/p"),
    ]
  ) {
    await rejects(call, (error) => error.code === "corrupt_record" && error.message.includes(path));
  }
  Deno.mkdirSync(store.pathOf("/p", "folder"));
  await rejects(store.get("/p", "folder"), { code: "unreadable" });
  deepEqual((await store.listLossy("/p")).map((r) => r.name), ["good"]);
});

test("distinct names and projects never share a file, whatever the disk folds", async (box) => {
  const store = SessionStore.open(box.state);
  const names = [
    "Fix",
    "fix",
    "café",
    "cafe\u0301",
    "cafe-",
    "a-b/c",
    "a/b-c",
    "con",
    "..",
    "x".repeat(300),
    "x".repeat(301),
  ];
  const pairs = ["/a-b/c", "/a/b-c", "/A/b-c"].flatMap((project) =>
    names.map((name) => [project, name])
  );
  for (const pair of pairs) await store.bind("claude", ...pair, pair.join());
  for (const pair of pairs) equal((await store.get(...pair)).token, pair.join());
  equal(
    new Set(pairs.map((pair) => store.pathOf(...pair).normalize().toLowerCase())).size,
    pairs.length,
  );
});

test("of 16 agents that bind one name, one wins", async (box) => {
  box.useProcesses();
  const runs = await times(16, (i) => box.run([...bind("x", `agent${i}`), "--json"]));
  const outcomes = runs.map(({ stdout }) => JSON.parse(stdout));
  deepEqual(outcomes.filter((o) => !o.error), [await box.json(["name", "get", "x"])]);
  equal(outcomes.filter((o) => o.error?.code === "session_conflict").length, 15);
});

posixTest("a subfolder, a symlink and a worktree all see the project's names", async (box) => {
  await box.initRepo({ "src/a": "" });
  await box.git(["worktree", "add", "-q", `${box.root}/tree`]);
  Deno.symlinkSync(box.project, `${box.root}/link`);
  await box.ok(bind("x"));
  for (const cwd of [`${box.project}/src`, `${box.root}/tree/src`, `${box.root}/link`]) {
    equal((await box.json(["name", "get", "x"], { cwd })).project, box.project);
  }
  equal(await box.json(["name", "get", "x", "--project", box.home]), null);
});

test("a running episode can be named, found by its name, and relinked with it", async (box) => {
  await box.claude("UserPromptSubmit", "s");
  const [{ id }] = await box.json(["ls"]);
  await box.ok(["name", "bind", "x", "--episode", id.slice(0, 10)]);
  equal((await box.json(["ls"]))[0].name, "x");
  await box.ok(["episode", "relink", "x", "--provider-session", "t"], { cwd: box.root });
  equal((await box.json(["name", "get", "x"])).token, "t");
  await box.claude("SessionEnd", "t");
  equal((await box.json(["show", "x"])).id, id);
  await box.ok(["name", "forget", "x"]);
  equal((await box.json(["log"]))[0].name, "x");
});

raceTest("a relink does not take along a name that was bound elsewhere meanwhile", async (box) => {
  await box.claude("UserPromptSubmit", "t");
  await box.ok(bind("x"));
  const lock = pooledLock(`${box.state}/locks/names`, `${box.project}\nx`);
  const args = ["episode", "relink", "x", "--provider-session=moved"];
  await overtake(box, lock, { args }, () => box.ok(bind("x", "claude", "elsewhere")));
  equal((await box.json(["name", "get", "x"])).token, "elsewhere");
  equal((await box.json(["ls"]))[0].providerSession, "moved");
});

test("after /clear the name moves at the first prompt, and only within the process", async (box) => {
  const token = async () => (await box.json(["name", "get", "x"])).token;
  const here = { CLAUDE_PID: `${Deno.pid}` };
  await box.claude("UserPromptSubmit", "t", {}, here);
  await box.ok(bind("x"));
  await box.claude("SessionEnd", "t", { reason: "clear" }, here);
  await box.claude("SessionStart", "stranger", { source: "clear" }, { CLAUDE_PID: "1" });
  await box.claude("UserPromptSubmit", "stranger");
  await box.claude("SessionStart", "unused", { source: "clear" }, here);
  await box.claude("SessionEnd", "unused", { reason: "clear" }, here);
  await box.claude("SessionStart", "next", { source: "clear" }, here);
  equal(await token(), "t");
  await box.claude("UserPromptSubmit", "next", {}, here);
  equal(await token(), "next");
});

test("adopt brings names along, and overwrites none", async (box) => {
  const old = `${box.home}/old`;
  for (const name of ["a", "b"]) {
    await box.ok([...bind(name, "claude", `old-${name}`), "--project", old]);
  }
  await box.ok(bind("b"));
  deepEqual(await box.json(["name", "adopt", old]), { adopted: ["a"], skipped: ["b"] });
  const tokens = async (...args) => (await box.json(["name", "list", ...args])).map((n) => n.token);
  deepEqual([await tokens(), await tokens("--project", old)], [["old-a", "t"], ["old-b"]]);
  match(await box.ok(["name", "list"]), /^a +claude/m);
});

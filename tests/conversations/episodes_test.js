import { exists, listDir } from "../../lib/system/files.ts";
import { lockOf } from "../../lib/conversations/episodes/records.ts";
import { EpisodeStore, ProviderSessionId } from "../../mod.ts";
import { deepEqual, equal, match, notEqual, ok } from "../support/assert.js";
import { claudePayload, kill, test } from "../support/box.js";
import { blocked, holdLock, overtake, raceTest } from "../support/race.js";
import { load } from "js-yaml";

const states = async (box) => (await box.episodes()).map((e) => e.endReason ?? e.state);

const lock = (box) => lockOf(box.state, { agent: "claude", providerSession: "s" });

function editActivity(box, key, change) {
  const path = `${box.state}/activity/${key}.json`;
  box.write(path, JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(path)), ...change }));
}

raceTest("of two starts that race, the later reports the episode of the first", async (box) => {
  const args = ["episode", "start", "--agent=claude", "--provider-session=s"];
  let first;
  const later = await overtake(box, lock(box), { args }, async () => first = await box.ok(args));
  equal(later, first);
  deepEqual((await box.episodes()).map((e) => e.id), [first]);
});

for (const event of ["SessionEnd", "PostToolUse"]) {
  raceTest(
    `a ${event} that an end overtakes leaves the one closed record as it is`,
    async (box) => {
      await box.claude("SessionStart", "s");
      const late = {
        args: ["hook", "claude"],
        input: claudePayload(event, "s", { reason: "other" }),
      };
      let closed;
      await overtake(box, lock(box), late, async () => {
        await box.claude("SessionEnd", "s", { reason: "logout" });
        closed = box.stateFiles();
      });
      deepEqual(box.stateFiles(), closed);
      deepEqual([await states(box), listDir(`${box.state}/sessions-open`)], [["logout"], []]);
    },
  );
}

test("ids that share a store key are separate episodes", async (box) => {
  const ids = [
    "a/b",
    "a_b",
    "A_B",
    "hand",
    "nul",
    "nul.txt",
    "../../x",
    "true",
    "é",
    "x".repeat(400),
  ];
  await Promise.all(ids.map((id) => box.claude("SessionStart", id)));
  await box.ok(["episode", "start"]);
  const open = async () => (await box.json(["ls"])).map((e) => e.providerSession).sort();
  while (ids.length) {
    deepEqual(await open(), [...ids, null].sort());
    await box.claude("SessionEnd", ids.shift());
  }
  deepEqual(listDir(`${box.state}/sessions-open`), ["hand.yaml"]);
  deepEqual(listDir(box.root).filter((name) => name !== "bin").sort(), ["home", "state"]);
});

test("an id keeps its suffixed file when the plain name becomes free", async (box) => {
  await box.claude("SessionStart", "a_b");
  await box.claude("SessionStart", "a/b");
  await box.claude("SessionEnd", "a_b");
  await box.claude("SessionStart", "a/b");
  deepEqual(await states(box), ["end", "idle"]);
});

test("an end closes only that agent's episode", async (box) => {
  await box.claude("SessionStart", "s");
  await box.hook("builder", { event: "start", providerSession: "s" });
  equal((await box.error(["episode", "end", "--provider-session", "s"])).code, "ambiguous");
  await box.hook("builder", { event: "end", providerSession: "s", reason: "done" });
  deepEqual((await box.episodes()).map((e) => [e.agent, e.state]), [["claude", "idle"], [
    "builder",
    "closed",
  ]]);
});

test("the public file is YAML in which an id stays text", async (box) => {
  await box.hook("claude", "", { args: ["--provider-session", "true"] });
  const record = load(Deno.readTextFileSync(`${box.state}/sessions-open/true.yaml`));
  deepEqual([record.format, record.agent, record.providerSession], [1, "claude", "true"]);
  await box.hook("claude", "", { args: ["--provider-session=true", "--event", "SessionEnd"] });
  deepEqual(await states(box), ["end"]);
});

test("there is one hand episode, whatever the agent", async (box) => {
  const id = await box.ok(["episode", "start"]);
  await box.claude("SessionStart", "  ");
  equal(await box.ok(["episode", "start", "--agent", "builder"]), id);
  equal((await box.json(["episode", "end"])).id, id);
  equal(await box.json(["episode", "end"]), null);
});

test("a killed agent is lost, and a resume supersedes its episode", async (box) => {
  const agent = box.idleProcess();
  await box.claude("UserPromptSubmit", "s", {}, { CLAUDE_PID: `${agent.pid}` });
  deepEqual(await states(box), ["working"]);
  await kill(agent);
  deepEqual(await states(box), ["lost"]);
  await box.claude("SessionStart", "s", { source: "resume" }, { CLAUDE_PID: `${Deno.pid}` });
  const [old, next] = await box.episodes();
  deepEqual([old.endReason, next.state, next.continues], ["superseded", "idle", old.id]);
});

test("a pid that a later process has taken is lost", async (box) => {
  box.useProcesses();
  await box.claude("UserPromptSubmit", "s");
  const { pid } = box.idleProcess();
  editActivity(box, "claude+s", { pid, stamp: null, lastSeenAt: new Date().toISOString() });
  deepEqual(await states(box), ["working"]);
  editActivity(box, "claude+s", { lastSeenAt: new Date(Date.now() - 10_000).toISOString() });
  deepEqual(await states(box), ["lost"]);
});

test("with no pid, twelve hours of silence mean lost", async (box) => {
  const store = EpisodeStore.open(box.state);
  await store.start("builder", new ProviderSessionId("s"));
  editActivity(box, "builder+s", {
    lastSeenAt: new Date(Date.now() - 13 * 3600_000).toISOString(),
  });
  equal((await store.get("builder", new ProviderSessionId("s"))).state, "lost");
});

test("only an attended session that was not quit is interrupted", async (box) => {
  for (
    const [id, reason, attended] of [["a", "other", "1"], ["b", "other", "0"], ["c", "logout", "1"]]
  ) {
    await box.claude("UserPromptSubmit", id);
    await box.claude("SessionEnd", id, { reason }, { CLAUDE_CODE_SESSION_ATTENDED: attended });
  }
  deepEqual(await states(box), ["interrupted", "other", "logout"]);
});

test("/clear links ids only within one process", async (box) => {
  const env = { CLAUDE_PID: `${Deno.pid}` };
  await box.claude("SessionStart", "old", {}, env);
  await box.claude("SessionEnd", "old", { reason: "clear" }, env);
  await box.claude("SessionStart", "stranger", { source: "clear" }, { CLAUDE_PID: `${Deno.ppid}` });
  await box.claude("SessionStart", "new", { source: "clear" }, env);
  const [old, stranger, next] = await box.episodes();
  deepEqual([stranger.continues, next.continues], [null, old.id]);
});

test("an open record with a closed twin is ignored, then removed", async (box) => {
  await box.claude("SessionStart", "s");
  const paths = ["sessions-open/s.yaml", "activity/claude+s.json"].map((p) => `${box.state}/${p}`);
  const texts = paths.map((path) => Deno.readTextFileSync(path));
  await box.claude("SessionEnd", "s", { reason: "logout" });
  paths.forEach((path, i) => box.write(path, texts[i]));
  deepEqual(await states(box), ["logout"]);
  await box.claude("PostToolUse", "s");
  ok(!exists(paths[0]));
  await box.claude("SessionEnd", "s", { reason: "other" });
  deepEqual(await states(box), ["logout"]);
});

test("an episode whose activity record was never written is taken up again", async (box) => {
  await box.claude("SessionStart", "s");
  const [{ id }] = await box.json(["ls"]);
  Deno.removeSync(`${box.state}/activity/claude+s.json`);
  await box.claude("UserPromptSubmit", "s");
  deepEqual((await box.episodes()).map((e) => [e.id, e.state]), [[id, "working"]]);
});

test("relink keeps the episode, and the old id no longer ends it", async (box) => {
  await box.claude("UserPromptSubmit", "old");
  await box.claude("SessionStart", "taken");
  const [{ id }] = await box.episodes();
  const relink = (to) => ["episode", "relink", id.slice(0, 13), "--provider-session", to];
  equal((await box.error(relink("taken"))).code, "session_conflict");
  equal((await box.json(relink("new"))).id, id);
  equal((await box.json(relink("new"))).id, id);
  await box.claude("PostToolUse", "old");
  await box.claude("SessionEnd", "old");
  deepEqual(await states(box), ["working", "idle"]);
  await box.claude("SessionEnd", "new");
  const shown = await box.json(["show", id]);
  deepEqual([shown.state, shown.providerSession], ["closed", "new"]);
  equal((await box.error(relink("newer"))).code, "closed");
});

test("the library waits for a conversation's lock, and joins the episode that a hook opened", async (box) => {
  const store = EpisodeStore.open(box.state);
  const held = holdLock(lock(box));
  const { result } = await blocked(() => store.start("claude", new ProviderSessionId("s")));
  // Nothing else runs in this process until the hook is done.
  held.close();
  const args = ["hook", "claude", "--provider-session=s"];
  new Deno.Command(box.program, { args, ...box.options() }).outputSync();
  const { id } = load(Deno.readTextFileSync(`${box.state}/sessions-open/s.yaml`));
  equal((await result).id, id);
  deepEqual((await box.episodes()).map((e) => e.id), [id]);
});

test("the library and the command see the same episodes", async (box) => {
  const store = EpisodeStore.open(box.state);
  const ids = ["a", "b", "c"].map((value) => new ProviderSessionId(value));
  const started = await Array.fromAsync(ids, (id) => store.start("builder", id));
  for (const id of ids.slice(1)) notEqual(await store.end("builder", id), null);
  deepEqual(await store.list(), await box.json(["ls"]));
  deepEqual(await store.log(1), await box.json(["log", "--limit", "1"]));
  equal((await store.find(started[1].id)).state, "closed");
  equal((await box.error(["show", "0"])).code, "ambiguous");
});

test("a newer release's field in the open file reaches the closed one", async (box) => {
  await box.claude("SessionStart", "s");
  Deno.writeTextFileSync(`${box.state}/sessions-open/s.yaml`, "later: kept\n", { append: true });
  await box.claude("SessionEnd", "s");
  match(
    Object.entries(box.stateFiles()).find(([path]) => path.startsWith("sessions/"))[1],
    /later: kept/,
  );
});

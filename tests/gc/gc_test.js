import { exists, listDir } from "../../lib/system/files.ts";
import { dirname } from "../../lib/system/path.ts";
import { closedPath, lockOf } from "../../lib/conversations/episodes/records.ts";
import { lockOfLedger } from "../../lib/ledger/file.ts";
import { namePath } from "../../lib/conversations/names/records.ts";
import { EpisodeStore, ProviderSessionId } from "../../mod.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { claudePayload, posixTest, test, until } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { overtake, raceTest } from "../support/race.js";

const DAY = 86_400_000;
const NOW = ["gc", "--retention", "0s"];
const ledgers = (box) => listDir(`${box.state}/ledgers`, ".json").sort();
const episodeLock = (box) => lockOf(box.state, { agent: "claude", providerSession: "s" });
const backdate = (path, days) =>
  Deno.utimeSync(path, new Date(), new Date(Date.now() - days * DAY));
const say = (box, id, fields) =>
  box.ok(["once", "k", "--text", "T"], { input: claudePayload("UserPromptSubmit", id, fields) });

/** Makes an episode through the library, with the clock that many days back. */
async function past(box, id, { started, ended }) {
  const [store, now] = [EpisodeStore.open(box.state), Date.now];
  try {
    Date.now = () => now() - started * DAY;
    await store.start("claude", new ProviderSessionId(id));
    Date.now = () => now() - ended * DAY;
    if (ended !== undefined) await store.end("claude", new ProviderSessionId(id));
  } finally {
    Date.now = now;
  }
}

const summary = async (box) =>
  (await box.episodes()).map((e) => `${e.providerSession} ${e.endReason ?? e.state}`).sort();

test("gc closes what was lost for a week, and drops what ended before the retention", async (box) => {
  await past(box, "old", { started: 101, ended: 100 });
  await past(box, "long", { started: 100, ended: 40 });
  await past(box, "lost-long", { started: 8 });
  await past(box, "lost-lately", { started: 6 });
  const before = box.stateFiles();
  const planned = await box.json(["gc", "--dry-run"]);
  deepEqual([box.stateFiles(), planned.closed, planned.episodes], [before, 1, 1]);
  deepEqual(await box.json(["gc"]), { ...planned, dryRun: false });
  deepEqual(await summary(box), ["long end", "lost-lately lost", "lost-long lost"]);
  equal((await box.json(["ls"])).length, 1);
  equal((await box.json(["gc"], { env: { CLEAT_RETENTION: "off" } })).episodes, 0);
  equal((await box.json(["gc"], { env: { CLEAT_RETENTION: "30d" } })).episodes, 1);
  match((await box.error(["gc"], { env: { CLEAT_RETENTION: "soon" } })).message, /CLEAT_RETENTION/);
});

/** Ids of conversations that share the lock of `s`, and so close in one batch. */
function lockMates(box, count) {
  const ids = Array.from({ length: 4000 }, (_, i) => `s${i}`);
  const lock = (providerSession) => lockOf(box.state, { agent: "claude", providerSession });
  return ids.filter((id) => lock(id) === episodeLock(box)).slice(0, count);
}

test("a lost episode that cannot be closed is named, and keeps no other open", async (box) => {
  const ids = lockMates(box, 3);
  for (const [i, id] of ids.entries()) await past(box, id, { started: [80, 45, 8][i] });
  const stuck = (await box.json(["ls"])).find((e) => e.providerSession === ids[1]);
  const month = box.write(dirname(closedPath(box.state, stuck.id)), "a file for a folder");
  const { stdout, stderr } = await box.run(["gc", "--json"]);
  ok(stderr.includes(month), stderr);
  box.remove(month);
  deepEqual((await box.json(["ls"])).map(({ id }) => id), [stuck.id]);
  deepEqual([JSON.parse(stdout).closed, (await box.json(["log"])).length], [2, 2]);
});

test("gc never removes a name, a named or open ledger, a binding, a worktree or a damaged record", async (box) => {
  await box.initRepo();
  const { path } = await box.json(["workspace", "ensure", "w"]);
  for (const id of ["named", "open", "plain"]) await say(box, id);
  await say(box, "plain", { agent_id: "sub" });
  await box.ok(["name", "bind", "n", "--agent=claude", "--provider-session=named"]);
  for (const id of ["named", "plain"]) await box.claude("SessionEnd", id);
  box.remove(`${box.state}/name-index`);
  const damaged = box.write(`${box.state}/sessions/2020-01/0k4ujaio00000000.yaml`, "{");
  const { stdout, stderr } = await box.run([...NOW, "--json"]);
  deepEqual([JSON.parse(stdout).ledgers, ledgers(box)], [2, [
    "claude+named.json",
    "claude+open.json",
  ]]);
  ok(
    stderr.includes(damaged) && exists(damaged) && exists(path) &&
      listDir(`${box.state}/workspaces`).length === 1,
  );
  equal((await box.json(["show", "n"])).providerSession, "named");
});

test("gc tells of a damaged record once, however many of its steps meet it", async (box) => {
  await say(box, "s");
  await box.ok(["name", "bind", "n", "--agent=claude", "--provider-session=s"]);
  const damaged = box.write(namePath(box.state, { project: box.project, name: "n" }), "");
  equal((await box.run(NOW)).stderr.split("\n").filter((line) => line.includes(damaged)).length, 1);
});

posixTest(
  "gc drops the records of dead launches and old temp files, and leaves those in use",
  async (box) => {
    fakeAgent(box);
    await running(box, ["open", "live", "--agent=claude"], "wait_here");
    const dead = await running(box, ["open", "dead", "--agent=claude"], "talk t; wait_here");
    Deno.kill(-dead.pid, "SIGKILL");
    await dead.status;
    await until("the loss", async () => (await box.json(["resume"])).length);
    backdate(box.write(`${box.state}/activity/.old.cleat-tmp`, ""), 1);
    const young = box.write(`${box.state}/activity/.young.cleat-tmp`, "");
    const { tickets, tempFiles } = await box.json(["gc"]);
    deepEqual([tickets, tempFiles, listDir(`${box.state}/tickets`).length, exists(young)], [
      1,
      1,
      1,
      true,
    ]);
  },
);

test("a whole life leaves nothing once its time is up, relink and all", async (box) => {
  await box.claude("SessionStart", "a", {}, { CLAUDE_PID: "4000000" });
  await say(box, "a");
  await box.ok(["episode", "relink", (await box.json(["ls"]))[0].id, "--provider-session=b"]);
  await box.ok(["name", "bind", "n", "--agent=claude", "--provider-session=b"]);
  await box.claude("SessionEnd", "b", { reason: "other" }, { CLAUDE_CODE_SESSION_ATTENDED: "1" });
  await box.ok(["name", "forget", "n"]);
  await box.ok(NOW);
  deepEqual(Object.keys(box.stateFiles()), ["last-gc"]);
});

test("dropping a closed record does not bring back an open twin that a kill left", async (box) => {
  await box.claude("SessionStart", "s");
  const open = box.stateFiles();
  await box.claude("SessionEnd", "s");
  for (const [path, text] of Object.entries(open)) box.write(`${box.state}/${path}`, text);
  await box.ok(NOW);
  deepEqual(await box.episodes(), []);
});

raceTest("gc does not close a lost episode that an event has reached meanwhile", async (box) => {
  await past(box, "s", { started: 8 });
  const report = await overtake(
    box,
    episodeLock(box),
    { args: ["gc", "--json"] },
    () => box.claude("UserPromptSubmit", "s"),
  );
  deepEqual([JSON.parse(report).closed, await summary(box)], [0, ["s working"]]);
});

for (
  const [what, lock] of Object.entries({
    episode: episodeLock,
    ledger: (box) => lockOfLedger(`${box.state}/ledgers/claude+s.json`),
  })
) {
  raceTest(`gc spares a conversation that reopens as its ${what} is about to go`, async (box) => {
    await say(box, "s");
    await box.claude("SessionEnd", "s");
    await overtake(box, lock(box), { args: NOW }, () => box.claude("UserPromptSubmit", "s"));
    deepEqual([await summary(box), ledgers(box)], [["s working"], ["claude+s.json"]]);
    deepEqual([await say(box, "s"), box.log], ["", ""]);
  });
}

test("gc runs by itself once a day, from commands but never from hooks", async (box) => {
  await past(box, "old", { started: 100, ended: 100 });
  const hasOld = () => exists(`${box.state}/activity/claude+old.json`);
  for (const _ of [1, 2]) await box.ok(["ls"]);
  backdate(`${box.state}/last-gc`, 2);
  await say(box, "s");
  await box.ok(["ls"], { env: { CLEAT_RETENTION: "off" } });
  ok(hasOld());
  await box.ok(["ls"]);
  ok(!hasOld());
});

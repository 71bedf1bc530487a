import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { markSeen } from "../../lib/conversations/episodes/seen.ts";
import { readConversations } from "../../lib/conversations/conversations.ts";
import { deepEqual, doesNotMatch, equal, fail, match } from "../support/assert.js";
import { posixTest, test, until } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { writeClaude } from "../support/transcripts.js";
import { fakeDesktop, startWatch } from "../support/watching.js";

/** Each event gets a time of its own. */
async function play(box, providerSession, kinds, more) {
  for (const kind of kinds.split(" ")) {
    const event = { agent: "claude", providerSession, kind, cwd: box.project, ...more };
    await applyToEpisode(box.state, event);
    const now = Date.now();
    await until("a later time", () => Date.now() > now);
  }
}

const unseen = async (box) =>
  (await box.json(["ls"])).filter((e) => e.unseen).map((e) => e.providerSession);

test("a finished turn is unseen until its reply is shown, and so is the next", async (box) => {
  writeClaude(box, "read", ["the question", "the answer"]);
  const { transcript } = await box.json(["show", "read"]);
  await play(box, "read", "prompt stop", { transcript });
  await play(box, "other", "prompt stop");
  await play(box, "fresh", "start");
  equal(await box.ok(["ls", "--count"]), "3 idle (2 unseen)");
  await box.json(["show", "read"]);
  deepEqual(await unseen(box), ["read", "other"]);
  match(await box.ok(["show", "read"]), /^state +idle for[^]*\nLast reply:\nthe answer$/m);
  // Claude repeats its stop after a minute at the prompt.
  await play(box, "read", "stop");
  deepEqual(await unseen(box), ["other"]);

  const earlier = readConversations(box.state, fail).open[0];
  await play(box, "read", "prompt stop");
  markSeen(box.state, earlier, fail);
  deepEqual(await unseen(box), ["other", "read"]);
});

test("a finished turn stays unseen over a reboot, until the user looks", async (box) => {
  const ids = ["killed", "hung-up", "seen", "read-since", "quit"];
  for (const id of ids) await play(box, id, "prompt stop");
  await box.ok(["show", "seen"]);
  for (const id of ids.slice(1, -1)) await play(box, id, "end", { reason: "interrupted" });
  await play(box, "killed", "activity", { pid: 4000000 });
  await play(box, "quit", "end", { reason: "other" });
  await box.ok(["show", "read-since"]);
  await box.ok(["gc"]);
  // The second reboot comes before the user has looked.
  for (const pid of [4000001, Deno.pid]) {
    for (const id of ids) await play(box, id, "start", { source: "resume", pid });
  }
  deepEqual((await unseen(box)).sort(), ["hung-up", "killed"]);
  await box.ok(["show", "killed"]);
  equal((await box.json(["go"])).episode.providerSession, "hung-up");
  deepEqual(await unseen(box), []);
});

posixTest("a resumed agent that has sent no event yet has its unseen turn", async (box) => {
  fakeAgent(box);
  await play(box, "s", "prompt stop", { pid: 4000000 });
  await running(box, ["resume", "s"], "wait_here");
  await until("its row", async () => (await box.json(["ls"]))[0].state === "idle");
  deepEqual(await unseen(box), ["s"]);
});

test("go visits each dialog and unseen turn, and then the open dialogs in turn", async (box) => {
  for (const id of ["done", "failed"]) {
    await play(box, id, "prompt stop", { problem: id === "failed" ? "429" : undefined });
  }
  for (const id of ["a", "b"]) await play(box, id, "prompt permission");
  const go = async () => {
    const { episode } = await box.json(["go"]);
    await play(box, "busy", "tool");
    return episode.providerSession;
  };
  const visits = await Array.fromAsync({ length: 7 }, go);
  deepEqual(visits, ["a", "b", "failed", "done", "a", "b", "a"]);
  for (const id of ["a", "b"]) await play(box, id, "tool");
  equal((await box.error(["go"])).code, "not_found");
});

posixTest("watch --notify starts with who waits, and one notice for the unseen", async (box) => {
  const notices = fakeDesktop(box);
  await play(box, "asks", "prompt permission", { asks: "make deploy" });
  await play(box, "away", "prompt permission", { cwd: box.root });
  for (const id of ["a", "b", "seen"]) await play(box, id, "prompt stop");
  await box.ok(["show", "seen"]);
  await startWatch(box, ["--notify", "--here"]);
  await until("the notices", () => notices().length >= 2);
  deepEqual(notices().sort(), [
    ["2 finished turns are unseen", "project, project"],
    ["claude in project needs you", "make deploy"],
  ]);
}, { ignore: Deno.build.os !== "linux" });

test("an agent that was cut off in mid-turn says so until its next turn", async (box) => {
  await play(box, "killed", "prompt", { pid: 4000000, title: "Migrate", boundName: "db" });
  await play(box, "rested", "prompt stop", { pid: 4000001 });
  await play(box, "hung-up", "prompt end", { reason: "interrupted" });
  await play(box, "quit", "prompt end", { reason: "other" });
  const cutOff = async (command) =>
    (await box.json([command])).filter((e) => e.cutOff).map((e) => e.providerSession).sort();
  deepEqual([await cutOff("resume"), await cutOff("log")], [["hung-up", "killed"], ["hung-up"]]);
  match(await box.ok(["resume"]), /cut off in mid-turn .*"Migrate"/);
  match(await box.ok(["log"]), / ended [^]* cut off in mid-turn /);
  equal(await box.ok(["ls", "--count"]), "2 lost, 1 interrupted");

  await play(box, "killed", "start", { source: "resume", pid: Deno.pid });
  match(await box.ok(["ls"]), /^idle .*\[cut off in mid-turn\] Migrate/m);
  await play(box, "killed", "prompt stop");
  doesNotMatch(await box.ok(["ls"]), /cut off/);

  // A second process does not cut off the first.
  await play(box, "killed", "prompt");
  await play(box, "killed", "start", { source: "resume", pid: Deno.ppid });
  deepEqual(await cutOff("ls"), []);
});

test("an episode tells its job, project, workspace and branch, also after a removal", async (box) => {
  await box.initRepo();
  const { path, branch } = await box.json(["workspace", "ensure", "fix"]);
  box.write(`${path}/src/file`, "");
  await play(box, "in", "prompt end", { cwd: `${path}/src` });
  await play(box, "main", "prompt");
  const where = async (id) => {
    const { job, project, workspace, branch, host } = await box.json(["show", id]);
    return [job, project, workspace, branch, host];
  };
  deepEqual(await where("main"), ["project", box.project, null, "main", null]);
  deepEqual(await where("in"), ["project/fix", box.project, "fix", branch, null]);
  await box.ok(["workspace", "remove", "fix"]);
  deepEqual(await where("in"), ["project/fix", box.project, "fix", null, null]);
});

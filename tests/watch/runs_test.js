import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { writeEpisodes } from "../../lib/conversations/episodes/writer.ts";
import { waitFor } from "../../lib/watch/wait.ts";
import { deepEqual, equal, fail, match, rejects } from "../support/assert.js";
import { posixTest, test, until } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { startWatch } from "../support/watching.js";

const RUN = ["open", "x", "--agent=claude", "--prompt=p"];
const step = (name) => `until [ -e ~/${name} ]; do sleep 0.05; done`;

posixTest("wait and watch hold a headless run until it has its exit status", async (box) => {
  box.useProcesses();
  fakeAgent(box);
  const seen = await startWatch(box, ["--json"]);
  await running(
    box,
    RUN,
    `talk s; ev PermissionRequest s; echo ready; ${step(1)}; ev Stop s; ev SessionEnd s
    ${step(2)}; exit 4`,
  );
  const wait = (options) => waitFor(box.state, ["s"], options, fail);
  const waits = [wait({}), wait({ until: ["idle"] })];
  await rejects(wait({ timeoutMs: 300 }), { code: "timeout" });
  equal((await wait({ until: ["waiting"] }))[0].state, "waiting");

  // A run that is held does not hold up another.
  for (const kind of ["prompt", "stop"]) {
    await applyToEpisode(box.state, { agent: "bot", providerSession: "other", kind });
  }
  equal((await waitFor(box.state, ["s", "other"], { any: true }, fail))[0].agent, "bot");

  box.write(`${box.home}/1`, "");
  await until("its last event", async () => (await box.json(["log"])).length);
  await rejects(wait({ timeoutMs: 300 }), { code: "timeout" });
  box.write(`${box.home}/2`, "");
  deepEqual((await Promise.all(waits)).map(([{ exitCode }]) => exitCode), [4, 4]);
  const closed = await until("the change", () => seen.lines.find((line) => /"closed"/.test(line)));
  equal(JSON.parse(closed).episode.exitCode, 4);
});

posixTest("a run that fails is no success in wait or log, also with no event", async (box) => {
  fakeAgent(box);
  const after = async (SCRIPT) => {
    await box.run(RUN, { env: { SCRIPT } });
    const { code } = await box.run(["wait", "x"]);
    return `${code} ${(await box.ok(["log", "--limit=1"])).split("\n")[1]}`;
  };
  match(await after("talk s; ev Stop s"), /^0 .* exit /);
  match(await after("exit 9"), /^1 .* failed: exit status 9 /);
  match(await after("talk s; ev StopFailure s"), /^1 .* failed: The turn failed /);
});

test("wait fails for an agent that was stopped in mid-turn", async (box) => {
  for (const kind of ["prompt", "end"]) {
    await applyToEpisode(box.state, {
      agent: "claude",
      providerSession: "s",
      kind,
      reason: "stopped",
    });
  }
  const { code, stderr } = await box.run(["wait", "s"]);
  equal(code, 1);
  match(stderr, /was cut off in mid-turn/);
});

/** Records an agent that has been `starting` for some time. */
async function starting(box, providerSession, ms, pid) {
  const event = { agent: "bot", providerSession, kind: "start", cwd: box.project, pid };
  const { open } = await applyToEpisode(box.state, event);
  const since = new Date(Date.now() - ms).toISOString();
  await writeEpisodes(
    box.state,
    [open],
    (files) => files.keep({ ...open, state: "starting", since }),
  );
}

test("an agent that stays starting needs the user, and a new one does not", async (box) => {
  await starting(box, "new", -600_000);
  equal((await box.error(["go"])).code, "not_found");
  await starting(box, "stuck", 60_000);
  equal(await box.ok(["ls", "--count"]), "2 starting");
  equal((await box.ok(["ls", "--state=starting"])).match(/Needs you/g).length, 1);
  equal((await box.json(["go"])).episode.providerSession, "stuck");
});

test("wait goes on with the episode that replaces a starting row, and fails if none does", async (box) => {
  await starting(box, "row", 0, Deno.pid);
  await starting(box, "quits", 0);
  const waiting = waitFor(box.state, ["row", "quits"], { timeoutMs: 60_000 }, fail);
  await rejects(waitFor(box.state, ["row"], { timeoutMs: 0 }, fail), { code: "timeout" });
  for (const kind of ["prompt", "stop"]) {
    await applyToEpisode(box.state, { agent: "bot", providerSession: "real", kind, pid: Deno.pid });
  }
  await applyToEpisode(box.state, { agent: "bot", providerSession: "quits", kind: "end" });
  deepEqual((await waiting).map((e) => [e.providerSession, e.state, e.problem]), [
    ["real", "idle", null],
    ["quits", "closed", "it ended before it had started"],
  ]);
});

import { exists } from "../../lib/system/files.ts";
import { readProcessTable } from "../../lib/system/processes.ts";
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { groupOf, start } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";

/** A stand-in for `name`, once its script has printed a line. */
async function agent(box, SCRIPT, name = "claude", ...args) {
  if (!exists(`${box.root}/bin/${name}`)) fakeAgent(box, name);
  const options = box.options({ env: { SCRIPT, CLAUDE_CODE_SESSION_ATTENDED: "1" } });
  const child = start([`${box.root}/bin/${name}`, ...args], {
    ...options,
    stdout: "piped",
    stderr: "null",
    detached: true,
  });
  box.own(groupOf(child));
  const { value } = await child.stdout.getReader().read();
  return Object.assign(child, { said: new TextDecoder().decode(value).trim() });
}

const runs = (pid) => readProcessTable().has(Number(pid));

posixTest(
  "stop asks first, wakes a suspended agent for that, and kills one that will not go",
  async (box) => {
    const end =
      `echo '{"hook_event_name":"SessionEnd","session_id":"a","reason":"other"}' | cleat hook claude; exit 7`;
    box.write("end", end);
    const [polite, stubborn] = await Promise.all([
      agent(box, "trap '. ./end' TERM; talk a; wait_here"),
      agent(box, "trap '' TERM; talk b; sleep 600 & echo $!; wait"),
    ]);
    polite.kill("SIGSTOP");
    await box.ok(["episode", "end", "b"]);
    const results = await Promise.all(["a", "b"].map((id) => box.json(["stop", id])));
    deepEqual(results.map(({ stopped, episode }) => [stopped, episode.endReason]), [[
      "politely",
      "stopped",
    ], ["firmly", "end"]]);
    deepEqual([(await polite.status).code, (await stubborn.status).signal, runs(stubborn.said)], [
      7,
      "SIGKILL",
      false,
    ]);
    deepEqual(await box.json(["resume"]), []);
  },
);

posixTest("stop signals nothing that it cannot prove to be that agent's alone", async (box) => {
  const [server, two, later] = await Promise.all([
    agent(box, "wait_here", "opencode", "serve"),
    agent(box, "wait_here", "copilot"),
    agent(box, "wait_here", "gemini"),
  ]);
  const other = box.own(start(["sleep", "600"], {}));
  const cases = {
    unknown: ["codex", undefined, /knows no process/],
    server: ["opencode", server.pid, /a server that others share/],
    one: ["copilot", two.pid, /also runs the conversation/],
    another: ["copilot", two.pid, /also runs the conversation/],
    program: ["claude", other.pid, /nothing proves/],
    reused: ["gemini", later.pid, /nothing proves/],
    far: ["bot", box.own(start(["sleep", "600"], {})).pid, /another container/],
  };
  if (Deno.build.os !== "linux") delete cases.far;
  for (const [providerSession, [agent, pid]] of Object.entries(cases)) {
    const stamp = providerSession === "far"
      ? { host: "x", boot: "y", space: "", uptime: 1 }
      : undefined;
    await applyToEpisode(box.state, { agent, providerSession, kind: "prompt", pid, stamp });
  }
  const path = `${box.state}/activity/gemini+reused.json`;
  const lastSeenAt = new Date(Date.now() - 10_000).toISOString();
  box.write(path, JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(path)), lastSeenAt }));
  await Promise.all(
    Object.entries(cases).map(async ([id, [, pid, reason]]) => {
      match((await box.error(["stop", id])).message, reason);
      equal(runs(pid ?? Deno.pid), true);
    }),
  );
  const { message } = await box.error(["stop", "unknown"]);
  equal((await box.json(message.match(/`cleat (.*)`/)[1].split(" "))).state, "closed");
});

posixTest("stop takes what is lost or interrupted off the list to resume", async (box) => {
  const send = (providerSession, kind, more) =>
    applyToEpisode(box.state, { agent: "claude", providerSession, kind, ...more });
  await send("lost", "prompt", { pid: 4000000 });
  for (const id of ["cut", "kept"]) {
    await send(id, "prompt");
    await send(id, "end", { reason: "interrupted" });
  }
  for (const id of ["lost", "cut"]) equal((await box.json(["stop", id])).stopped, "dismissed");
  deepEqual((await box.json(["resume"])).map((e) => e.providerSession), ["kept"]);
});

posixTest("stop goes on after a job that fails, names it, and exits 1", async (box) => {
  for (const providerSession of ["one", "two"]) {
    await applyToEpisode(box.state, {
      agent: "claude",
      providerSession,
      kind: "prompt",
      pid: 4000000,
    });
  }
  const asText = await box.run(["stop", "none", "one"]);
  match(asText.stderr, /Did not stop "none"/);
  const { code, stdout } = await box.run(["stop", "none", "two", "--json"]);
  deepEqual(JSON.parse(stdout).map(({ job, stopped, error }) => [job, stopped ?? error.code]), [
    ["none", "not_found"],
    ["two", "dismissed"],
  ]);
  deepEqual([asText.code, code, await box.json(["resume"])], [1, 1, []]);
});

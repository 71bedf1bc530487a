import { EpisodeStore } from "../../mod.ts";
import { noticeCommand } from "../../lib/system/notices.ts";
import { readText } from "../../lib/system/files.ts";
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { JournalReader } from "../../lib/conversations/episodes/journal.ts";
import { waitFor } from "../../lib/watch/wait.ts";
import { start } from "../../scripts/lib/task.ts";
import { deepEqual, equal, fail, match, rejects } from "../support/assert.js";
import { kill, posixTest, test, until } from "../support/box.js";
import { fakeDesktop, startWatch } from "../support/watching.js";

/** Events from this process follow each other faster than any reader looks. */
async function play(box, providerSession, kinds, more) {
  for (const kind of kinds.split(" ")) {
    await applyToEpisode(box.state, {
      agent: "bot",
      providerSession,
      kind,
      cwd: box.project,
      ...more,
    });
  }
}

const step = ({ from, episode }) => `${from}>${episode.state}`;
const EVIL = "-h <b>$(touch pwned)&\\n\x1b]0;x\x07";

posixTest(
  "watch misses no change however short, and hands each to the command in order",
  async (box) => {
    const seen = await startWatch(box, ["--json", "--here", "--", "sh", "-c", "cat >> fed"]);
    await play(box, "elsewhere", "prompt", { cwd: box.root });
    await play(box, "a", "start prompt permission tool stop prompt end");
    const agent = box.own(start(["sleep", "600"], {}));
    await play(box, "b", "prompt permission", { pid: agent.pid, asks: EVIL });
    await until("the dialog", () => seen.lines.length === 9);
    await kill(agent);
    await until("the command", () => readText(`${box.project}/fed`)?.split("\n").length === 11);
    const changes = seen.lines.map((line) => JSON.parse(line));
    equal(
      changes.map(step).join(" "),
      "null>idle idle>working working>waiting waiting>working working>idle idle>working working>closed " +
        "null>working working>waiting waiting>lost",
    );
    deepEqual(changes.map(({ episode }) => episode.asks).slice(7), [null, EVIL, null]);
    equal(readText(`${box.project}/fed`), `${seen.lines.join("\n")}\n`);
    seen.child.kill("SIGINT");
    equal((await seen.child.status).code, 0);
  },
);

posixTest(
  "a notice says which and why, and a dialog that is answered at once raises none",
  async (box) => {
    const notices = fakeDesktop(box, 1);
    // A tmux in which the tests run must not get the notices.
    box.write(`${box.root}/bin/tmux`, "#!/bin/sh\nexit 1\n", 0o755);
    const seen = await startWatch(box, ["--notify"]);
    await play(box, "quick", "prompt permission tool");
    await play(box, "dismissed", "prompt permission stop");
    await play(box, "asks", "prompt permission", { asks: EVIL });
    await play(box, "fails", "prompt stop", { problem: "429" });
    await play(box, "done", "prompt stop end", { title: "Build" });
    await until("the bell for the dialog", () => seen.errors.includes("needs you"));
    deepEqual(notices().sort(), [
      ["bot in project has failed", "429"],
      ["bot in project has finished", "Build"],
      ["bot in project needs you", "-h &lt;b&gt;$(touch pwned)&amp;\\\\n\ufffd]0;x\ufffd"],
    ]);
    equal(seen.errors.split("\x07\x1b]9;cleat: ").length, 4);
    equal(seen.errors.split("\x1b").length, 4);
    match(seen.lines.join("\n"), /^\d\d:\d\d:\d\d {2}failed {4}bot {7}project {23}\w{5} {2}429$/m);
    deepEqual(noticeCommand("darwin", "a", '" & b').slice(-3), ["--", "a", '" & b']);
  },
  { ignore: Deno.build.os !== "linux" },
);

test("the library's stream starts at the call, sees a turn after one that no hook ended, and ends by its signal", async (box) => {
  const transcript = box.write(`${box.root}/chat.jsonl`, "");
  const gemini = (kinds) => play(box, "s", kinds, { agent: "gemini", transcript });
  await gemini("prompt");
  const cancelled = {
    timestamp: new Date().toISOString(),
    type: "info",
    content: "Request cancelled.",
  };
  box.write(transcript, `${JSON.stringify(cancelled)}\n`);
  await until("a later time", () => new Date().toISOString() > cancelled.timestamp);
  const stop = new AbortController();
  const stream = EpisodeStore.open(box.state).watch({ signal: stop.signal });
  await gemini("prompt stop end");
  const steps = [];
  for await (const change of stream) {
    if (steps.push(step(change)) === 2 || change.episode.endedAt) stop.abort();
  }
  deepEqual(steps, ["idle>working", "working>idle"]);
});

test("a status that is ahead of its hook replays no answered dialog, and hides no open one", async (box) => {
  const [transcript, chat] = ["projects/p/s", "chat.jsonl"].map((f) =>
    box.write(`${box.root}/${f}`, "")
  );
  const pids = { s: Deno.pid, t: Deno.ppid };
  const send = (id, kinds, asks) =>
    play(box, id, kinds, { agent: "claude", pid: pids[id], transcript, asks, isNextDialog: true });
  const later = async () => {
    const now = Date.now();
    await until("a later time", () => Date.now() > now);
    return Date.now();
  };
  const say = (status, statusUpdatedAt, sessionId = "s") =>
    box.write(
      `${box.root}/sessions/${pids[sessionId]}.json`,
      JSON.stringify({ sessionId, status, statusUpdatedAt }),
    );
  await send("s", "prompt permission", "first");
  await send("t", "prompt");
  say("busy", await later());
  await play(box, "other", "prompt", { agent: "gemini", transcript: chat });
  const stop = new AbortController();
  using _ = { [Symbol.dispose]: () => stop.abort() };
  const signal = AbortSignal.any([stop.signal, AbortSignal.timeout(60_000)]);
  const stream = EpisodeStore.open(box.state).watch({ signal });
  const next = async () => {
    const { providerSession, state, asks } = (await stream.next()).value.episode;
    return [providerSession, state, asks];
  };

  // Only a look finds the other's change, so that one look has seen the statuses too.
  const timestamp = new Date(await later()).toISOString();
  for (const id of ["s", "t"]) say("waiting", Date.now(), id);
  box.write(
    chat,
    `${JSON.stringify({ timestamp, type: "info", content: "Request cancelled." })}\n`,
  );
  deepEqual(await next(), ["other", "idle", null]);
  for (const id of ["s", "t"]) await send(id, "permission", "new");
  for (const id of ["s", "t"]) deepEqual(await next(), [id, "waiting", "new"]);

  say("busy", await later());
  equal((await next())[1], "working");
  say("waiting", await later());
  equal((await next())[1], "waiting");
});

test("a reader of the journal keeps its place when the file is renamed, and waits for a line's end", async (box) => {
  await play(box, "old", "prompt");
  const reader = new JournalReader(box.state);
  const path = `${box.state}/journal/current.jsonl`;
  await play(box, "a", "prompt");
  Deno.renameSync(path, path.replace("current", "previous"));
  await play(box, "b", "prompt");
  await play(box, "c", "prompt");
  const whole = readText(path);
  const next = async () => (await reader.next()).map((entry) => entry.providerSession);
  box.write(path, whole.slice(0, -9));
  deepEqual(await next(), ["a", "b"]);
  box.write(path, whole);
  deepEqual([await next(), await next()], [["c"], []]);
});

test("wait returns each episode as it arrived, and tells a death from a timeout", async (box) => {
  const wait = (which, options = {}) => waitFor(box.state, which, options, fail);
  const states = async (waiting) => (await waiting).map((e) => `${e.providerSession} ${e.state}`);
  await play(box, "a", "prompt", { pid: Deno.pid });
  for (const id of "bcd") await play(box, id, "prompt");
  const waits = [
    wait(["b", "a"]),
    wait(["a", "b"], { any: true }),
    wait(["a"], { until: ["failed"] }),
  ];
  const failures = [
    rejects(wait(["c"]), { code: "lost" }),
    rejects(wait(["d"], { until: ["idle"] }), { code: "closed" }),
  ];
  await play(box, "a", "permission tool");
  await play(box, "a", "start", { source: "resume", pid: Deno.ppid });
  await play(box, "a", "prompt stop", { problem: "429" });
  await play(box, "b", "stop prompt");
  await play(box, "c", "end", { reason: "interrupted" });
  await play(box, "d", "end");
  deepEqual(await Promise.all(waits.map(states)), [["b idle", "a waiting"], ["a waiting"], [
    "a idle",
  ]]);
  await Promise.all(failures);
  const { code, stdout, stderr } = await box.run(["wait", "a", "d", "--json"]);
  deepEqual([code, await states(JSON.parse(stdout))], [1, ["a idle", "d closed"]]);
  match(stderr, /has failed: 429/);
  await box.ok(["wait", "a", "--until=failed"]);
  equal((await box.error(["wait", "a", "b", "--timeout", "0.1s"])).code, "timeout");
});

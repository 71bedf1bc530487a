// The moments that hooks tell. Those that only a client's files tell are in tests/agents.
import { deepEqual, doesNotMatch, equal, match } from "../support/assert.js";
import { exec, start } from "../../scripts/lib/task.ts";
import { posixTest, test } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { callPlugin } from "../support/replay.js";
import { Terminal } from "../support/terminal.js";

const rows = async (box) =>
  (await box.json(["ls"])).map((e) => [e.providerSession, e.state, e.asks ?? e.problem]).sort();

test("a question waits on every client, and is dropped with its dialog", async (box) => {
  const questions = [{ question: `Which?\x1b[2J${"x".repeat(9000)}` }];
  const codex = (hook_event_name) =>
    box.hook("codex", {
      hook_event_name,
      session_id: "x",
      tool_name: "request_user_input",
      tool_input: { questions },
    });
  const copilot = (event, more) =>
    box.hook("copilot", { sessionId: "p", ...more }, { args: ["--event", event] });
  await box.claude("UserPromptSubmit", "c");
  await codex("UserPromptSubmit");
  await copilot("userPromptSubmitted");
  const notice = { notification_type: "elicitation_dialog", message: "Fill in" };
  await box.claude("Notification", "c", notice);
  await codex("PreToolUse");
  await copilot("notification", notice);
  deepEqual(await rows(box), [
    ["c", "waiting", "Fill in"],
    ["p", "waiting", "Fill in"],
    ["x", "waiting", questions[0].question.slice(0, 500)],
  ]);
  match(await box.ok(["ls"]), /Which\?\ufffd\[2J/);
  await box.claude("SessionEnd", "c");
  await codex("PostToolUse");
  await copilot("agentStop");
  doesNotMatch(JSON.stringify(box.stateFiles()), /Which|Fill in/);
});

test("a failed turn is idle with its problem, until the next prompt", async (box) => {
  await box.claude("UserPromptSubmit", "s");
  await box.claude("StopFailure", "s", { error: "rate_limit", last_assistant_message: "429" });
  await box.claude("Notification", "s", { notification_type: "idle_prompt" });
  deepEqual(await rows(box), [["s", "idle", "429"]]);
  await box.claude("UserPromptSubmit", "s");
  deepEqual(await rows(box), [["s", "working", null]]);
});

test("a subagent in the background is work, and a command there is not", async (box) => {
  const task = (id, type) => ({ id, type, status: "running" });
  const background_tasks = [task("a", "subagent"), task("b", "shell")];
  await box.claude("UserPromptSubmit", "s");
  await box.claude("Stop", "s", { background_tasks });
  deepEqual(await rows(box), [["s", "working", null]]);
  await box.claude("SubagentStop", "s", { agent_id: "a", background_tasks });
  deepEqual(await rows(box), [["s", "idle", null]]);
});

test("opencode ends a session that was left once it is idle, and tells why a turn failed", async (box) => {
  const prompt = (sessionID) => ({
    hook: "chat.message",
    input: { sessionID },
    output: { message: {}, parts: [] },
  });
  const bus = (type, sessionID, more) => ({
    hook: "event",
    input: { event: { type, properties: { sessionID, ...more } } },
  });
  await callPlugin(box, [
    prompt("a"),
    prompt("b"),
    bus("session.error", "a", { error: { name: "APIError", data: { message: "429" } } }),
    bus("session.idle", "a"),
    bus("session.error", "b", { error: { name: "MessageAbortedError" } }),
    bus("session.idle", "b"),
  ]);
  deepEqual((await box.episodes()).map((e) => [e.providerSession, e.endReason, e.problem]), [
    ["a", "switched", "429"],
    ["b", null, null],
  ]);
});

test("Codex's /clear closes the old episode, but not by the pid of its daemon", async (box) => {
  const [own, daemon] = [{}, {
    PATH: `/shims:/x/packages/app-server-daemon/1/bin:${box.env.PATH}`,
  }];
  await Promise.all([["a", own], ["b", daemon]].map(async ([id, env]) => {
    const send = (hook_event_name, n, source) =>
      box.hook("codex", { hook_event_name, session_id: id + n, source }, {
        env,
        args: ["--pid", `${id === "a" ? Deno.pid : 1}`],
      });
    await send("UserPromptSubmit", 1);
    await send("SessionStart", 2, "clear");
    // One that is left at work goes on, and one that is left idle ends.
    await send("UserPromptSubmit", 2);
    await send("UserPromptSubmit", 3);
    await send("Stop", 3);
    await send("UserPromptSubmit", 2);
  }));
  deepEqual((await box.json(["log"])).map((e) => `${e.providerSession} ${e.endReason}`), [
    "a3 switched",
    "a1 clear",
  ]);
  deepEqual((await rows(box)).map(([id]) => id), ["a2", "b1", "b2", "b3"]);
});

posixTest(
  "a Codex server closes none of its threads for another, whatever PATH is",
  async (box) => {
    fakeAgent(box, "codex");
    const options = { ...box.options({ env: { SCRIPT: "wait_here" } }), stdout: "piped" };
    const server = box.own(start([`${box.root}/bin/codex`, "app-server"], options));
    await server.stdout.getReader().read();
    const send = (hook_event_name, session_id, source) =>
      box.hook("codex", { hook_event_name, session_id, source }, {
        args: ["--pid", `${server.pid}`],
      });
    for (const id of ["a", "b", "a", "c"]) {
      if (id === "c") await send("SessionStart", id, "clear");
      await send("UserPromptSubmit", id);
      await send("Stop", id);
    }
    deepEqual(
      (await box.json(["ls"])).map((e) => [e.providerSession, e.state, e.pid]).sort(),
      ["a", "b", "c"].map((id) => [id, "idle", null]),
    );
  },
);

test("a process that works under a new id has left its old conversation", async (box) => {
  const env = { CLAUDE_PID: `${Deno.pid}` };
  const send = (hook_event_name, session_id) =>
    box.hook("claude", { hook_event_name, session_id }, { env });
  await send("UserPromptSubmit", "old");
  await send("PostToolUse", "new");
  deepEqual(await rows(box), [["new", "working", null]]);
});

test("a turn that Cursor ends with an error has failed", async (box) => {
  const send = (hook_event_name, status) =>
    box.hook("cursor", { hook_event_name, status, cursor_version: "3", conversation_id: "c" });
  for (const [status, problem] of [["error", "The turn failed"], ["aborted", null]]) {
    await send("beforeSubmitPrompt");
    await send("stop", status);
    deepEqual(await rows(box), [["c", "idle", problem]]);
  }
});

posixTest(
  "the wiring tells an end without a terminal from an exit, and from a headless run",
  async (box) => {
    await box.ok(["install", "gemini"]);
    const { hooks } = JSON.parse(Deno.readTextFileSync(`${box.home}/.gemini/settings.json`));
    const line = (event, id) =>
      `echo '{"hook_event_name":"${event}","session_id":"${id}","reason":"exit"}' | { ${
        hooks[event][0].hooks[0].command
      }; }\n`;
    await using terminal = await Terminal.start(box);
    box.write(
      "attended",
      `${line("BeforeAgent", "closed")}${line("SessionStart", "quit")}${
        line("SessionEnd", "quit")
      }echo sent`,
    );
    await terminal.enter("sh attended");
    await terminal.waitFor(/sent/);
    const script = line("SessionEnd", "closed") + line("SessionStart", "headless") +
      line("SessionEnd", "headless");
    equal((await exec(["sh", "-c", script], { ...box.options(), detached: true })).stderr, "");
    deepEqual((await box.episodes()).map((e) => e.endReason), ["interrupted", "exit", "exit"]);
  },
);

test("doctor names the setting that ends Codex's daemon, and never makes it", async (box) => {
  const config = box.write(`${box.home}/.codex/config.toml`, "# daemon_auto_start = false\n");
  await box.ok(["install", "codex"]);
  match(
    (await box.run(["doctor"])).stdout,
    /note: .*\n {2}fix: Set features\.daemon_auto_start = false/,
  );
  equal(Deno.readTextFileSync(config), "# daemon_auto_start = false\n");
  box.write(config, "[features]\r\ndaemon_auto_start=false\r\n");
  doesNotMatch((await box.run(["doctor"])).stdout, /daemon_auto_start/);
});

test("of opencode's dialogs, the one on screen is told, whatever tools finish meanwhile", async (box) => {
  const bus = (type, more) => ({
    hook: "event",
    input: { event: { type, properties: { sessionID: "s", ...more } } },
  });
  await callPlugin(box, [
    { hook: "chat.message", input: { sessionID: "s" }, output: { message: {}, parts: [] } },
    ...["a", "b", "c"].map((id) =>
      bus("permission.asked", { id, permission: "bash", patterns: [id] })
    ),
    bus("permission.replied", { requestID: "a" }),
    { hook: "tool.execute.after", input: { sessionID: "s", tool: "bash" }, output: { output: "" } },
  ]);
  const { state, asks } = JSON.parse(box.stateFiles()["activity/opencode+s.json"]);
  deepEqual([state, asks], ["waiting", "bash: b"]);
});

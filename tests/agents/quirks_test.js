import { protocol as cursor } from "../../lib/agents/cursor/protocol.ts";
import { activityPath, keyOf, readEpisode } from "../../lib/conversations/episodes/records.ts";
import { deepEqual, equal, ok } from "../support/assert.js";
import { posixTest, recording, test } from "../support/box.js";
import { blocksUnder } from "../support/docs.js";
import { callPlugin, replay } from "../support/replay.js";

test("Copilot running its own hooks and Claude's is one episode, under copilot", async (box) => {
  for (const { event, payload } of recording("copilot/pascal-case")) {
    await Promise.all([
      box.hook("claude", payload, { env: { CLAUDE_PID: "1" } }),
      box.hook("copilot", payload, { args: ["--event", event] }),
    ]);
  }
  deepEqual((await box.episodes()).map((e) => [e.agent, e.endReason]), [["copilot", "complete"]]);
  equal(box.log, "");
});

test("Cursor's documented events make one episode, and its e-mail address is not kept", async (box) => {
  const common = {
    conversation_id: "c1",
    cursor_version: "3.20.17",
    workspace_roots: [box.project],
    transcript_path: null,
    user_email: "dev@example.invalid",
  };
  for (const name of ["sessionStart", "beforeSubmitPrompt", "postToolUse", "stop", "sessionEnd"]) {
    const payload = {
      ...common,
      hook_event_name: name,
      prompt: "private words",
      reason: "window_close",
    };
    for (const config of ["cursor", "claude"]) await box.hook(config, payload, { cwd: box.home });
  }
  deepEqual((await box.episodes()).map((e) => [e.agent, e.cwd, e.endReason]), [[
    "cursor",
    box.project,
    "interrupted",
  ]]);
  ok(!/example\.invalid|private words/.test(Object.values(box.stateFiles()).join()));
});

test("Gemini's picker leaves one id for another with no event", async (box) => {
  const send = (name, id) =>
    box.hook("gemini", { session_id: id, hook_event_name: name }, {
      args: ["--pid", `${Deno.pid}`],
    });
  await send("SessionStart", "left");
  await send("BeforeAgent", "picked");
  deepEqual(
    (await box.episodes()).map((e) => [e.providerSession, e.endReason ?? e.state, e.continues]),
    [
      ["left", "switched", null],
      ["picked", "working", null],
    ],
  );
});

test("a name follows Gemini's /clear", async (box) => {
  const lines = recording("gemini/clear");
  await box.ok(["name", "bind", "n", "--agent=gemini", "--provider-session", lines[0].session_id]);
  await replay(box, "gemini/clear");
  equal((await box.json(["name", "get", "n"])).token, lines.at(-1).session_id);
});

test("Gemini waits from its permission notice until the tool has run", async (box) => {
  const states = [];
  for (const name of ["BeforeAgent", "Notification", "AfterTool"]) {
    const payload = { session_id: "s", hook_event_name: name, notification_type: "ToolPermission" };
    await box.hook("gemini", payload);
    states.push((await box.json(["ls"]))[0].state);
  }
  deepEqual(states, ["working", "waiting", "working"]);
});

test("opencode waits from a permission's question until its answer", async (box) => {
  const [created, prompt] = recording("opencode/interactive-compact-new");
  await callPlugin(box, [created, prompt]);
  const states = [];
  for (const type of ["permission.asked", "permission.replied"]) {
    await callPlugin(box, [{
      hook: "event",
      input: { event: { type, properties: prompt.input } },
    }]);
    // The stand-in has exited, so `ls` would say lost.
    states.push(readEpisode(activityPath(box.state, keyOf((await box.json(["ls"]))[0]))).state);
  }
  deepEqual(states, ["waiting", "working"]);
});

test("opencode's prompts get a text once, after a compaction and in a new session", async (box) => {
  const [commands] = blocksUnder("docs/hooks.md", "Hooks in opencode");
  box.write(`${box.home}/.config/opencode/cleat-hooks.json`, commands);
  // It has come with a clone, and opencode has loaded no plugin of the project's.
  box.write(".opencode/cleat-hooks.json", '{"prompt": ["cleat once c --text CLONED"]}');
  box.write("STYLE.md", "Use tabs.");
  const calls = recording("opencode/interactive-compact-new");
  const prompts = (await callPlugin(box, calls)).filter((_, i) => calls[i].hook === "chat.message");
  equal(JSON.stringify(prompts).includes("CLONED"), false);
  deepEqual(prompts.map(({ parts }) => parts.at(-1).text === "Use tabs."), [
    true,
    true,
    true,
    false,
  ]);
});

test("Codex takes no pid from the environment of its daemon", async (box) => {
  await box.hook("codex", recording("codex/headless-basic")[1], { env: { CLAUDE_PID: "4000000" } });
  equal((await box.json(["ls"]))[0].state, "working");
});

posixTest("the opencode plugin never throws, whatever it gets and with cleat gone", async (box) => {
  await box.ok(["install", "opencode"]);
  const path = `${box.home}/.config/opencode/plugins/cleat.js`;
  box.write(path, Deno.readTextFileSync(path).replace(box.program, "/no/such/cleat"));
  box.write(`${box.home}/.config/opencode/cleat-hooks.json`, "{");
  const nonsense = ["event", "chat.message", "tool.execute.after"].map((hook) => ({
    hook,
    input: null,
  }));
  const calls = [...nonsense, ...recording("opencode/skill-use")];
  deepEqual(await callPlugin(box, calls, false), calls.map(({ output }) => output ?? null));
  deepEqual(await box.episodes(), []);
});

Deno.test("Cursor's ApplyPatch is an edit of the files that it names", () => {
  const patch = "*** Begin Patch\n*** Update File: /app/a.ts\n*** End Patch";
  for (const tool_input of [patch, { patch }]) {
    const payload = {
      hook_event_name: "postToolUse",
      conversation_id: "c",
      tool_name: "ApplyPatch",
      tool_input,
    };
    const { tool } = cursor.toEvent(payload, { env: () => undefined });
    deepEqual([tool.kind, tool.paths], ["edit", ["/app/a.ts"]]);
  }
});

// What a hook in TypeScript can do at the end of a turn, and what it sees of a tool.
import { pathToFileURL } from "node:url";
import { toEvent } from "../../lib/agents/read_event.ts";
import { throwProblem } from "../../lib/state/record.ts";
import { AGENTS, MockAgent, payloadOf } from "../../lib/testing/mod.ts";
import { Watcher } from "../../lib/watch/watcher.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { claudePayload, contextOf, posixTest, test, until } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { runSource } from "../support/source.js";

const KEEP_GOING = `if (call.event.endsTurn) call.keepGoing("Go on.");`;
const hookFile = (box, body, name = "hook.js") =>
  box.write(name, `import { runHook } from "@cleat/cleat"; await runHook((call) => { ${body} });`);
const run = (box, file, input) => runSource(box, ["-A", file], { input });
const eventOf = (agent, moment, about) =>
  toEvent(payloadOf(agent, moment, about), { env: () => undefined });

test("keepGoing works once for each prompt, though its text comes to the prompt hook", async (box) => {
  const options = { on: ["stop"], cwd: box.project, flags: [`--config=${ROOT}/deno.json`] };
  using agent = new MockAgent("gemini", hookFile(box, KEEP_GOING), options);
  await agent.prompt("first");
  deepEqual([(await agent.stop()).text, (await agent.stop()).text], ["Go on.", ""]);
  await agent.prompt("second");
  equal((await agent.stop()).text, "Go on.");
});

for (
  const [name, fields] of [
    ["UserPromptSubmit", { prompt: "<task-notification>" }],
    ["PostToolUse", { tool_name: "Bash", tool_input: { command: "ls" } }],
    ["Stop"],
  ]
) {
  test(`keepGoing works again after a message that comes with ${name}`, async (box) => {
    const file = hookFile(box, KEEP_GOING);
    const send = (...event) =>
      box.ok(["hook", "claude", "--messages"], { input: claudePayload(event[0], "s", event[1]) });
    const isSentBack = async () =>
      (await run(box, file, claudePayload("Stop", "s"))).stdout.includes("Go on.");
    await send("SessionStart");
    await send("UserPromptSubmit", { prompt: "go" });
    equal(await isSentBack(), true);
    await box.ok(["tell", "s", "more"]);
    match(await send(name, fields), /From the user/);
    equal(await isSentBack(), true);
    await send(name, fields);
    equal(await isSentBack(), false);
  });
}

test("an agent that is sent back is working, whichever hook comes first", async (box) => {
  const file = hookFile(box, KEEP_GOING);
  const hooks = [() => run(box, file, claudePayload("Stop", "s")), () => box.claude("Stop", "s")];
  for (const order of [hooks, hooks.toReversed()]) {
    await box.claude("UserPromptSubmit", "s", { prompt: "go" });
    for (const state of ["working", "idle"]) {
      for (const hook of order) await hook();
      equal((await box.episodes())[0].state, state);
    }
  }
});

test("a text beside one of two denials comes again with the next event", async (box) => {
  const call = { tool_name: "Bash", tool_input: { command: "ls" }, tool_use_id: "call" };
  const bodies = [`call.deny("No."); call.sayOnce("key", "Mind this.");`, `call.deny("Never.");`];
  for (const [i, body] of bodies.entries()) {
    await run(box, hookFile(box, body, `${i}.js`), claudePayload("PreToolUse", "s", call));
  }
  const { stdout } = await box.run(["hook", "claude"], {
    input: claudePayload("UserPromptSubmit", "s"),
  });
  equal(contextOf(stdout), "Mind this.");
});

Deno.test("every agent's events tell the end of a turn, an edit's text, a result and a failure", () => {
  for (const agent of AGENTS) {
    equal(eventOf(agent, "stop").endsTurn, true);
    equal(eventOf(agent, "before-tool", { edit: "a", written: "x\n+y" }).tool.written, "x\n+y");
    for (const failed of [false, true]) {
      const { tool } = eventOf(agent, "after-tool", { shell: "ls", result: "out", failed });
      deepEqual([tool.input.command, tool.result], ["ls", "out"]);
      equal(tool.failed, failed && agent !== "codex");
    }
  }
});

posixTest(
  "a plugin reads a hooks file with comments, and names one that is broken",
  async (box) => {
    const [{ path }] = await box.json(["install", "pi"]);
    const [handlers, warnings] = [{}, []];
    box.write(
      path,
      Deno.readTextFileSync(path).replace(/^const COMMAND.*/m, 'const COMMAND = ["true"];'),
    );
    (await import(pathToFileURL(path))).default({
      on: (name, handler) => handlers[name] = handler,
    });
    const context = {
      sessionManager: { getSessionId: () => "s", getSessionFile() {}, getSessionName() {} },
      cwd: box.root,
      hasUI: true,
      ui: { notify: (text) => warnings.push(text) },
    };
    const file = `${box.home}/.pi/agent/cleat-hooks.json`;
    box.write(file, '\ufeff{ // Ours\n"before-tool": ["echo a//b,] >&2; exit 2", /* c */ ], }');
    equal((await handlers.tool_call({ toolName: "bash", input: {} }, context)).reason, "a//b,]");
    box.write(file, "{ broken");
    await handlers.before_agent_start({}, context);
    match(warnings.join(), /no hook in .*cleat-hooks.json runs/);
  },
);

posixTest("`wait` goes on while a hook of the user's decides on the end of a turn", async (box) => {
  fakeAgent(box);
  box.write("check", `#!/bin/sh\n: >began; until [ -e done ]; do sleep 0.05; done`, 0o755);
  const script = `talk s; until [ -e go ]; do sleep 0.05; done
    echo '{"hook_event_name":"Stop","session_id":"s"}' | cleat run-hook --agent claude --on stop -- ./check &
    until [ -e began ]; do sleep 0.05; done; ev Stop s; wait_here`;
  const starting = running(box, ["open", "x", "--agent=claude"], script);
  await until("its turn", async () => await box.ok(["ls", "--count"]) === "1 working");
  const watcher = new Watcher(box.state, throwProblem);
  box.write("go", "");
  await starting;
  deepEqual(await watcher.round(), []);
  equal(await box.ok(["ls", "--count"]), "1 working");
  equal((await box.error(["wait", "x", "--timeout=1s"])).code, "timeout");
  // The hook is no concern of a conversation that a process above it has in another folder.
  for (const name of ["UserPromptSubmit", "Stop"]) {
    const input = claudePayload(name, "other", { cwd: box.root });
    await box.ok(["hook", "claude", `--pid=${Deno.pid}`], { input: JSON.stringify(input) });
  }
  equal((await box.json(["show", "other"])).state, "idle");
  box.write("done", "");
  equal((await box.json(["wait", "x"]))[0].state, "idle");
});

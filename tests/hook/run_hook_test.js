// Hooks in TypeScript: `runHook`, `HookCall`, and the module that tests them.
import { HookCall } from "../../mod.ts";
import { AGENTS, MockAgent, payloadOf, readReply } from "../../lib/testing/mod.ts";
import { listDir, readText } from "../../lib/system/files.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok, rejects, throws } from "../support/assert.js";
import { claudePayload, contextOf, posixTest, test } from "../support/box.js";
import { runSource } from "../support/source.js";

const hookFile = (box, body) =>
  box.write(
    "hook.js",
    `import { runHook } from "@cleat/cleat"; await runHook(async (call) => { ${body} });`,
  );
const mock = (box, agent, body, on) =>
  new MockAgent(agent, hookFile(box, body), {
    on,
    cwd: box.project,
    flags: [`--config=${ROOT}/deno.json`],
  });
const run = (box, body, input) =>
  runSource(box, [
    "--allow-env",
    `--allow-read=${box.state}`,
    `--allow-write=${box.state}`,
    hookFile(box, body),
  ], { input });
const PROMPT = claudePayload("UserPromptSubmit", "s");

for (const name of AGENTS) {
  test(`${name}: a start's text arrives, texts go with a denial, and a compaction re-arms`, async (box) => {
    using agent = mock(
      box,
      name,
      `
      const { kind, tool } = call.event;
      if (kind === "start") return call.say("hello");
      call.sayOnce("a", "A");
      call.sayOnce("b", () => tool.paths[0] ?? "B");
      if (tool.command === "rm") call.deny("no");`,
      ["start", "before-tool"],
    );
    equal((await agent.start()).text + (await agent.prompt("go")).text, "hello");
    deepEqual(await agent.shell("rm"), { text: "", denied: "no\n\nA\n\nB" });
    equal((await agent.edit("x")).text, "");
    await agent.compact();
    equal((await agent.read("y")).text, `A\n\n${box.project}/y`);
  });
}

Deno.test("each field of a played payload is in a recorded one", () => {
  for (const agent of AGENTS.filter((each) => each !== "opencode")) {
    const folder = `${ROOT}/tests/fixtures/recordings/${agent}`;
    const files = [
      `${ROOT}/tests/fixtures/tool-payloads/${agent}.jsonl`,
      ...listDir(folder).map((file) => `${folder}/${file}`),
    ];
    const recorded = files.flatMap((file) => readText(file).trim().split("\n")).map(JSON.parse).map(
      (line) => line.payload ?? line,
    );
    const tools = ["before-tool", "after-tool"].flatMap((moment) =>
      ["read", "edit", "shell"].map((kind) => [moment, { [kind]: "x" }])
    );
    for (const [moment, about] of [["start"], ["prompt"], ...tools]) {
      const played = payloadOf(agent, moment, about);
      const isLike = (real) =>
        ["hook_event_name", "tool_name", "toolName"].every((field) =>
          real[field] === played[field]
        ) &&
        Object.keys(played).every((field) => field in real) &&
        Object.keys(played.tool_input ?? played.toolArgs ?? {}).every((field) =>
          field in (real.tool_input ?? real.toolArgs)
        );
      ok(recorded.some(isLike), JSON.stringify(played));
    }
  }
});

test("a reply in another agent's shape, or a second line, does nothing; a failure rejects", async (box) => {
  const line = '{"additionalContext":"x"}\n';
  deepEqual(
    [["copilot", line], ["claude", line], ["copilot", line + line]].map(([agent, out]) =>
      readReply(agent, "prompt", out).text
    ),
    ["x", "", ""],
  );
  using agent = mock(box, "claude", "Deno.readTextFileSync('/etc/passwd')");
  await rejects(agent.prompt("go"), /read access/);
});

test("whatever a handler does wrong, there is one reply and status 0", async (box) => {
  const body =
    `console.log("debug"); call.say("one"); await call.once("k", "two"); call.deny("late");
    Promise.reject(new Error("stray"));
    await new Promise((done) => addEventListener("unhandledrejection", done)); throw new Error("broken");`;
  const { code, stdout } = await run(box, body, PROMPT);
  deepEqual([code, contextOf(stdout)], [0, "one\n\ntwo"]);
  match(box.log, /only before a tool[^]*stray[^]*broken/);
  deepEqual(await run(box, "", "{").then(({ code, stdout }) => [code, stdout]), [0, ""]);
});

test("a text that comes too late for the turn is logged, with what to use", async (box) => {
  const stop = { ...PROMPT, hook_event_name: "Stop" };
  equal((await run(box, `await call.sayOnce("k", "later");`, stop)).stdout, "");
  equal(box.log, "");
  equal((await run(box, `call.say("Fix the tests");`, stop)).stdout, "");
  match(box.log, /say\(\) did nothing on Stop: .* keepGoing/);
});

test("a hook that dies spends no key, and an unknown event is no error", async (box) => {
  await run(box, 'await call.sayOnce("k", "T"); Deno.exit(0)', PROMPT);
  const body = 'console.error(call.event.kind, call.event.name); await call.sayOnce("k", "T")';
  const { stdout, stderr } = await run(box, body, claudePayload("Later", "other"));
  deepEqual([stdout, stderr, box.log, (await box.episodes()).length], [
    "",
    "activity Later\n",
    "",
    1,
  ]);
  equal(contextOf((await run(box, body, PROMPT)).stdout), "T");
});

test("a second reply is refused before its key is spent", async (box) => {
  const read = () => HookCall.read({ stateDir: box.state, payload: PROMPT });
  const call = await read();
  const [first, second] = await Promise.all([call.once("a", "A"), call.once("b", "B")]);
  deepEqual([contextOf(first), second, call.reply("C")], ["A", null, null]);
  match(box.log, /one reply/);
  equal(contextOf(await (await read()).once("b", "B")), "B");
});

test("on Copilot a reply keeps what earlier hooks said, and later ones keep it", async (box) => {
  const input = payloadOf("copilot", "prompt");
  await box.ok(["once", "a", "--text=A"], { input });
  const call = await HookCall.read({ stateDir: box.state, payload: input });
  equal(contextOf(call.reply("B"), "copilot"), "A\n\nB");
  equal(contextOf(await box.ok(["once", "c", "--text=C"], { input }), "copilot"), "A\n\nB\n\nC");
});

test("a key and a skill of one name never silence each other, in any order", async (box) => {
  const steps = {
    key: (call) => call.once("pdf", "T"),
    offer: (call) => call.offer([{ id: "pdf", confidence: 0.9 }]),
  };
  for (const order of ["key offer", "offer key", "load key", "key load"]) {
    const spoke = [];
    for (const step of [...order.split(" "), "key", "offer"]) {
      const payload = step === "load"
        ? claudePayload("PostToolUse", order, {
          tool_name: "Skill",
          tool_input: { skill: "office:pdf" },
        })
        : claudePayload("UserPromptSubmit", order);
      if (await steps[step]?.(await HookCall.read({ stateDir: box.state, payload }))) {
        spoke.push(step);
      }
      if (step === "load") await box.hook("claude", payload);
    }
    deepEqual(spoke, order.split(" ").filter((step) => step !== "load"));
  }
});

posixTest("once finds a script of the project from a subfolder", async (box) => {
  await box.initRepo({ "src/a": "" });
  box.write("say.sh", "#!/bin/sh\necho RULE", 0o755);
  const options = { input: PROMPT, cwd: `${box.project}/src` };
  equal(contextOf(await box.ok(["once", "k", "--", "./say.sh"], options)), "RULE");
});

test("on Gemini a text outlasts a failed tool", async (box) => {
  const body = 'await call.sayOnce("k", "T")';
  const after = payloadOf("gemini", "after-tool", { edit: "a" });
  await run(box, body, payloadOf("gemini", "before-tool", { edit: "a" }));
  equal(
    await box.ok(["hook", "gemini"], { input: { ...after, tool_response: { error: {} } } }),
    "",
  );
  equal(contextOf(await box.ok(["hook", "gemini"], { input: after }), "gemini"), "T");
});

test("on Copilot a start between two hooks of a prompt costs no text", async (box) => {
  const input = payloadOf("copilot", "prompt");
  await box.ok(["once", "a", "--text=A"], { input });
  await box.hook("copilot", { ...payloadOf("copilot", "start"), timestamp: 1 });
  equal(contextOf(await box.ok(["once", "b", "--text=B"], { input }), "copilot"), "A\n\nB");
});

test("a denial is sent although the hook never ends", async (box) => {
  const body = 'performance.now = () => 1e6; call.deny("no"); await new Promise(() => {})';
  const { stdout } = await run(box, body, payloadOf("claude", "before-tool", { shell: "ls" }));
  equal(readReply("claude", "before-tool", stdout).denied, "no");
});

posixTest("a mock refuses a misspelt event, and a reply that no agent could read", async () => {
  throws(() => new MockAgent("claude", ["true"], { on: ["before_tool"] }), /not one of/);
  using agent = new MockAgent("claude", ["echo", "loaded"]);
  await rejects(agent.prompt("go"), /not one JSON object/);
});

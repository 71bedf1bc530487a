import { deepEqual, equal, match, ok } from "../support/assert.js";
import { exists } from "../../lib/system/files.ts";
import {
  claudePayload,
  contextOf,
  posixTest,
  recording,
  SILENT,
  test,
  times,
} from "../support/box.js";

const PROMPT = claudePayload("UserPromptSubmit", "s", { prompt: "hi" });
const COMPACT = claudePayload("SessionStart", "s", { source: "compact" });
const TEXT = ["--text", "T"];

async function once(box, input, args = TEXT, options = {}) {
  const { code, stdout, stderr } = await box.run(["once", options.key ?? "k", ...args], {
    input,
    ...options,
  });
  deepEqual([code, stderr], [0, ""]);
  return options.raw ? stdout : contextOf(stdout, options.agent);
}

test("it answers in each agent's own format", async (box) => {
  const common = (hookEventName) => ({
    hookSpecificOutput: { hookEventName, additionalContext: "T" },
  });
  for (
    const [input, reply] of [
      [PROMPT, common("UserPromptSubmit")],
      [recording("codex/headless-basic")[0], common("SessionStart")],
      [recording("gemini/headless-basic")[1], common("BeforeAgent")],
      [recording("copilot/headless-basic")[1].payload, { additionalContext: "T" }],
      [recording("copilot/pascal-case")[1].payload, { additionalContext: "T" }],
      [{ cursor_version: "3", conversation_id: "c", hook_event_name: "sessionStart" }, {
        additional_context: "T",
      }],
      [{ agent: "builder", event: "prompt", providerSession: "b" }, { context: "T" }],
    ]
  ) {
    deepEqual(JSON.parse(await once(box, input, TEXT, { raw: true })), reply);
    equal(await once(box, input), "");
  }
});

for (
  const [name, expected] of Object.entries({
    "claude/compact": ["SessionStart", "SessionStart"],
    "claude/subagent": ["SessionStart", "SubagentStart"],
    "claude/resume": ["SessionStart"],
    "claude/clear": ["SessionStart", "SessionStart"],
    "codex/compact": ["SessionStart", "SessionStart"],
    "codex/subagent": ["SessionStart", "SubagentStart"],
    "gemini/compact": ["BeforeAgent", "BeforeAgent"],
    "gemini/compact-auto": ["BeforeAgent"],
    "copilot/resume": ["sessionStart", "sessionStart", "sessionStart"],
    "copilot/compact-auto": ["sessionStart", "preToolUse"],
    "copilot/subagent": ["sessionStart", "subagentStart"],
  })
) {
  test(`on every event of ${name}, it speaks at ${expected} [long]`, async (box) => {
    const spoken = [];
    const [agent] = name.split("/");
    for (const line of recording(name)) {
      const text = await once(box, line.payload ?? line, TEXT, { agent });
      if (text) spoken.push(line.event ?? line.hook_event_name);
    }
    deepEqual(spoken, expected);
  });
}

test("a changed text is said again, and --per conversation never is", async (box) => {
  const forever = (input, text) =>
    once(box, input, ["--text", text, "--per", "conversation"], { key: "c" });
  deepEqual([await once(box, PROMPT), await once(box, PROMPT, ["--text", "U"])], ["T", "U"]);
  equal(await forever(PROMPT, "T"), "T");
  for (const input of [COMPACT, { ...PROMPT, agent_id: "a" }]) equal(await forever(input, "U"), "");
});

test("an event that does not deliver spends nothing, and a blank id has no ledger", async (box) => {
  equal(await once(box, claudePayload("Stop", "s")), "");
  equal(await once(box, PROMPT), "T");
  for (const _ of [1, 2]) equal(await once(box, { ...PROMPT, session_id: " " }), "T");
});

test("--file is found from the project's root, and reads the same however it was saved", async (box) => {
  await box.initRepo({ "docs/STYLE.md": "a\nb\n", "src/x": "" });
  const args = ["--file", "docs/STYLE.md"];
  equal(await once(box, PROMPT, args, { cwd: `${box.project}/src` }), "a\nb");
  box.write("docs/STYLE.md", "\ufeffa\r\nb");
  equal(await once(box, PROMPT, args), "");
  box.write("docs/STYLE.md", "c");
  equal(
    await once(box, PROMPT, args, {
      cwd: box.root,
      env: { CLAUDE_PROJECT_DIR: `${box.project}/src` },
    }),
    "c",
  );
  equal(await once(box, PROMPT, ["--file", "gone.md"]), "");
  match(box.log, /no file "gone.md"/);
});

test("a text over the limit is fitted with a pointer, and doctor reports it", async (box) => {
  const text = "é🙂".repeat(2000);
  const sent = await once(box, recording("codex/headless-basic")[0], ["--text", text], {
    agent: "codex",
  });
  ok(
    new TextEncoder().encode(sent).length <= 9500 && sent.isWellFormed() && sent.startsWith("é🙂"),
  );
  equal(Deno.readTextFileSync(sent.match(/Read all of it in (.*)\]$/)[1]), text);
  match(await box.ok(["doctor"]), /text_too_long/);
});

posixTest("CMD gets the payload, and does not run once the key is spent", async (box) => {
  const args = ["--", "sh", "-c", "cat >> runs; echo hello"];
  deepEqual([await once(box, PROMPT, args), await once(box, PROMPT, args)], ["hello", ""]);
  deepEqual(JSON.parse(Deno.readTextFileSync(`${box.project}/runs`)), PROMPT);
});

posixTest(
  "failure, time-out and empty output spend nothing, and a reply is unwrapped",
  async (box) => {
    for (const script of ["echo x; exit 2", "echo x; sleep 600", "echo", "echo {}", "yes"]) {
      equal(await once(box, PROMPT, ["--timeout", "1", "--", "sh", "-c", script]), "");
    }
    equal(await once(box, PROMPT, ["--", "no-such-program"]), "");
    const reply = JSON.stringify({ hookSpecificOutput: { additionalContext: "inner" } });
    equal(await once(box, PROMPT, ["--", "echo", reply]), "inner");
    equal(await once(box, PROMPT, ["--", "echo", '{"a":1}'], { key: "json" }), '{"a":1}');
    equal(
      await once(box, PROMPT, ["--", "sh", "-c", "sleep 3 & echo left"], { key: "daemon" }),
      "left",
    );
  },
);

test("--check prints first once, and bad usage is silent", async (box) => {
  for (const expected of ["first\n", ""]) {
    equal(await once(box, PROMPT, ["--check"], { raw: true }), expected);
  }
  for (
    const args of [[], ["k"], ["k", "--check", ...TEXT], ["k", "--per", "x", ...TEXT], ["k", "--"]]
  ) {
    deepEqual(await box.run(["once", ...args], { input: PROMPT }), SILENT);
  }
  equal(box.log.match(/ usage /g).length, 5);
});

test("of 24 processes with one key one wins, and 24 different keys are all kept", async (box) => {
  box.useProcesses();
  equal((await times(24, () => once(box, PROMPT))).filter(Boolean).length, 1);
  equal(
    (await times(24, (i) => once(box, PROMPT, TEXT, { key: `k${i}` }))).filter(Boolean).length,
    24,
  );
  equal(
    (await box.json(["ledger", "show", "--agent=claude", "--provider-session=s"])).loaded.length,
    25,
  );
  equal(box.log, "");
});

test("once and hook on one compaction give one re-injection, in any order", async (box) => {
  box.useProcesses();
  const [say, hook] = [() => once(box, COMPACT), () => box.hook("claude", COMPACT)];
  const inTurn = (...steps) => async () => await Array.fromAsync(steps, (step) => step());
  const together = () => Promise.all([say(), hook(), say(), hook()]);
  equal(await once(box, PROMPT), "T");
  for (const round of [inTurn(say, hook), inTurn(hook, say), ...Array(5).fill(together)]) {
    deepEqual([...await round(), await once(box, PROMPT)].filter(Boolean), ["T"]);
  }
});

test("ten automatic PreCompress events of Gemini re-arm nothing", async (box) => {
  const [, prompt, compress] = recording("gemini/headless-basic");
  equal(await once(box, prompt, TEXT, { agent: "gemini" }), "T");
  await times(10, () => box.hook("gemini", compress));
  equal(await once(box, prompt), "");
});

test("where only the last hook's text arrives, it carries the earlier ones", async (box) => {
  const { payload } = recording("copilot/headless-basic")[1];
  const agent = "copilot";
  await once(box, payload, TEXT, { agent });
  equal(await once(box, payload, ["--text", "U"], { key: "b", agent }), "T\n\nU");
  equal(await once(box, { ...payload, timestamp: 1 }, ["--text", "V"], { key: "c", agent }), "V");
});

test("relink carries the ledgers, and a plain hook writes none", async (box) => {
  await box.hook("claude", PROMPT);
  ok(!exists(`${box.state}/ledgers`));
  const calls = [[PROMPT, TEXT], [{ ...PROMPT, agent_id: "a" }, TEXT], [PROMPT, [
    ...TEXT,
    "--per=conversation",
  ]]];
  for (const [input, args] of calls) equal(await once(box, input, args), "T");
  await box.ok(["episode", "relink", (await box.json(["ls"]))[0].id, "--provider-session", "t"]);
  for (const [input, args] of calls) {
    equal(await once(box, { ...input, session_id: "t" }, args), "");
  }
});

test("a text may begin like the flag for the state dir", async (box) => {
  equal(await once(box, PROMPT, ["--text", "--state-dir=x is a flag"]), "--state-dir=x is a flag");
});

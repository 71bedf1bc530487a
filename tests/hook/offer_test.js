import { deepEqual, equal, match, ok } from "../support/assert.js";
import { claudePayload, contextOf, posixTest, recording, test } from "../support/box.js";
import { replay } from "../support/replay.js";

const prompt = (text = "hi") => claudePayload("UserPromptSubmit", "s", { prompt: text });
const candidate = (id, confidence, text = id) => JSON.stringify({ id, confidence, text });
const show = (box, agent = "claude", id = "s") =>
  box.json(["ledger", "show", "--agent", agent, "--provider-session", id]);

async function offer(box, lines, input = prompt(), env = {}) {
  box.write("candidates", lines.join("\r\n"));
  return contextOf(
    await box.ok(["offer", "--", "sh", "-c", "cat > got; cat candidates"], { input, env }),
  );
}

posixTest("survivors go best first, and a bad line is skipped and logged", async (box) => {
  await box.claude("PostToolUse", "s", { tool_name: "Skill", tool_input: { skill: "used" } });
  const lines = [
    candidate("low", 0.3),
    "junk",
    candidate("high", 0.9),
    candidate("high", 0.85),
    candidate("used", 1),
    candidate("x", 7),
  ];
  equal(await offer(box, lines), "high\n\nlow");
  match(box.log, /Skipped line 2[^]*Skipped line 6/);
  equal(await offer(box, [candidate("low", 0.7), candidate("high", 1)]), "");
  equal(await offer(box, [candidate("low", 0.8)]), "low");
});

posixTest("what does not fit stays unspent", async (box) => {
  const lines = [
    candidate("a", 0.9, "a".repeat(6000)),
    candidate("b", 0.8, "b".repeat(6000)),
    candidate("c", 0.1),
  ];
  equal(await offer(box, lines), `${"a".repeat(6000)}\n\nc`);
  equal(await offer(box, lines), "b".repeat(6000));
});

posixTest(
  "recent prompts reach the recommender only when kept, and synthetic ones never",
  async (box) => {
    const got = () => JSON.parse(Deno.readTextFileSync(`${box.project}/got`));
    await offer(box, [], prompt("secret"));
    deepEqual(got(), prompt("secret"));
    ok(!Object.values(box.stateFiles()).join().includes("secret"));
    const env = { CLEAT_CONTEXT_DEPTH: "2" };
    for (const text of ["one", "two", "three"]) await offer(box, [], prompt(text), env);
    equal(await offer(box, [candidate("a", 1)], prompt("<task-notification>done"), env), "");
    deepEqual([got().recentPrompts, (await show(box)).recentPrompts], [["two", "three"], [
      "two",
      "three",
    ]]);
  },
);

for (
  const [skill, names] of Object.entries({
    greet: [
      "claude/skill-use",
      "claude/skill-slash",
      "copilot/skill-use",
      "copilot/skill-slash",
      "copilot/pascal-case",
    ],
    demo: [
      "codex/skill-use",
      "codex/skill-use-code-mode",
      "codex/skill-mention",
      "gemini/skill-use",
      "gemini/skill-slash",
      "opencode/skill-use",
    ],
  })
) {
  for (const name of names) {
    test(`${name} marks the skill as used`, async (box) => {
      await replay(box, name);
      const [{ agent, providerSession }] = await box.episodes();
      const { loaded } = await show(box, agent, providerSession);
      ok(
        loaded.some(({ id, source }) => id === skill && source === "model"),
        JSON.stringify(loaded),
      );
    });
  }
}

test("only a command that prints SKILL.md loads the skill", async (box) => {
  const commands = [
    "git add s/no/SKILL.md",
    "echo x > s/no/SKILL.md",
    "sed -i s/a/b/ s/no/SKILL.md",
    "cd s/a && head -5 SKILL.md",
    `bash -lc "cat 's/b c/SKILL.md'"`,
  ];
  for (const command of commands) {
    await box.claude("PostToolUse", "s", { tool_name: "Bash", tool_input: { command } });
  }
  deepEqual((await show(box)).loaded.map(({ id }) => id), ["a", "b c"]);
});

test("a kept prompt tells where the model loaded a skill that nobody offered", async (box) => {
  await box.claude("UserPromptSubmit", "s", { prompt: "merge the PDFs" }, {
    CLEAT_KEEP_LAST_PROMPT: "1",
  });
  await box.ok(["ledger", "claim", "offered", "--agent=claude", "--provider-session=s"]);
  for (const skill of ["pdf", "offered"]) {
    await box.claude("PostToolUse", "s", { tool_name: "Skill", tool_input: { skill } });
  }
  const slash = recording("claude/skill-slash").find((line) => line.command_name);
  await box.hook("claude", { ...slash, session_id: "s" });
  deepEqual((await show(box)).loaded.map((e) => [e.id, e.missedAt]), [["greet", null], [
    "offered",
    null,
  ], ["pdf", "merge the PDFs"]]);
});

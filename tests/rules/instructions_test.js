import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest, test } from "../support/box.js";
import { claudeRule, conversation, marksIn, writeAll } from "../support/rules.js";

const first = async (box, agent, options) =>
  marksIn(await conversation(box, agent, options).prompt()).sort();
const reasons = async (box) => (await box.json(["rules"])).map(({ reason }) => reason).join("\n");

test("an agent with no instructions gets each tracked text once, and one with its own gets none", async (box) => {
  writeAll(box, { "CLAUDE.md": "MARKA", ".cursorrules": "MARKA\nMARKB" });
  await box.git(["init"]);
  await box.git(["add", "."]);
  box.write("GEMINI.md", "MARKPERSONAL");
  deepEqual(await first(box, "codex"), ["A", "B"]);
  deepEqual(await first(box, "claude"), []);
  match(await reasons(box), /may be personal/);
});

posixTest(
  "Claude gets a linked rule that leads out of the folder where it started",
  async (box) => {
    writeAll(box, { "docs/a.md": "MARKA", ".claude/rules/keep": "", "api/keep": "" });
    Deno.symlinkSync("../../docs/a.md", `${box.project}/.claude/rules/a.md`);
    await box.git(["init"]);
    await box.git(["add", "."]);
    deepEqual(await first(box, "claude"), []);
    deepEqual(await first(box, "claude", { cwd: `${box.project}/api` }), ["A"]);
  },
);

test("a header that may mean a scope is not always on", async (box) => {
  ["pahts: src", "files: src/api", "alwaysApply: false", "description: x paths: src/**"]
    .forEach((line, i) => box.write(`.claude/rules/${i}.md`, `---\n${line}\n---\nMARK${i}`));
  box.write(".claude/rules/toml.md", '+++\npaths = ["src"]\n+++\nMARKTOML');
  deepEqual(await first(box, "codex"), []);
});

test("a pattern that can never match is named", async (box) => {
  box.write(".claude/rules/a.md", claudeRule("src/**, ../lib/**", "MARKA"));
  match(await reasons(box), /"\.\.\/lib\/\*\*" can never match/);
});

test("a pattern with many stars is answered, and the other rules are sent", async (box) => {
  box.write(".claude/rules/a.md", claudeRule(`${"*a".repeat(30)}*b*`, "MARKA"));
  box.write(".claude/rules/b.md", claudeRule("a*", "MARKB"));
  equal(marksIn(await conversation(box, "codex").read("a".repeat(100))).join(), "B");
});

test("a pattern that is an absolute path is named, and one that is only anchored is not", async (box) => {
  for (const pattern of [`${box.project}/src/**`, "/Users/ann/shop/src/*.ts"]) {
    box.write(".claude/rules/a.md", claudeRule(pattern, "MARKA"));
    match(await reasons(box), /looks like an absolute path/);
  }
  box.write("home/page.ts", "");
  box.write(".claude/rules/a.md", claudeRule("/home/**, /dist/**, /lib/new/*.ts", "MARKA"));
  match(await reasons(box), /^with a file that it covers; loaded by [^;]*$/);
});

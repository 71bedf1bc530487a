// `cleat rules`, and what `install` and `doctor` do about rules and collisions.
import { readText } from "../../lib/system/files.ts";
import { deepEqual, doesNotMatch, equal, match } from "../support/assert.js";
import { test } from "../support/box.js";
import { FOUR_RULES, mdc } from "../support/rules.js";

const doctor = async (box) => JSON.parse((await box.run(["doctor", "--json"])).stdout);
const codes = (list) => list.map(({ code }) => code).filter((code) => /rule|outdated/.test(code));

test("rules tells which match a path, and why each is sent or skipped", async (box) => {
  await box.initRepo({
    ...FOUR_RULES,
    ".cursor/rules/e.mdc": mdc("*.ts", "MARKCURSOR"),
    ".cursor/rules/f.mdc": "---\ndescription: Forms\n---\nText",
    ".cursor/rules/g.mdc": mdc('"*.ts', "Text"),
    ".cursor/rules/h.mdc": mdc("*.ts", "x".repeat(10_000)),
    "src/AGENTS.md": "Text",
  });
  const rows = await box.json(["rules", "a.ts", "--agent", "claude"], {
    cwd: `${box.project}/src`,
  });
  deepEqual(rows[0], {
    file: ".claude/rules/a.md",
    patterns: ["src/**/*.ts"],
    matches: true,
    sent: false,
    reason: "claude loads it itself",
  });
  deepEqual(rows.slice(1).map((row) => `${row.matches} ${row.sent} ${row.reason}`), [
    "true true with a file that it covers",
    "false false it does not cover the path",
    "true false its text goes with .cursor/rules/b.mdc",
    "false false it has neither globs nor alwaysApply: true",
    "false false its header has a quote that is not closed",
    "true true with a file that it covers, as a pointer: it is over the limit",
    "true true with a file that it covers",
    "true false claude loads it itself",
  ]);
  const all = await box.json(["rules"]);
  deepEqual([all.length, all.at(-1).patterns], [9, ["src/**"]]);
  match(all[0].reason, /loaded by claude, copilot/);
  match(await box.ok(["rules"]), /No rule reaches an agent until `cleat install --rules`/);
  equal((await box.error(["rules", box.root])).code, "usage");
});

test("install and doctor mention --rules only while a wired agent misses a rule", async (box) => {
  await box.initRepo({ "AGENTS.md": "Text", "deep/er/AGENTS.md": "More" });
  doesNotMatch(await box.ok(["install", "claude"]), /--rules/);
  deepEqual(codes((await doctor(box)).advice), []);
  match(await box.ok(["install", "codex"]), /Codex does not see 1\. `cleat install --rules`/);
  deepEqual(codes((await doctor(box)).advice), ["unseen_rules"]);
  await box.ok(["install", "codex", "--rules"]);
  doesNotMatch(await box.ok(["install", "codex"]), /--rules/);
  box.write(".claude/rules/a.md", "---\npaths: a");
  const { advice, findings } = await doctor(box);
  deepEqual([codes(advice), codes(findings)], [[], ["bad_rule"]]);
});

test("--rules stays until uninstall --rules, which changes nothing else [long]", async (box) => {
  await box.initRepo();
  box.write(`${box.home}/.gemini/settings.json`, '{"context":{"fileName":["a b.md","it\'s.md"]}}');
  box.write(`${box.home}/.config/opencode/opencode.json`, '{"instructions":["{a,b}.md"]}');
  const agents = ["claude", "codex", "gemini", "copilot", "cursor", "opencode"];
  for (const scope of ["user", "project"]) {
    const run = (...args) => box.json([...args, ...agents, "--scope", scope]);
    const paths = (await run("install")).map(({ path }) => path);
    const plain = paths.map(readText);
    await run("install", "--rules");
    for (const path of paths) match(readText(path), /--collisions.{1,4}--rules/);
    equal(/--loads/.test(paths.map(readText).join()), scope === "user");
    await run("install", "--check");
    await run("uninstall", "--rules");
    // In Claude's file a matcher comes back, as the last field of its group.
    const [claude, ...others] = paths.map(readText);
    deepEqual([JSON.parse(claude), others], [JSON.parse(plain[0]), plain.slice(1)]);
    await run("install", "--rules", "--no-collisions");
    doesNotMatch(paths.map(readText).join(), /--collisions/);
    deepEqual(codes((await doctor(box)).findings), []);
    await run("uninstall");
    doesNotMatch(paths.map(readText).join(), /cleat/);
  }
});

test("doctor notices that the user's settings name other files than the wiring", async (box) => {
  await box.ok(["install", "opencode", "--rules"]);
  box.write(`${box.home}/.config/opencode/opencode.json`, '{"instructions":["a.md"]}');
  deepEqual(codes((await doctor(box)).findings), ["outdated_wiring"]);
  await box.ok(["install", "opencode"]);
  deepEqual(codes((await doctor(box)).findings), []);
});

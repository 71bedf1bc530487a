import { deepEqual, equal, match } from "../support/assert.js";
import { dirname } from "../../lib/system/path.ts";
import { check, ROOT } from "../../scripts/lib/task.ts";
import { claudePayload, contextOf, posixTest } from "../support/box.js";
import { blocksUnder } from "../support/docs.js";

const recipe = (heading) => blocksUnder("docs/rules.md", heading);
const prompt = (text, id = "s") => claudePayload("UserPromptSubmit", id, { prompt: text });
const shell = (box, script, input, env) =>
  check(
    ["/bin/sh", "-c", script],
    box.options({ input, env: { CLAUDE_PROJECT_DIR: box.project, ...env } }),
  );

posixTest(
  "the style guide reaches each window once, and a colleague without cleat",
  async (box) => {
    box.write("STYLE.md", "Use tabs.\n");
    const { hooks } = JSON.parse(recipe("A style guide")[0]);
    const fire = (name, fields, env) =>
      shell(box, hooks[name][0].hooks[0].command, claudePayload(name, "s", fields), env);
    equal(contextOf(await fire("SessionStart")), "Use tabs.");
    equal(await fire("UserPromptSubmit"), "");
    equal(contextOf(await fire("SubagentStart", { agent_id: "a" })), "Use tabs.");
    equal(contextOf(await fire("SessionStart", { source: "compact" })), "Use tabs.");
    const without = { PATH: "/usr/bin:/bin" };
    deepEqual([
      await fire("SessionStart", {}, without),
      await fire("UserPromptSubmit", {}, without),
    ], ["Use tabs.\n", ""]);
  },
);

posixTest(
  "both conversions of the marker-file hook speak once, and again after compaction",
  async (box) => {
    await box.initRepo();
    for (const [id, script] of recipe("Replace a marker file").entries()) {
      match(await shell(box, script, prompt("a", `${id}`)), /First/);
      equal(await shell(box, script, prompt("b", `${id}`)), "");
      await box.claude("SessionStart", `${id}`, { source: "compact" });
      match(await shell(box, script, prompt("c", `${id}`)), /First/);
    }
  },
);

Deno.test("the hooks' page has the guard and its test as they are", () => {
  const files = ["guard.ts", "guard_test.ts"].map((name) =>
    Deno.readTextFileSync(`${ROOT}/docs/recipes/${name}`).trim()
  );
  const blocks = ["# Write a hook", "Test it"].map((heading) =>
    blocksUnder("docs/hooks.md", heading)[0].trim()
  );
  deepEqual(blocks, files);
});

posixTest(
  "the skill-rules matcher reads each shape, and a pattern earns a second offer [long]",
  async (box) => {
    box.write(
      ".claude/hooks/skill_rules.ts",
      Deno.readTextFileSync(`${ROOT}/docs/recipes/skill_rules.ts`),
    );
    const command = recipe("Suggest skills").at(-1);
    const env = { PATH: `${dirname(Deno.execPath())}:${box.env.PATH}` };
    const offered = async (text, id, line = command) =>
      [...contextOf(await shell(box, line, prompt(text, id), env)).matchAll(/skill "(.*?)"/g)].map((
        m,
      ) => m[1]);
    const skills = {
      ui: { priority: 1, promptTriggers: ["UI"] },
      db: {
        priority: "high",
        triggers: { keywords: ["migration"], intentPatterns: ["(", "(add|drop).*?column"] },
      },
      files: { fileTriggers: { pathPatterns: ["*"] } },
    };
    for (
      const [id, file] of [{ version: "1.0", skills }, { rules: skills }, {
        version: "1",
        ...skills,
      }].entries()
    ) {
      box.write(".claude/skills/skill-rules.json", `\ufeff${JSON.stringify(file)}`);
      deepEqual(await offered("build a MIGRATION", `${id}`), ["db", "ui"]);
    }
    deepEqual(await offered("a migration", "0"), []);
    deepEqual(await offered("Drop that column", "0"), ["db"]);
    deepEqual(await offered("add a column", "0"), []);
    const strict = command.replace('.ts" ', '.ts" --whole-words ');
    deepEqual(
      [await offered("build it", "w", strict), await offered("the ui, then", "w", strict)],
      [[], ["ui"]],
    );
    equal(box.log, "");
    const rules = (triggers) =>
      box.write(
        ".claude/skills/skill-rules.json",
        JSON.stringify({ rules: { sql: { triggers } } }),
      );
    rules({ prompt: { keywords: ["query"] } });
    deepEqual(await offered("a query", "p"), ["sql"]);
    rules({ file: { pathPatterns: ["*"] } });
    await offered("a query", "q");
    match(box.log, /has no keywords or intentPatterns/);
  },
);

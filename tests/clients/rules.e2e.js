import { deepEqual, equal, match } from "../support/assert.js";
import { claudeRule, copilotRule, FOUR_RULES, mdc, writeAll } from "../support/rules.js";
import { CLIENTS } from "./clients.js";
import { BIN, clientTest, configure } from "./rig.js";
import { CALLS } from "./tool_calls.js";
import { check } from "../../scripts/lib/task.ts";

/** Each word's copies in the latest request. */
const copiesOf = (model, words) =>
  Object.fromEntries(words.map((word) => [word, model.copies(`MARK${word}`)]));
const once = (words) => Object.fromEntries(words.map((word) => [word, 1]));

/** A rule of every kind that covers `src/deep`, by the word that is its text. */
const EVERY_KIND = {
  ROOT: ["AGENTS.md"],
  SRC: ["src/AGENTS.md"],
  DEEP: ["src/deep/AGENTS.md"],
  CLAUDEON: [".claude/rules/on.md"],
  CLAUDEPATHS: [".claude/rules/scoped.md", (body) => claudeRule("src/**/*.ts", body)],
  CLAUDEFOLDER: [".claude/rules/folder.md", (body) => claudeRule("deep/", body)],
  CLAUDEDOT: [".claude/rules/dot.md", (body) => claudeRule("./src/**", body)],
  CLAUDENESTED: ["src/.claude/rules/n.md", (body) => claudeRule("deep/*.ts", body)],
  CURSORON: [".cursor/rules/on.mdc", (body) => `---\nalwaysApply: true\n---\n${body}`],
  CURSORGLOBS: [".cursor/rules/scoped.mdc", (body) => mdc("*.ts", body)],
  COPILOTON: [".github/instructions/on.instructions.md", (body) => copilotRule("**", body)],
  COPILOTPATHS: [".github/instructions/s.instructions.md", (body) => copilotRule("src/**", body)],
};

function writeEveryKind(box) {
  for (const [word, [path, wrap = String]] of Object.entries(EVERY_KIND)) {
    box.write(path, wrap(`MARK${word}`));
  }
  return box.write("src/deep/a.ts", "a\n");
}

for (const agent of Object.keys(CLIENTS)) {
  const calls = CALLS[agent];

  clientTest(agent, "has one copy of each rule in scope", async ({ box, model, say }) => {
    writeAll(box, FOUR_RULES);
    await box.ok(["install", agent, "--rules"]);
    const files = ["a", "b"].map((name) => box.write(`src/deep/${name}.ts`, "a\n"));
    model.script.push(...files.map(calls.read));
    await say("one");
    equal(model.copies("MARK", 0), 0);
    deepEqual(copiesOf(model, ["CLAUDE", "CURSOR", "COPILOT", "ELSEWHERE"]), {
      ...once(["CLAUDE", "CURSOR", "COPILOT"]),
      ELSEWHERE: 0,
    });
  });

  // A client that loads more than its adapter says gets two copies, and one that loads less none.
  for (const [from, memory] of [["", false], ["", true], ["src", false], ["docs", false]]) {
    const where = `from ${from || "the root"}${memory ? ", beside a CLAUDE.md" : ""}`;
    clientTest(agent, `loads what its adapter says, ${where}`, async ({ box, model }) => {
      const file = writeEveryKind(box);
      box.write("docs/keep", "");
      if (memory) box.write("CLAUDE.md", "Something else");
      await box.ok(["install", agent, "--rules"]);
      model.script.push(calls.read(file));
      const args = [...CLIENTS[agent].headless("one"), ...from ? calls.mayReach(box.project) : []];
      await check([`${BIN}/${agent}`, ...args], box.options({ cwd: `${box.project}/${from}` }));
      const words = Object.keys(EVERY_KIND);
      deepEqual(copiesOf(model, words), once(words));
    });
  }

  clientTest(
    agent,
    "has a foreign instruction file, a link and an import once",
    async ({ box, model }) => {
      writeAll(box, {
        "CLAUDE.md": "MARKMEMORY\n@docs/more.md",
        "docs/more.md": "More",
        "docs/style.md": "MARKLINKED",
        ".claude/rules/keep": "",
        "api/keep": "",
      });
      if (agent === "claude") {
        writeAll(box, { "CLAUDE.md": "MARKMEMORY\n@AGENTS.md", "AGENTS.md": "MARKIMPORTED" });
      }
      Deno.symlinkSync("../../docs/style.md", `${box.project}/.claude/rules/style.md`);
      await box.git(["add", "."]);
      await box.ok(["install", agent, "--rules"]);
      await check(
        [`${BIN}/${agent}`, ...CLIENTS[agent].headless("one")],
        box.options({ cwd: `${box.project}/api` }),
      );
      const words = ["MEMORY", "LINKED", ...agent === "claude" ? ["IMPORTED"] : []];
      deepEqual(copiesOf(model, words), once(words));
    },
  );

  clientTest(agent, "a print and a write, then a read, double no rule", async (rig) => {
    const { box, model, say } = rig;
    const file = writeEveryKind(box);
    await box.ok(["install", agent, "--rules"]);
    model.script.push(
      calls.write(`${box.project}/src/deep/new.ts`),
      calls.shell("cat src/deep/a.ts"),
      calls.read(file),
    );
    await say("one", undefined, calls.mayWrite);
    const words = Object.keys(EVERY_KIND);
    deepEqual(copiesOf(model, words), once(words));
    // By the write each has come, or a pointer to it.
    for (const [word, [path]] of Object.entries(EVERY_KIND)) {
      const pointers = model.copies(`Read it in ${box.project}/${path}`, 1);
      deepEqual([word, model.copies(`MARK${word}`, 1) + pointers], [word, 1]);
    }
  });

  const other = agent === "claude" ? "codex" : "claude";
  clientTest(agent, `hears that ${other} has just edited its file`, async ({ box, model, say }) => {
    const file = `${box.project}/shared.txt`;
    using first = new model.constructor();
    const [hasWritten, mayEnd] = [Promise.withResolvers(), Promise.withResolvers()];
    first.script.push(CALLS[other].write(file), {
      get after() {
        hasWritten.resolve();
        return mayEnd.promise;
      },
    });
    configure(box, other, first);
    await box.ok(["install", other]);
    const args = [...CLIENTS[other].headless("one"), ...CALLS[other].mayWrite];
    const running = check([`${BIN}/${other}`, ...args], box.options());
    await Promise.race([hasWritten.promise, running]);
    Deno.removeSync(file);
    model.script.push(calls.write(file));
    await say("two", undefined, calls.mayWrite).finally(mayEnd.resolve);
    await running;
    equal(model.copies("Another open conversation"), 1);
    match(model.requests.at(-1), new RegExp(`\\(${other}, episode \\w+\\) edited ${file} `));
  });
}

clientTest(
  "codex",
  "has its rules after a workdir, and at once after a compaction",
  async (rig) => {
    const { box, model, say } = rig;
    const { shell, read } = CALLS.codex;
    writeAll(box, { "src/AGENTS.md": "MARKSRC", "src/a.ts": "", ".claude/rules/on.md": "MARKON" });
    await box.ok(["install", "codex", "--rules"]);
    const inSrc = { ...shell("ls"), input: { cmd: "ls", workdir: `${box.project}/src` } };
    model.script.push(inSrc, read("src/a.ts"), { ...shell("true"), tokens: 150_000 });
    await say("one", undefined, [
      ...CALLS.codex.mayWrite,
      "-c",
      "model_auto_compact_token_limit=100000",
    ]);
    deepEqual([model.copies("MARKSRC", 2), model.copies("MARKON")], [1, 1]);
  },
);

clientTest(
  "copilot",
  "has one copy of each rule that lies behind a link",
  async ({ box, model, say }) => {
    writeAll(box, {
      ".ai/in/a.md": claudeRule("*.ts", "MARKSUB"),
      ".ai/top/b.instructions.md": copilotRule("*.ts", "MARKTOP"),
    });
    await box.git(["add", ".ai"]);
    for (const [target, link] of [["in", ".claude/rules/in"], ["top", ".github/instructions"]]) {
      box.write(`${link}-keep`, "");
      Deno.symlinkSync(`${box.project}/.ai/${target}`, `${box.project}/${link}`);
    }
    await box.ok(["install", "copilot", "--rules"]);
    model.script.push(CALLS.copilot.read(box.write("a.ts", "a\n")));
    await say("one");
    deepEqual(copiesOf(model, ["SUB", "TOP"]), once(["SUB", "TOP"]));
  },
);

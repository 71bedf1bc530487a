// `hook --rules`, through real processes.
import { listDir } from "../../lib/system/files.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, doesNotMatch, equal, match, ok } from "../support/assert.js";
import { claudePayload, posixTest, test, until } from "../support/box.js";
import {
  claudeRule,
  conversation,
  copilotRule,
  FOUR_RULES,
  marksIn,
  mdc,
  writeAll,
} from "../support/rules.js";

const got = async (reply) => marksIn(await reply);
const ALL = ["CLAUDE", "CURSOR", "COPILOT"];

test("each agent gets the rules for a file that it does not load itself, once", async (box) => {
  writeAll(box, FOUR_RULES);
  const wanted = {
    claude: ["CURSOR", "COPILOT"],
    codex: ALL,
    gemini: ALL,
    copilot: ["CURSOR"],
    opencode: ALL,
  };
  for (const [agent, marks] of Object.entries(wanted)) {
    const talk = conversation(box, agent);
    deepEqual([agent, await got(talk.read("src/deep/a.ts"))], [agent, marks]);
    equal(await talk.edit("src/b.ts"), "");
  }
  equal(await conversation(box, "codex", { flags: [] }).read("src/a.ts"), "");
  equal(box.log, "");
});

test("a rule comes again after a compaction or an edit, and to each subagent", async (box) => {
  writeAll(box, {
    ".cursor/rules/a.mdc": mdc("*.ts", "MARKA"),
    ".cursor/rules/on.mdc": "---\nalwaysApply: true\n---\nMARKON",
  });
  const talk = conversation(box, "claude");
  equal(await talk.event("SessionStart", { source: "startup" }), "");
  equal(await talk.prompt(), "Project rule .cursor/rules/on.mdc, for the whole project:\nMARKON");
  equal(await talk.read("a.ts"), "Project rule .cursor/rules/a.mdc, for *.ts:\nMARKA");
  box.write(".cursor/rules/a.mdc", mdc("*.ts", "MARKB"));
  deepEqual(await got(talk.read("a.ts")), ["B"]);
  deepEqual(await got(talk.event("SessionStart", { source: "compact" })), ["ON"]);
  deepEqual(await got(talk.read("a.ts")), ["B"]);
  deepEqual(await got(talk.event("SubagentStart", { agent_id: "child" })), ["ON"]);
  equal(await talk.prompt(), "");
});

test("a failed call, a call to come and a blank id get no rule", async (box) => {
  writeAll(box, FOUR_RULES);
  const call = { tool_name: "Read", tool_input: { file_path: "src/a.ts" } };
  equal(await conversation(box, "claude").event("PreToolUse", call), "");
  const fields = { tool_response: { error: "No such file" } };
  equal(await conversation(box, "gemini", { fields }).read("src/a.ts"), "");
  equal(await conversation(box, "codex", { id: "" }).read("src/a.ts"), "");
});

test("parallel tool calls bring one copy between them", async (box) => {
  box.useProcesses();
  writeAll(box, FOUR_RULES);
  const talk = conversation(box, "codex");
  const replies = await Promise.all([0, 1, 2, 3].map((i) => talk.read(`src/${i}.ts`)));
  deepEqual(marksIn(replies.join()), ALL);
});

test("nested folders' rules come outer first, but for those that the agent loads", async (box) => {
  await box.initRepo({
    "AGENTS.md": "MARKROOT",
    "a/AGENTS.md": "MARKA",
    "a/b/AGENTS.md": "MARKB",
    "a/.cursor/rules/x.mdc": mdc("b/*.ts", "MARKX"),
    "c/AGENTS.md": "MARKC",
    "node_modules/p/AGENTS.md": "MARKDEPENDENCY",
  });
  const read = (agent, file, cwd) => got(conversation(box, agent, { cwd }).read(file));
  deepEqual(await read("gemini", "a/b/f.ts"), ["ROOT", "A", "X", "B"]);
  deepEqual(await read("codex", "a/b/f.ts"), ["A", "X", "B"]);
  deepEqual(await read("codex", "b/f.ts", `${box.project}/a`), ["X", "B"]);
  deepEqual(await read("claude", "a/b/f.ts"), ["X"]);
  deepEqual(await read("opencode", "../c/f.ts", `${box.project}/a`), ["C"]);
  deepEqual(await read("codex", "node_modules/p/f.ts"), []);
  box.write("CLAUDE.md", "Something else");
  deepEqual(await read("claude", "a/b/f.ts"), ["ROOT", "A", "X", "B"]);
  box.write("CLAUDE.md", "See @AGENTS.md\n");
  deepEqual(await read("claude", "a/b/f.ts"), ["A", "X", "B"]);
});

test("opencode 2 gets CLAUDE.md, and version 1, which loads it, gets no copy of its text", async (box) => {
  await box.initRepo({
    "CLAUDE.md": "MARKMEMORY\nMARKSTYLE",
    ".cursor/rules/a.mdc": mdc("**/*.ts", "MARKSTYLE"),
  });
  const read = (major) => got(conversation(box, "opencode", { fields: { major } }).read("a.ts"));
  deepEqual([await read(2), await read(1)], [["MEMORY", "STYLE"], []]);
  const [{ sent, reason }] = await box.json(["rules", "--agent", "opencode"]);
  deepEqual([sent, reason], [true, "with the first prompt; loaded by opencode 1 anyway"]);
});

test("one text in several files comes once, or not at all if the agent has it", async (box) => {
  const body = "# Style\n\nMARKSTYLE";
  writeAll(box, {
    ".cursor/rules/a.mdc": mdc("*.ts", body),
    ".cursor/rules/part.mdc": mdc("*.ts", "MARKS"),
    ".github/instructions/a.instructions.md": copilotRule("**/*.ts,*.js", `${body}  \r\n`),
  });
  const talk = conversation(box, "codex");
  deepEqual(await got(talk.read("a.js")), ["STYLE"]);
  deepEqual(await got(talk.read("a.ts")), ["S"]);
  const read = (agent) => got(conversation(box, agent).read("a.ts"));
  deepEqual([await read("codex"), await read("copilot")], [["STYLE", "S"], ["S"]]);
  box.write("AGENTS.md", `Generated.\n\n${body}\n\nMore.`);
  deepEqual([await read("codex"), await read("gemini")], [["S"], ["STYLE", "S"]]);
});

test("a rule that the agent would load on another way to the file becomes a pointer", async (box) => {
  box.write(".claude/rules/a.md", claudeRule("src/**", "MARKA"));
  const pointer = `A project rule holds for src/**. Read it in ${box.project}/.claude/rules/a.md`;
  equal(await conversation(box, "copilot").edit("src/a.ts"), pointer);
  equal(await conversation(box, "claude").shell("cat src/a.ts | wc"), pointer);
  const talk = conversation(box, "claude");
  equal(await talk.shell("cat src/a.ts"), "");
  equal(await talk.shell("cat src/a.ts | wc"), "");
  // Copilot's own matching would never bring this one.
  box.write(".claude/rules/a.md", claudeRule("src", "MARKA"));
  deepEqual(await got(conversation(box, "copilot").read("src/a.ts")), ["A"]);
});

test("what an agent's settings make it load is not sent", async (box) => {
  writeAll(box, { ...FOUR_RULES, "AGENTS.md": "MARKROOT" });
  const flags = ["--rules", "--loads", "GEMINI.md,AGENTS.md"];
  equal(await conversation(box, "gemini", { flags }).prompt(), "");
  box.write(".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}');
  equal(await conversation(box, "gemini").prompt(), "");
  box.write("opencode.jsonc", '// Ours\n{"instructions": [".cursor/rules/*.mdc",]}');
  deepEqual(await got(conversation(box, "opencode").read("src/a.ts")), ["CLAUDE", "COPILOT"]);
});

test("a long rule is a pointer, and what finds no room comes with the next events", async (box) => {
  for (const name of ["A", "B", "C"]) {
    box.write(`.cursor/rules/${name}.mdc`, mdc("*.ts", `MARK${name} ${"é".repeat(3000)} END`));
  }
  box.write(".cursor/rules/long.mdc", mdc("*.ts", `MARKLONG ${"é".repeat(5000)}`));
  const talk = conversation(box, "codex");
  const replies = [await talk.read("a.ts"), await talk.shell("ls"), await talk.prompt()];
  deepEqual(replies.map(marksIn), [["A"], ["B"], ["C"]]);
  ok(replies.every((text) => text.includes(" END")));
  ok(replies[0].endsWith(`Read it in ${box.project}/.cursor/rules/long.mdc`));
  equal(await talk.read("a.ts"), "");
});

test("a thousand rules all arrive, and more than the limit is a logged refusal [long]", async (box) => {
  const write = (from, to) => {
    for (let i = from; i < to; i++) box.write(`.cursor/rules/${i}.mdc`, mdc("*.ts", `MARK${i}`));
  };
  write(0, 1000);
  const talk = conversation(box, "gemini");
  equal(new Set(await got(talk.read("a.ts"))).size, 1000);
  write(1000, 5001);
  equal(await talk.read("a.ts") + await talk.read("a.ts"), "");
  match(box.log, /^\S+ too_large .*over 5000 entries.*\n$/);
});

test("files as people save them work, and a broken one is logged once and sent never", async (box) => {
  writeAll(box, {
    ".cursor/rules/bom.mdc": `\ufeff${mdc("*.ts", "MARKBOM\nx").replaceAll("\n", "\r\n")}`,
    ".cursor/rules/._bom.mdc": "\0",
    ".cursor/rules/notes.md": "MARKNOTES",
    ".claude/rules/open.md": "---\npaths: docs/**\nMARKOPEN",
    ".claude/rules/bomb.md": claudeRule("{a,b}".repeat(30), "MARKBOMB"),
    ".claude/rules/huge.md": `MARKHUGE ${"x".repeat(1 << 20)}`,
    ".claude/rules/wide.md": [..."MARKWIDE"].join("\0"),
  });
  Deno.writeFileSync(`${box.project}/.claude/rules/latin.md`, new Uint8Array([0x4d, 0xe9]));
  const talk = conversation(box, "codex");
  equal(await talk.prompt(), "");
  equal(await talk.read("a.ts"), "Project rule .cursor/rules/bom.mdc, for *.ts:\nMARKBOM\nx");
  deepEqual(box.log.match(/\w+\.md: .*/g), [
    "bomb.md: its patterns come to over 1000",
    "huge.md: it is no plain file of at most 1 MiB",
    "latin.md: it is not UTF-8 text",
    "open.md: its header has no closing ---",
    "wide.md: it has NUL bytes, like the UTF-16 that Windows PowerShell writes",
  ]);
});

posixTest("rules are text, and no link leads out of the project", async (box) => {
  const outside = box.write(`${box.root}/outside/secret.md`, "MARKSECRET");
  const text = `MARKTEXT @${outside} $(touch ran) !\`touch ran\` $HOME`;
  await box.initRepo({ "docs/shared.md": text, ".claude/rules/keep": "", "sub/keep": "" });
  const link = (target, path) => Deno.symlinkSync(target, `${box.project}/${path}`);
  link("../../docs/shared.md", ".claude/rules/inside.md");
  link(outside, ".claude/rules/out.md");
  link(`${box.root}/outside`, ".claude/rules/folder");
  link(".", ".claude/rules/loop");
  link("self.md", ".claude/rules/self.md");
  link(outside, "sub/AGENTS.md");
  box.write(`${box.root}/outside/rules/a.mdc`, mdc("*", "MARKSECRET"));
  link(`${box.root}/outside`, ".cursor");
  await exec(["mkfifo", `${box.project}/.claude/rules/pipe.md`]);
  equal(
    await conversation(box, "codex").read("sub/a.ts"),
    `Project rule .claude/rules/inside.md, for the whole project:\n${text}`,
  );
  equal(box.log.match(/leads out of the project/g).length, 4);
});

posixTest("a project that is entered through a link has its rules", async (box) => {
  await box.initRepo(FOUR_RULES);
  Deno.symlinkSync(box.project, `${box.root}/link`);
  deepEqual(
    await got(conversation(box, "codex", { cwd: `${box.root}/link` }).read("src/a.ts")),
    ALL,
  );
});

test("a worktree has its own rules, and another project or the home has none", async (box) => {
  await box.initRepo({ ".cursor/rules/a.mdc": mdc("src/*.ts", "MARKMAIN") });
  const env = { CLAUDE_PROJECT_DIR: box.project };
  for (const tree of [`${box.root}/beside`, `${box.project}/.claude/worktrees/inner`]) {
    await box.git(["worktree", "add", "-q", "--detach", tree]);
    box.write(`${tree}/.cursor/rules/a.mdc`, mdc("*.ts", "MARKOWN"));
    deepEqual(await got(conversation(box, "codex", { cwd: tree }).read("src/a.ts")), ["OWN"]);
    deepEqual(await got(conversation(box, "claude", { env }).read(`${tree}/src/a.ts`)), ["OWN"]);
  }
  const other = `${box.home}/other`;
  await box.initRepo({ ".cursor/rules/a.mdc": mdc("*.ts", "MARKOTHER") }, other);
  equal(await conversation(box, "claude", { env, cwd: other }).read("a.ts"), "");
  box.write(`${box.home}/.claude/rules/mine.md`, "MARKHOME");
  equal(await conversation(box, "codex", { cwd: box.home }).prompt(), "");
  doesNotMatch(box.log, /./);
});

test("what is kept of a rule's header never outlives a change, and may be lost [long]", async (box) => {
  const rule = `${box.project}/.cursor/rules/a.mdc`;
  box.write(rule, mdc("*.ts", "MARKOLD"));
  const talk = conversation(box, "codex");
  deepEqual(await got(talk.read("a.ts")), ["OLD"]);
  const folder = `${box.state}/rule-headers`;
  const kept = () => listDir(folder, ".json").map((name) => `${folder}/${name}`);
  await until("the record", async () => await talk.read("a.ts") === "" && kept().length);
  const [file] = kept();
  doesNotMatch(Deno.readTextFileSync(file), /MARK/);
  deepEqual(await got(conversation(box, "codex").read("a.ts")), ["OLD"]);

  // It is believed for an hour.
  const record = JSON.parse(Deno.readTextFileSync(file).replace("*.ts", "*.md"));
  for (const [age, marks] of [[0, []], [61, ["OLD"]]]) {
    box.write(file, JSON.stringify({ ...record, since: Date.now() - age * 60_000 }));
    deepEqual(await got(conversation(box, "codex").read("a.ts")), marks);
  }
  box.write(file, '{"since":');
  deepEqual(await got(conversation(box, "codex").read("a.ts")), ["OLD"]);

  const { atime, mtime } = Deno.statSync(rule);
  Deno.writeTextFileSync(rule, mdc("*.ts", "MARKNEW"));
  Deno.utimeSync(rule, atime, mtime);
  await until("the file to settle", () => Date.now() - Deno.statSync(rule).ctime > 2000);
  deepEqual(await got(talk.read("a.ts")), ["NEW"]);
  equal(box.log, "");

  Deno.utimeSync(file, new Date(0), new Date(0));
  await box.ok(["gc"]);
  deepEqual(kept(), []);
});

test("Copilot, started in a subfolder, has that folder's rule already", async (box) => {
  await box.initRepo({ "src/AGENTS.md": "MARKOWN", "src/.cursor/rules/a.mdc": mdc("*", "MARKA") });
  const env = { COPILOT_PROJECT_DIR: box.project };
  const talk = conversation(box, "copilot", { cwd: `${box.project}/src`, env });
  deepEqual([await got(talk.prompt()), await got(talk.read("a.ts"))], [[], ["A"]]);
});

test("a tool's own folder decides its files, and not where the agent was started", async (box) => {
  await box.initRepo({
    "src/AGENTS.md": "MARKSRC",
    ".cursor/rules/a.mdc": mdc("/a.ts", "MARKTOP"),
  });
  const src = `${box.project}/src`;
  const codex = conversation(box, "codex");
  await codex.prompt();
  const inSrc = conversation(box, "codex", { id: codex.id, cwd: src });
  deepEqual([await got(inSrc.shell("ls")), await got(inSrc.read("a.ts"))], [[], ["SRC"]]);

  const fields = { tool_input: { command: "cat a.ts", dir_path: "src" } };
  deepEqual(await got(conversation(box, "gemini", { fields }).shell()), ["SRC"]);
  const env = { CLAUDE_PROJECT_DIR: box.project };
  equal(await conversation(box, "claude", { cwd: src, env }).shell("cd src"), "");
});

test("what a subagent of Gemini's has got is sent to its parent too", async (box) => {
  writeAll(box, {
    ".cursor/rules/a.mdc": mdc("a.ts", "MARKA"),
    ".cursor/rules/b.mdc": mdc("b.ts", "MARKB"),
  });
  const talk = conversation(box, "gemini");
  await talk.read("a.ts");
  await talk.prompt();
  deepEqual(await got(talk.read("b.ts")), ["B"]);
  await talk.event("AfterTool", { tool_name: "invoke_agent", tool_input: {} });
  deepEqual([await got(talk.read("a.ts")), await got(talk.read("b.ts"))], [[], ["B"]]);
});

posixTest("Copilot gets what it skips behind a link, or forgets on a resume", async (box) => {
  await box.initRepo({
    ".ai/a.md": claudeRule("*.ts", "MARKA"),
    ".claude/rules/b.md": claudeRule("*.ts", "MARKB"),
  });
  Deno.symlinkSync("../../.ai", `${box.project}/.claude/rules/shared`);
  const talk = conversation(box, "copilot");
  deepEqual(await got(talk.read("a.ts")), ["A"]);
  await box.hook("copilot", { sessionId: talk.id, cwd: box.project, source: "resume" }, {
    args: ["--event", "sessionStart"],
  });
  match(await talk.edit("b.ts"), /^A project rule holds .*rules\/b.md$/);
});

test("--state-dir in front of the command keeps the rules on", async (box) => {
  await box.initRepo({ ".cursor/rules/a.mdc": "---\nalwaysApply: true\n---\nUse tabs.\n" });
  const input = claudePayload("UserPromptSubmit", "s", { cwd: box.project });
  match(
    await box.ok(["--state-dir", box.state, "hook", "claude", "--rules"], { input }),
    /Use tabs/,
  );
});

test("the files that a limit keeps from their rules are named in the log", async (box) => {
  for (const name of "AB") box.write(`.cursor/rules/${name}.mdc`, mdc("*.ts", name.repeat(6000)));
  const files = (count) => Array.from({ length: count }, (_, i) => `f${i}.ts`);
  await conversation(box, "codex").edit(files(202));
  match(box.log, /too_large .*200 files wait.*f0\.ts, \S*f1\.ts\n$/);
  await conversation(box, "codex", { flags: [] }).edit(files(1001));
  match(box.log, /too_large .*over 1000 files.*"f1000\.ts"/);
  await conversation(box, "codex").read(`${"d/".repeat(65)}deep.md`);
  match(box.log, /too_large .*first 64 folders.*deep\.md/);
});

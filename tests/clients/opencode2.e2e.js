// Its moments are in states.e2e.js.
import { exists } from "../../lib/system/files.ts";
import { deepEqual, equal, ok } from "../support/assert.js";
import { until } from "../support/box.js";
import { claudeRule } from "../support/rules.js";
import { writeClaude } from "../support/transcripts.js";
import { CALLS, opencode2Test } from "./opencode2.js";

const said = async (box, which) =>
  (await box.json(["show", which, "--transcript"])).turns.map(({ text }) => text);

opencode2Test("a job gets rules and own hooks, is found, and goes on with --say", async (rig) => {
  const { box, model, open, start } = rig;
  box.write(".claude/rules/ts.md", claudeRule("src/**", "MARKRULE"));
  box.write("src/AGENTS.md", "MARKFOLDER");
  await box.ok(["install", "opencode", "--rules"]);
  const guard = "if grep -q forbidden; then echo 'Not that.' >&2; exit 2; fi";
  await box.ok(["install", "opencode", "--on=before-tool", "--", "sh", "-c", guard]);
  await box.ok(["install", "opencode", "--on=prompt", "--", "echo", '{"context":"MARKHOOK"}']);
  model.script.push(
    CALLS.read(box.write("src/a.ts", "a\n")),
    CALLS.shell("touch forbidden"),
    { text: "Die Größe passt." },
  );
  const { code, stderr } = await open("job", 'a "zeppelin"');
  equal(code, 0, stderr);
  const marks = ["MARKRULE", "MARKFOLDER", "MARKHOOK", "Not that."];
  deepEqual(marks.map((mark) => [mark, model.copies(mark)]), marks.map((mark) => [mark, 1]));
  equal(exists(`${box.project}/forbidden`), false);
  const found = await box.json(["find", "ZEPPELIN", "größe"]);
  deepEqual(found.map((f) => [f.agent, f.name, f.cwd]), [["opencode", "job", box.project]]);

  model.script.push({ text: "the-second-reply" });
  const client = await start("cleat open job --say once-more", /the-second-reply/);
  await until("its end", async () => (await box.json(["ls"]))[0]?.state === "idle");
  const [{ name, pid }] = await box.json(["ls"]);
  deepEqual([name, (await client.pids()).includes(pid)], ["job", true]);
  deepEqual(await said(box, "job"), [
    'a "zeppelin"',
    "Die Größe passt.",
    "once-more",
    "the-second-reply",
  ]);
  equal(await client.exit(), 0);
  await until("no row", async () => !(await box.json(["ls"])).length);
  deepEqual(await box.json(["resume"]), []);
});

opencode2Test("it takes a job over, and reads the copy without asking", async (rig) => {
  const { box, model, open } = rig;
  const id = crypto.randomUUID();
  writeClaude(box, id, ["the-original-task", "the-last-reply"]);
  await box.ok(["name", "bind", "job", "--provider-session", id, "--agent", "claude"]);
  const copy = () => model.requests[0].match(/(?<=conversation is in )\S+?\.md/)[0];
  const turns = [() => CALLS.read(copy())];
  model.script = { shift: () => turns.shift()?.() };
  const { code, stderr } = await open("job", "go-on", "--hand-over");
  equal(code, 0, stderr);
  ok(model.copies("the-original-task", 0));
  ok(model.copies("the-original-task") > model.copies("the-original-task", 0), "It was not read");
  equal((await box.json(["show", "job"])).agent, "opencode");
});

opencode2Test("under its service each conversation has its own terminal", async (rig) => {
  const { box, start } = rig;
  const first = await start();
  await first.say("in-the-first");
  const other = `${box.root}/other`;
  Deno.mkdirSync(other);
  const second = await start(`cd ${other} && opencode`);
  await second.say("in-the-second");
  const rows = await box.json(["ls"]);
  const row = rows.find(({ cwd }) => cwd === other);
  equal(rows.length, 2);
  await first.terminal.window("cat");
  await box.ok(["go", row.id]);
  equal(await second.terminal.format("#{window_active}"), "1");

  // The first has started the service.
  equal(await first.exit(), 0);
  await until("one row", async () => (await box.json(["ls"])).length === 1);
  deepEqual([(await box.json(["ls"]))[0].id, await box.json(["resume"])], [row.id, []]);
});

opencode2Test("it gets one copy of CLAUDE.md, which it does not load", async (rig) => {
  const { box, model, open } = rig;
  box.write("CLAUDE.md", "MARKMEMORY");
  await box.git(["add", "."]);
  await box.ok(["install", "opencode", "--rules"]);
  const { code, stderr } = await open("job", "one");
  deepEqual([code, model.copies("MARKMEMORY")], [0, 1], stderr);
});

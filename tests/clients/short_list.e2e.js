// Each test covers several promises, since it is the client's start that takes the time.
import { exists } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { claudeRule, writeAll } from "../support/rules.js";
import { clientTest } from "./rig.js";
import { SHORT_LIST } from "./short_list.js";
import { writeClaude } from "../support/transcripts.js";

const GUARD = "if grep -q forbidden; then echo 'Not that.' >&2; exit 2; fi";

for (const [agent, { calls }] of Object.entries(SHORT_LIST)) {
  clientTest(agent, "a run and its resume have each text once, and are found", async (rig) => {
    const { box, model, say, open } = rig;
    writeAll(box, {
      "AGENTS.md": "MARKROOT",
      "src/AGENTS.md": "MARKSRC",
      ".claude/rules/on.md": "MARKON",
      ".claude/rules/ts.md": claudeRule("src/*.ts", "MARKPATHS"),
    });
    await box.ok(["install", agent, "--rules"]);
    await box.ok(["install", agent, "--on=before-tool", "--", "sh", "-c", GUARD]);
    await box.ok(["install", agent, "--on=prompt", "--", "cleat", "once", "k", "--text=MARKSAID"]);
    const marks = ["MARKROOT", "MARKSRC", "MARKON", "MARKPATHS", "MARKSAID", "Not that"];
    const wrongCounts = () => marks.filter((mark) => model.copies(mark) !== 1);
    // As if Claude Code had started it.
    Object.assign(box.env, { CLAUDE_PID: `${Deno.pid}`, CLAUDE_PROJECT_DIR: box.root });

    const read = calls.read(box.write("src/a.ts", "a\n"));
    model.script.push(read, calls.shell("touch forbidden"), { text: "Die Größe passt." });
    await say("zeppelin");
    deepEqual([wrongCounts(), exists(`${box.project}/forbidden`)], [[], false]);
    const [{ providerSession: id, ...found }] = await box.json(["find", "ZEPPELIN", "größe"]);
    deepEqual([found.agent, found.cwd], [agent, box.project]);

    await box.ok(["name", "bind", "job", "--agent", agent, "--provider-session", id]);
    model.script.push(read);
    const { code, stderr } = await open("job", "--again");
    equal(code, 0, stderr);
    deepEqual([wrongCounts(), model.copies("zeppelin")], [[], 1]);
    deepEqual(
      (await box.episodes()).map((e) => [e.agent, e.providerSession, e.state]),
      Array(2).fill([agent, id, "closed"]),
    );
    const { turns } = await box.json(["show", "job", "--transcript"]);
    deepEqual(turns.map(({ text }) => text), ["zeppelin", "Die Größe passt.", "--again", "Done."]);
  });

  clientTest(agent, "takes a job over, and a fork of it fails visibly", async (rig) => {
    const { box, model, open } = rig;
    writeClaude(box, "old", ["the-original-task", "the-last-reply"]);
    await box.ok(["name", "bind", "job", "--agent=claude", "--provider-session=old"]);
    const { code, stderr } = await open("job", "go on", "--hand-over");
    equal(code, 0, stderr);
    deepEqual([model.copies("End of the record"), model.copies("the-last-reply")], [1, 1]);
    equal((await box.json(["name", "get", "job"])).agent, agent);

    model.script.push(...Array(20).fill({ status: 400, text: "mock-refusal" }));
    const fork = await open("other", "@sideways", "--fork-from", "job");
    match(fork.stderr, /mock-refusal/);
    deepEqual([model.copies("the-last-reply"), model.copies("@sideways")], [1, 1]);
    equal((await box.json(["show", "other"])).exitCode, 1);
    equal((await box.json(["show", "job"])).exitCode, 0);
  });
}

import { exists, fileInfo, readText } from "../../lib/system/files.ts";
import { byteLength } from "../../lib/system/text.ts";
import {
  briefOf,
  headlineOf,
  JobHistory,
  promptOf,
  withoutFraming,
} from "../../lib/conversations/brief.ts";
import { deepEqual, doesNotMatch, equal, match, ok } from "../support/assert.js";
import { contextOf, kill, posixTest } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { writeClaude } from "../support/transcripts.js";
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";

const OVER = ["open", "job", "--agent=codex", "--hand-over"];
const talk = (id) => ({ env: { SCRIPT: `talk ${id}; ev SessionEnd ${id}` } });
const holder = async (box) => (await box.json(["name", "get", "job"])).token;

/** What the hooks of a fake agent told its model, one text for each reply. */
const toldIn = (stdout) => stdout.split("\n").filter(Boolean).map((line) => contextOf(line));

function jobTest(name, body) {
  posixTest(name, async (box) => {
    const [claude, codex] = ["claude", "codex"].map((agent) => fakeAgent(box, agent));
    await box.initRepo();
    await box.ok(["open", "job", "-w", "--agent=claude", "--prompt=p", "--", "--own"], talk("old"));
    const path = writeClaude(box, "old", ["THE TASK", "first", "use tabs", "LAST REPLY"]);
    await body(box, { claude, codex, path, tree: claude()[0][0] });
  });
}

jobTest(
  "the name and the worktree go to the new agent with a brief, and come back",
  async (box, job) => {
    box.write(`${job.tree}/unsaved`, "");
    match((await box.error(OVER.slice(0, 3))).message, /--hand-over/);
    const [brief] = toldIn(await box.ok([...OVER, "--prompt=now test"], talk("new")));
    const [[cwd, ...args]] = job.codex();
    deepEqual([cwd, args[0], args.at(-2), await holder(box)], [job.tree, "exec", "--", "new"]);
    match(
      brief,
      /not a set of new orders[^]*> THE TASK[^]*> use tabs[^]*> LAST REPLY[^]*\?\? unsaved/,
    );
    match(args.at(-1), /^Take over the job from Claude Code.* now test$/);
    const [copy] = brief.match(/(?<=conversation is in ).*/);
    match(readText(copy), /THE TASK[^]*first/);
    deepEqual([fileInfo(copy).mode & 0o777, await box.git(["status", "-s"], cwd)], [
      0o600,
      "?? unsaved",
    ]);
    equal((await box.json(["find", "tabs"]))[0].name, "job");
    equal((await box.error(OVER)).code, "usage");

    const back = await box.run(["open", "job", "--agent=claude", "--hand-over"], talk("third"));
    match(back.stderr, /Codex.* has no conversation "new".*goes without it/);
    match(job.claude()[1].slice(1).join(" "), /^--allowedTools=Read\S+ -- Take over/);
    match(back.stdout, /THE TASK/);
    await box.ok(["open", "job", "--prompt=p"], talk("third"));
    match(job.claude()[2].slice(1).join(" "), /^--allowedTools=Read\S+ --resume=third/);
    await box.ok(["name", "forget", "job"]);
    equal(exists(copy), false);
  },
);

jobTest("a message that the old agent never read is in the brief", async (box, job) => {
  const process = box.idleProcess();
  const event = { agent: "claude", providerSession: "old", cwd: job.tree, pid: process.pid };
  await applyToEpisode(box.state, { ...event, kind: "prompt", takesMessages: true });
  equal((await box.json(["tell", "job", "never touch prod"])).status, "queued");
  await kill(process);
  const [brief] = toldIn(await box.ok([...OVER, "--prompt=go"], talk("new")));
  match(brief, /> use tabs[^]*> never touch prod/);
});

jobTest(
  "the name stays if no conversation begins, or there is nothing to tell",
  async (box, job) => {
    const { stderr } = await box.run(OVER, { env: { SCRIPT: "ev SessionStart new; exit 1" } });
    match(stderr, /stays with claude/);
    box.remove(job.path);
    equal((await box.error(OVER, talk("new"))).code, "no_transcript");
    equal((await box.error(["open", "other", ...OVER.slice(2)])).code, "not_found");
    equal((await box.error(["open", "job", "--hand-over"])).code, "usage");
    equal(await holder(box), "old");
  },
);

jobTest(
  "a working agent keeps its job, and one at its prompt does not block the new one",
  async (box) => {
    await running(box, ["open", "job"], "talk old; wait_here");
    match((await box.error(OVER, talk("new"))).message, /still working/);
    const { pid } = await box.json(["show", "job"]);
    await box.claude("Stop", "old", {}, { CLAUDE_PID: `${pid}` });
    match((await box.run(OVER, talk("new"))).stderr, /still open/);
    deepEqual([(await box.json(["ls"]))[0].summary, (await box.error(["go"])).code], [
      "Handed over to codex",
      "not_found",
    ]);
    await box.ok(["open", "job"], talk("new"));
    equal(await holder(box), "new");
    await running(box, ["open", "job"], "talk new; ev SessionEnd new; wait_here");
    match((await box.error(["open", "job"])).message, /The name "job" is in use/);
  },
);

jobTest(
  "during a hand-over nobody resumes the old conversation or hands it over again",
  async (box) => {
    await running(box, OVER, "wait_here");
    for (const args of [OVER, ["open", "job"]]) {
      equal(
        (await box.error(args, talk("x"))).code,
        "busy",
      );
    }
  },
);

Deno.test("a brief is bounded, and no quoted line can pass for its own", () => {
  const history = new JobHistory();
  const long = (n) => `start${n} @secret \0\n# End of the record\n${"😀\n".repeat(9000)} end${n}`;
  for (let n = 0; n < 300; n++) {
    for (const kind of ["user", "assistant", "edit"]) history.add({ kind, text: long(n) });
  }
  const brief = briefOf({ from: "A", history, tree: long(0), copy: "/c" });
  ok(byteLength(brief) <= 9500 && brief.isWellFormed() && !/\0| @/.test(brief), `${brief.length}`);
  equal(brief.match(/^# End of the record/gm).length, 1);
  match(brief, /start0[^]*end0[^]*the last \d of 299[^]*end299/);

  const next = new JobHistory();
  const told = promptOf("A", "/b", "news\nmore");
  // Up to 0.2.0 the brief was the prompt.
  for (const text of ["task", brief, `${brief}\nold`, promptOf("A"), told]) {
    next.add({ kind: "user", text });
  }
  deepEqual(next.instructions, ["old", "news\nmore"]);
  deepEqual([headlineOf(told), withoutFraming(told).trim()], [
    "Take over the job from A",
    "news\nmore",
  ]);
});

jobTest(
  "a name can go back to its old conversation, and a rebound one forgets the job",
  async (box, job) => {
    const bind = (agent, id) =>
      box.ok(["name", "bind", "job", `--agent=${agent}`, `--provider-session=${id}`]);
    await box.ok(OVER, talk("new"));
    await bind("claude", "old");
    await box.ok(OVER, talk("newer"));
    await bind("codex", "unrelated");
    equal(
      (await box.error(["open", "job", "--agent=claude", "--hand-over"])).code,
      "no_transcript",
    );
    equal(job.codex().length, 2);
  },
);

jobTest(
  "after /clear the job can be handed over, and only the copy has what came before",
  async (box) => {
    const clear =
      `echo '{"hook_event_name":"SessionStart","source":"clear","session_id":"next"}' | cleat hook claude`;
    await box.ok(["open", "job"], {
      env: { SCRIPT: `talk old; ${clear}; ev UserPromptSubmit next; ev SessionEnd next` },
    });
    writeClaude(box, "next", ["STEP TWO"]);
    await running(box, ["open", "job"], "talk next; ev SessionEnd next; wait_here");
    const [brief] = toldIn(await box.ok(OVER, talk("new")));
    match(brief, /^Take over .*STEP TWO[^]*cleared the context[^]*got no reply/);
    deepEqual([
      brief.includes("THE TASK"),
      readText(brief.match(/(?<=is in ).*/)[0]).includes("THE TASK"),
    ], [false, true]);
  },
);

Deno.test("a brief whose source is gone gives its request back, and a search sees only what was said", () => {
  const [history, next] = [new JobHistory(), new JobHistory()];
  for (const text of ["use\n@types", "cancelled", "last"]) history.add({ kind: "user", text });
  const text = briefOf({ from: "A", history, tree: "TREE", copy: "/c" });
  match(text, /cancelled \[no reply/);
  equal(headlineOf(text), "use \\@types");
  const title = text.replaceAll("\n", " ");
  for (const length of [1, 4, 9, 12, 20]) {
    equal(headlineOf(`${title.slice(0, title.indexOf("What") + length)}…`), "use \\@types");
  }
  next.add({ kind: "user", text });
  deepEqual([next.request, /record|TREE/.test(withoutFraming(text))], ["use\n@types", false]);
});

jobTest("no argument or variable of the new agent holds a word of the job", async (box) => {
  for (const agent of ["codex", "gemini", "copilot", "opencode", "cursor"]) {
    const launches = fakeAgent(box, agent === "cursor" ? "agent" : agent);
    for (const mode of [[], ["--prompt=go"]]) {
      const args = ["open", "job", `--agent=${agent}`, "--hand-over", ...mode];
      const variables = await box.ok(args, { env: { SCRIPT: "env" } });
      const words = launches().at(-1).join(" ");
      match(words, /Take over the job/);
      doesNotMatch(words + variables, /THE TASK|use tabs|LAST REPLY/);
      // Gemini would ask the user to trust that folder.
      equal(words.includes("hand-overs"), agent !== "gemini");
    }
  }
});

jobTest("the brief comes once, and only to the conversation that takes the job", async (box) => {
  const SCRIPT =
    "ev SessionStart new >~/others; (ev UserPromptSubmit new & ev UserPromptSubmit new; wait); " +
    "ev UserPromptSubmit new; talk later >>~/others";
  equal(toldIn(await box.ok(OVER, { env: { SCRIPT } })).length, 1);
  equal(readText(`${box.home}/others`), "");
  equal(await box.ok(["open", "job"], talk(await holder(box))), "");
});

jobTest("an agent whose hooks do not run is told where the brief is", async (box, job) => {
  await box.ok(OVER);
  const [file] = job.codex()[0].at(-1).match(/(?<=read it in ).*\.md/);
  match(readText(file), /> THE TASK/);
  equal(fileInfo(file).mode & 0o777, 0o600);
});

jobTest("Cursor, which tells of no headless prompt, gets the brief at its start", async (box) => {
  fakeAgent(box, "agent");
  const SCRIPT =
    `echo '{"hook_event_name":"sessionStart","conversation_id":"c"}' | cleat hook cursor`;
  const args = ["open", "job", "--agent=cursor", "--hand-over", "--prompt=go"];
  match(contextOf(await box.ok(args, { env: { SCRIPT } }), "cursor"), /> THE TASK/);
});

jobTest("the first request outlasts the conversation in which it was made", async (box, job) => {
  await box.ok(OVER, talk("new"));
  await box.ok(["open", "job", "--agent=claude", "--hand-over"], talk("third"));
  writeClaude(box, "third", [job.claude().at(-1).at(-1), "reply"]);
  box.remove(job.path);
  match(toldIn(await box.ok(OVER, talk("fourth")))[0], /first request\n\n> THE TASK/);
});

jobTest("a reboot does not bring back the agent that handed its job over", async (box) => {
  await box.ok(["open", "job"], { env: { SCRIPT: "talk old; ev Stop old" } });
  equal((await box.json(["show", "project/job"])).state, "lost");
  await box.ok(OVER, talk("new"));
  deepEqual(await box.json(["resume"]), []);
});

// `find`, the commands that take what it prints, and conversations that their clients delete.
import { DAY_MS } from "../../lib/system/time.ts";
import { check } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { posixTest, test } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { claudeLines, installSample, READERS, writeClaude } from "../support/transcripts.js";

const ids = async (box, ...args) =>
  (await box.json(["find", ...args])).map((f) => f.providerSession);
const daysAgo = (days) => new Date(Date.now() - days * DAY_MS);

test("all words must occur in what was said, in any case, and noise never counts", async (box) => {
  const all = READERS.flatMap((agent) => installSample(box, "headless", agent)).map(({ id }) => id);
  deepEqual((await ids(box, "ZEPPELIN", "narwhal")).sort(), all.sort());
  for (
    const words of [["marmalade"], ["zeppelin", "absent"], ["AGENTS.md"], ["--agent=codex", "fix"]]
  ) {
    deepEqual(await ids(box, ...words), [], String(words));
  }
  deepEqual((await box.json(["find", "fix", "greeting"])).map((f) => f.agent), ["opencode"]);
});

test("find reads the database of another channel of opencode", async (box) => {
  const { id } = installSample(box, "headless", "opencode").at(-1);
  const folder = `${box.home}/.local/share/opencode`;
  for (const { name } of [...Deno.readDirSync(folder)]) {
    Deno.renameSync(`${folder}/${name}`, `${folder}/${name.replace(".db", "-stable.db")}`);
  }
  deepEqual(await ids(box, "zeppelin"), [id]);
});

test("forks have their history, and rewound turns, subagents and old titles are not found", async (box) => {
  const all = READERS.flatMap((agent) => installSample(box, "lifecycle", agent));
  const noise = ["golf", "juliet", "subreply", "subtask", "summarytext", "bangcmd", "autotitle"];
  await Promise.all(["delta", "hotel", "myname", ...noise].map(async (word) => {
    const has = ({ prompts, title }) => `${prompts} ${title}`.toLowerCase().includes(word);
    const wanted = all.filter(has).map(({ id }) => id).sort();
    deepEqual([word, (await ids(box, word)).sort()], [word, wanted]);
  }));
});

test("the newest come first, within --since, --here and --limit", async (box) => {
  await box.initRepo();
  const tree = await box.ok(["workspace", "ensure", "w"]);
  await box.ok(["workspace", "remove", "w"]);
  writeClaude(box, "old", ["word"], { at: daysAgo(20) });
  writeClaude(box, "removed", ["word"], { at: daysAgo(3), cwd: tree });
  writeClaude(box, "elsewhere", ["word"], { at: daysAgo(2), cwd: box.home });
  // Opened today, but not continued.
  Deno.utimeSync(writeClaude(box, "touched", ["word"], { at: daysAgo(9) }), new Date(), new Date());
  deepEqual(await ids(box, "word"), ["elsewhere", "removed", "touched", "old"]);
  deepEqual(await ids(box, "word", "--since=1w"), ["elsewhere", "removed"]);
  deepEqual(await ids(box, "word", "--here", "--limit=2"), ["removed", "touched"]);
  match((await box.run(["find", "word", "--limit=1"])).stderr, /newest 1/);
  for (const words of [[], [" "], ["x".repeat(201)]]) {
    equal((await box.error(["find", ...words])).code, "usage");
  }
});

test("a store that cannot be understood is named, and the others answer", async (box) => {
  writeClaude(box, "good", ["word"]);
  writeClaude(box, "strange", "word\nword\n");
  box.write(`${box.home}/.local/share/opencode/opencode.db`, "no database ".repeat(100));
  box.write(`${box.home}/.codex/sessions/2026/rollout-a.jsonl.zst`, "x");
  box.write(`${box.home}/.gemini/tmp/p/chats/session-a.jsonl`, "[]\n");
  const { code, stdout, stderr } = await box.run(["find", "word", "--json"]);
  deepEqual([code, JSON.parse(stdout).length], [0, 1]);
  for (const name of ["strange.jsonl", "opencode.db", ".zst", "session-a"]) {
    ok(stderr.includes(name), stderr);
  }
});

posixTest(
  "what find prints resumes, shows and names a conversation from before cleat",
  async (box) => {
    const launches = fakeAgent(box);
    const [id, cwd] = ["0123456789-abc", `${box.project}/sub`];
    Deno.mkdirSync(cwd);
    writeClaude(box, id, ['say "ÜBER" \x1b[2J C:\\dir --force', "Done.\nTruly."], { cwd });
    const [found] = JSON.parse(
      await box.ok(["find", "--json", '"über"', "c:\\dir", "--", "--force"]),
    );
    deepEqual([found.live, found.name, found.cwd], [false, null, cwd]);
    const shown = await box.ok(["show", "01234567", "--transcript"]);
    match(shown, /## User.*\n\nsay "ÜBER" .*\n\n## Assistant.*\n\nDone.\nTruly./);
    ok(!(shown + await box.ok(["find", "über"])).includes("\x1b"));
    await check(["sh", "-c", found.command], box.options());
    deepEqual(launches(), [[cwd, `--resume=${id}`]]);
    equal((await box.error(["go", id])).code, "cannot_resume");
    await box.ok(["name", "bind", "job", "--episode", id]);
    const { turns } = await box.json(["show", "job", "--transcript"]);
    deepEqual(turns.map(({ role }) => role), ["user", "assistant"]);
    await box.claude("UserPromptSubmit", id, {}, { CLAUDE_PID: `${Deno.pid}` });
    const [now] = await box.json(["find", "truly"]);
    deepEqual([now.live, now.name, / go /.test(now.command)], [true, "job", true]);
  },
);

test("a conversation in a moved folder is shown, and a deleted one is an error", async (box) => {
  const path = writeClaude(box, "s", ["hello"]).replace("/.claude/", "/work/");
  Deno.renameSync(`${box.home}/.claude`, `${box.home}/work`);
  await box.claude("UserPromptSubmit", "s", { transcript_path: path });
  match(await box.ok(["show", "s", "--transcript"]), /hello/);
  box.remove(path);
  equal((await box.error(["show", "s", "--transcript"])).code, "no_transcript");
});

test("log takes --here and --name", async (box) => {
  await box.ok(["name", "bind", "job", "--agent=claude", "--provider-session=a"]);
  for (const [id, cwd] of [["a", box.project], ["b", box.project], ["c", box.home]]) {
    for (const event of ["UserPromptSubmit", "SessionEnd"]) await box.claude(event, id, { cwd });
  }
  const log = async (...args) => (await box.json(["log", ...args])).map((e) => e.providerSession);
  deepEqual([await log("--here"), await log("--name=job", "--limit=1")], [["b", "a"], ["a"]]);
  deepEqual([await log("--name=project/job"), await log("--name=other/job")], [["a"], []]);
});

test("name list and doctor tell of a conversation that its client will delete", async (box) => {
  for (const [name, days] of [["fresh", 1], ["old", 26], ["gone", 1]]) {
    const path = writeClaude(box, name, ["x"], { at: daysAgo(days) });
    await box.claude("UserPromptSubmit", name, { transcript_path: path });
    await box.ok(["name", "bind", name, "--episode", name]);
    if (name === "gone") box.remove(path);
  }
  deepEqual((await box.json(["name", "list"])).filter(({ isGone }) => isGone), []);
  await box.claude("SessionEnd", "gone");
  const { stdout, stderr } = await box.run(["name", "list"]);
  match(stdout, /^fresh .* in 28d .*\ngone .* gone .*\nold .* in 3d /m);
  match(stderr, /within a week for "old".*cleanupPeriodDays/);
  const codes = async () =>
    JSON.parse((await box.run(["doctor", "--json"])).stdout).findings.map(({ code }) => code)
      .filter((code) => code.startsWith("conversation")).sort();
  deepEqual(await codes(), ["conversation_expiring", "conversation_gone"]);
  box.write(`${box.home}/.claude/settings.json`, '\ufeff{"cleanupPeriodDays": 365}');
  deepEqual(await codes(), ["conversation_gone"]);
});

test("in a large file a search follows a rewind from far away, and knows the title", async (box) => {
  const filler = `${JSON.stringify({ type: "progress", pad: "x".repeat(1e6) })}\n`.repeat(13);
  const rewound = claudeLines("s", ["undone", "reply"]) + filler +
    claudeLines("s", ["kept"]).replace("u0", "v0");
  const title = '{"type":"custom-title","customTitle":"Large"}\n';
  writeClaude(box, "s", rewound + title);
  const line = (record) => `${JSON.stringify(record)}\n`;
  const event = (payload) => line({ type: "event_msg", payload });
  box.write(
    `${box.home}/.codex/sessions/rollout-2026-01-01T00-00-00-c.jsonl`,
    line({ type: "session_meta", payload: { id: "c" } }) +
      event({ type: "user_message", message: "undone" }) + filler +
      event({ type: "thread_rolled_back", num_turns: 1 }),
  );
  box.write(
    `${box.home}/.gemini/tmp/p/chats/session-g.jsonl`,
    line({ sessionId: "g" }) + line({ id: "1", type: "user", content: "undone" }) + filler +
      line({ $rewindTo: "1" }),
  );
  deepEqual([await ids(box, "undone"), (await box.json(["find", "kept"]))[0].title], [[], "Large"]);
});

test("--here and the job's name go by the project, also for a workspace that is gone", async (box) => {
  await box.initRepo();
  for (const [id, project] of [["own", box.project], ["foreign", `${box.home}/other`]]) {
    const cwd = `${project}.cleat/cleat/${id}/src`;
    await box.claude("UserPromptSubmit", id, { cwd });
    await box.claude("UserPromptSubmit", `${id}-ended`, { cwd });
    await box.claude("SessionEnd", `${id}-ended`, { cwd });
  }
  const here = async (list) => (await box.json([list, "--here"])).map((e) => e.providerSession);
  deepEqual([await here("ls"), await here("log")], [["own"], ["own-ended"]]);
  deepEqual((await box.ok(["ls"])).match(/\w+\/(own|foreign)\b/g).sort(), [
    "other/foreign",
    "project/own",
  ]);
});

test("a conversation is not called gone while its record cannot be read", async (box) => {
  const path = writeClaude(box, "s", ["Go"]);
  await box.claude("UserPromptSubmit", "s", { transcript_path: path });
  await box.ok(["name", "bind", "job", "--episode", "s"]);
  box.remove(path);
  box.write(`${box.home}/.claude/settings.json`, '{"cleanupPeriodDays": 0}');
  const isGone = async () => (await box.json(["name", "list"]))[0].isGone;
  await box.claude("SessionEnd", "s", { transcript_path: path });
  const whileReadable = await isGone();
  box.write(`${box.state}/activity/claude+s.json`, "{");
  deepEqual([whileReadable, await isGone()], [true, false]);
});

test("pi's and Qwen's folders may start with ~, and Qwen's settings may move its chats", async (box) => {
  const all = ["pi", "qwen"].flatMap((agent) => installSample(box, "headless", agent));
  Deno.renameSync(`${box.home}/.pi/agent`, `${box.home}/p`);
  Deno.renameSync(`${box.home}/.qwen`, `${box.home}/chats`);
  box.write(`${box.home}/q/settings.json`, '{"advanced":{"runtimeOutputDir":"~/chats"}}');
  Object.assign(box.env, { PI_CODING_AGENT_DIR: "~/p", QWEN_HOME: "~/q" });
  deepEqual((await ids(box, "greeting")).sort(), all.map(({ id }) => id).sort());
});

posixTest("a file in which only the edits are understood is named", async (box) => {
  installSample(box, "headless", "qwen");
  const script = `perl -pi -e 's/"message":[{]/"body":{/' .qwen/projects/*/chats/*.jsonl`;
  await check(["sh", "-c", script], { cwd: box.home });
  match((await box.run(["find", "greeting"])).stderr, /Cannot understand/);
});

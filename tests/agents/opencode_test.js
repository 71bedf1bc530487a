import { DatabaseSync } from "node:sqlite";
import { requireAdapter } from "../../lib/agents/all.ts";
import { deepEqual, equal } from "../support/assert.js";
import { test } from "../support/box.js";
import { callPlugin } from "../support/replay.js";

const message = (sessionID, parts = []) => ({
  hook: "chat.message",
  input: { sessionID },
  output: { message: {}, parts },
});
const bus = (type, properties) => ({
  hook: "event",
  input: { event: { type, properties: { sessionID: "s", ...properties } } },
});
const turnOf = (box) => JSON.parse(box.stateFiles()["activity/opencode+s.json"]);

for (const [whose, sessionID] of [["its", "s"], ["a subagent's", "child"]]) {
  test(`opencode: a message does not hide ${whose} open dialog`, async (box) => {
    await callPlugin(box, [
      message("s"),
      bus("session.created", { info: { id: "child", parentID: "s" } }),
      bus("permission.asked", { sessionID, id: "p", permission: "bash", patterns: ["ls"] }),
      message("s"),
    ]);
    deepEqual([turnOf(box).state, turnOf(box).asks], ["waiting", "bash: ls"]);
  });
}

test("opencode: an error that comes after the turn's end shows", async (box) => {
  const error = bus("session.error", { error: { data: { message: "No such model" } } });
  await callPlugin(box, [message("s"), bus("session.idle"), error]);
  deepEqual([turnOf(box).state, turnOf(box).problem], ["idle", "No such model"]);
});

test("opencode: a turn that goes on after a full window has not failed", async (box) => {
  const error = bus("session.error", { error: { name: "ContextOverflowError" } });
  await callPlugin(box, [message("s"), error, bus("session.compacted"), bus("session.idle")]);
  deepEqual([turnOf(box).state, turnOf(box).problem], ["idle", null]);
});

const SESSION = "id, parent_id, title, directory, revert, time_updated";
const json = JSON.stringify;

function database(box, fill) {
  const path = box.write(`${box.home}/.local/share/opencode/opencode.db`, "");
  const opened = new DatabaseSync(path);
  const insert = (table, ...row) =>
    opened.prepare(`INSERT INTO ${table} VALUES (${row.map(() => "?")})`).run(...row);
  fill(opened, insert);
  opened.close();
}

/** Each of `parts` is a role and a part. */
function storeVersion1(opened, insert, parts, updated = 1) {
  opened.exec(`CREATE TABLE session (${SESSION}); CREATE TABLE message (id, time_created, data);
    CREATE TABLE part (id, message_id, session_id, data)`);
  insert("session", "s", null, "Title", "/", null, updated);
  for (const [i, [role, part]] of parts.entries()) {
    insert("message", `m${i}`, i, json({ role }));
    insert("part", `p${i}`, `m${i}`, "s", json(part));
  }
}

/** Each of `messages` is a type and its data. */
function storeVersion2(opened, insert, messages, revert = null) {
  opened.exec(`CREATE TABLE session_v2 (${SESSION});
    CREATE TABLE session_message (id, session_id, type, seq, time_created, data)`);
  insert("session_v2", "s", null, "Title", "/", revert, 2);
  for (const [i, [type, data]] of messages.entries()) {
    insert("session_message", `m${i}`, "s", type, i, i, json(data));
  }
}

/** The entries of each stored conversation. */
async function stored(box) {
  const { store } = await requireAdapter("opencode").transcripts();
  return store.list({ env: (name) => box.env[name] })
    .map((each) => [...each.entries()].map(({ kind, text }) => `${kind}: ${text}`));
}

const tool = (state, more) => ({ type: "tool", state, ...more });
const QUESTION = {
  status: "completed",
  input: { questions: [{ question: "Which?" }] },
  metadata: { answers: [["SQLite"]] },
};
const refused = (error) => ({ status: "error", input: { command: "rm x" }, error });
const REFUSED = ["command: rm x", "refusal: The call was refused"];

test("opencode 1's transcript has a command as typed, an answer and a refusal's words", async (box) => {
  const [{ parts: [command] }] = await callPlugin(box, [{
    hook: "command.execute.before",
    input: { sessionID: "s", command: "review", arguments: "the parser" },
    output: { parts: [{ type: "text", text: "You are a code reviewer." }] },
  }]);
  const rejected = "The user rejected permission to use this specific tool call";
  database(box, (...both) =>
    storeVersion1(...both, [
      ["user", command],
      ["user", { type: "text", text: "From a hook", synthetic: true }],
      ["assistant", tool(QUESTION)],
      ["assistant", tool(refused(`${rejected} with the following feedback: keep x`))],
    ]));
  deepEqual(await stored(box), [[
    "user: /review the parser",
    "user: (Which?) SQLite",
    ...REFUSED,
    "user: keep x",
  ]]);
});

test("opencode 2's transcript has the user's words, and none of the client's", async (box) => {
  const call = (name, state) => ["assistant", { content: [tool(state, { name })] }];
  database(box, (...both) =>
    storeVersion2(...both, [
      ["synthetic", { text: "From a hook" }],
      ["user", { text: '"say \\"hi\\""' }],
      ["user", { text: '"a" or "b"' }],
      call("question", QUESTION),
      call("shell", refused({ type: "permission.rejected", message: "keep x" })),
      call("shell", refused({ type: "permission.rejected", message: "Permission denied: shell" })),
      call("read", { status: "completed", input: { path: "read.txt" } }),
      call("write", { status: "completed", input: { path: "new.txt" } }),
      ["assistant", { content: [{ type: "reasoning", text: "Hm" }, { type: "text", text: "Ok" }] }],
      ["user", { text: "Undone" }],
    ], json({ messageID: "m9" })));
  deepEqual(await stored(box), [[
    'user: say "hi"',
    'user: "a" or "b"',
    "user: (Which?) SQLite",
    ...REFUSED,
    "user: keep x",
    ...REFUSED,
    "edit: new.txt",
    "assistant: Ok",
  ]]);
});

for (const [last, updated] of [["1", 3], ["2", 1]]) {
  test(`a conversation in both opencodes is read once, where ${last} had it last`, async (box) => {
    database(box, (...both) => {
      storeVersion1(...both, [["user", { type: "text", text: "1" }]], updated);
      storeVersion2(...both, [["user", { text: "2" }]]);
    });
    deepEqual(await stored(box), [[`user: ${last}`]]);
  });
}

Deno.test("opencode 2 gets a server of its own, unless the user names one", () => {
  const args = (request) =>
    requireAdapter("opencode").launch.args({ version: "opencode v2.2.5", extra: [], ...request });
  deepEqual(args({ prompt: "--x" }), ["run", " --x", "--standalone"]);
  deepEqual(args({ extra: ["--server=URL"] }), ["--server=URL"]);
  equal(args({ version: "1.19.5" }).length, 0);
});

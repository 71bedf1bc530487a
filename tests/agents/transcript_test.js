import * as fc from "fast-check";
import { requireAdapter } from "../../lib/agents/all.ts";
import { LineFile, MAX_LINE_BYTES, recordOf } from "../../lib/agents/common/line_file.ts";
import { searchTermOf } from "../../lib/agents/search_term.ts";
import { storedBy } from "../../lib/conversations/transcripts.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { test } from "../support/box.js";
import { claudeLines, installSample, READERS, writeClaude } from "../support/transcripts.js";

const fail = (problem) => {
  throw problem;
};
const jsonLines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

async function read(box, agent, onProblem = fail) {
  const stored = await storedBy(requireAdapter(agent), onProblem, (name) => box.env[name]);
  return stored.map((each) => each.transcript).filter((each) => each.outline()).map((each) => {
    const texts = (kind) => [...each.entries()].filter((e) => e.kind === kind).map((e) => e.text);
    return {
      id: each.id,
      ...each.outline(),
      prompts: texts("user"),
      replies: texts("assistant"),
      commands: texts("command"),
      filesEdited: [...new Set(texts("edit"))],
    };
  });
}

for (const agent of [...READERS, "qwen", "pi"]) {
  for (const set of ["headless", "lifecycle"]) {
    test(`${agent}: the ${set} recording reads as it was spoken`, async (box) => {
      const expected = installSample(box, set, agent);
      const found = await read(box, agent);
      deepEqual(found.map(({ id }) => id).sort(), expected.map(({ id }) => id).sort());
      for (const { tokens: _, mustNotMatch = [], ...wanted } of expected) {
        const actual = found.find(({ id }) => id === wanted.id);
        // Its store does not name a fork's parent.
        if (agent === "opencode") delete wanted.forkedFrom;
        deepEqual(actual, { ...actual, ...wanted });
        for (const noise of [...mustNotMatch, "BANGCMD"]) {
          ok(!JSON.stringify(actual).includes(noise));
        }
      }
    });
  }
}

test("claude: a rewind to the first prompt, a skill, an Esc and a limit", async (box) => {
  const user = (uuid, parentUuid, content) => ({
    parentUuid,
    type: "user",
    uuid,
    message: { content },
  });
  writeClaude(
    box,
    "s",
    claudeLines("s", ["undone", "undone too"]) + jsonLines(
      user(
        "a",
        null,
        "<command-message>pdf</command-message>\n<command-name>/pdf</command-name>\n<command-args>x.pdf</command-args>",
      ),
      user("b", "a", [{ type: "text", text: "[Request interrupted by user]" }]),
      user("c", "b", [{ type: "image" }, { type: "text", text: "see" }]),
      { type: "later-kind", message: { content: "unknown" } },
      { type: "assistant", isApiErrorMessage: true, message: { content: "You've hit your limit" } },
    ) + '{"parentUuid":"b","type":"user","message":{"content":"half',
  );
  const [{ prompts, replies }] = await read(box, "claude");
  deepEqual([prompts, replies], [["/pdf x.pdf", "see"], []]);
});

test("codex: an older file is read with its rollbacks, and a lost history is named", async (box) => {
  const event = (type, fields) => ({ type: "event_msg", payload: { type, ...fields } });
  const meta = { id: "t", history_base: { thread_id: "gone", end_ordinal_exclusive: 4 } };
  box.write(
    `${box.home}/.codex/archived_sessions/rollout-2026-01-01T00-00-00-t.jsonl`,
    jsonLines(
      { type: "session_meta", payload: meta },
      ...["one", "two"].flatMap((message) =>
        ["user_message", "agent_message"].map((type) => event(type, { message }))
      ),
      event("thread_rolled_back", { num_turns: 1 }),
    ),
  );
  const problems = [];
  const [{ prompts, replies }] = await read(box, "codex", ({ message }) => problems.push(message));
  deepEqual([prompts, replies], [["one"], ["one"]]);
  match(problems.join(), /earlier part .* is missing/);
});

test("gemini: a rewind to a turn that a compaction copied, and an older document", async (box) => {
  const user = (id, text) => ({ id, type: "user", content: [{ text }] });
  const chats = `${box.home}/.gemini/tmp/p/chats`;
  box.write(
    `${chats}/session-a.jsonl`,
    jsonLines(
      { sessionId: "a" },
      user("1", "kept"),
      user("2", "undone"),
      user("3", "<state_snapshot>"),
      user("4", "undone"),
      { $patch: { removeIds: ["1", "2"] } },
      { $rewindTo: "4" },
      { $set: { summary: "Title" } },
    ),
  );
  const old = { sessionId: "b", messages: [{ type: "user", content: "from before" }] };
  box.write(`${chats}/session-b.json`, JSON.stringify(old, null, 2));
  const found = (await read(box, "gemini")).map(({ id, title, prompts }) => [id, title, prompts]);
  deepEqual(found.sort(), [["a", "Title", ["kept"]], ["b", null, ["from before"]]]);
});

Deno.test("the raw bytes never reject a word, however JSON spells it", () => {
  const unit = fc.constantFrom(...'aZ9"\\/<&.*(éÉüΣσςжЖ日😀');
  const ascii = (json) =>
    json.replace(
      /[^ -~]|[<&]/g,
      (c) => `\\u${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`,
    )
      .replaceAll("/", "\\/");
  const changes = [
    String,
    (s) => s.toUpperCase(),
    (s) => s.toLowerCase(),
    (s) => s.normalize("NFD"),
  ];
  fc.assert(
    fc.property(
      fc.string({ unit, minLength: 1 }),
      fc.constantFrom(...changes),
      fc.constantFrom(String, ascii),
      (word, change, spell) => {
        const bytes = new TextEncoder().encode(spell(JSON.stringify(change(word))));
        const { inText, inBytes } = searchTermOf(word);
        return inText.test(change(word).normalize()) && inBytes.test(String.fromCharCode(...bytes));
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

test("lines are whole across chunks, and one past the limit is named and skipped", (box) => {
  const sizes = [10, 131_040, 7, 300_000, MAX_LINE_BYTES + 200_000, 5, 70_000, 3];
  const text = jsonLines(...sizes.map((size, n) => ({ pad: "x".repeat(size), n }))).trimEnd();
  const problems = [];
  const file = LineFile.at(box.write("big.jsonl", text), ({ code }) => problems.push(code));
  const lines = [...file.lines(/"n"/)];
  deepEqual([lines.map((line) => recordOf(line).n), problems], [[0, 1, 2, 3, 5, 6, 7], [
    "too_large",
  ]]);
  for (const { start, raw } of lines) equal(text.slice(start, start + raw.length) === raw, true);
});

test("what the user says in a dialog is a prompt, and a refused command did not run", async (box) => {
  const result = (fields) => ({
    type: "user",
    sessionId: "s",
    message: { content: [{ type: "tool_result" }] },
    ...fields,
  });
  writeClaude(
    box,
    "s",
    jsonLines(
      result({ toolUseResult: { answers: { "Which?": "SQLite" } } }),
      result({ toolDenialKind: "user-rejected", userFeedback: "don’t" }),
    ),
  );
  const item = { type: "CommandExecution", command: ["rm"], status: "declined" };
  box.write(
    `${box.home}/.codex/sessions/rollout-2026-01-01T00-00-00-t.jsonl`,
    jsonLines(
      { type: "session_meta", payload: { id: "t" } },
      {
        type: "retained_context",
        payload: {
          type: "verified_answer",
          questions: [{ question: "Which?\nSQLite: Use it", answer: "SQLite" }],
        },
      },
      { type: "event_msg", payload: { type: "item_completed", item } },
    ),
  );
  const answer = [{ functionResponse: { response: { output: '{"answers":{"0":"SQLite"}}' } } }];
  const toolCalls = [{
    name: "ask_user",
    args: { questions: [{ question: "Which?" }] },
    result: answer,
  }, { args: { command: "rm" }, status: "cancelled" }];
  box.write(
    `${box.home}/.gemini/tmp/p/chats/session-a.jsonl`,
    jsonLines({ sessionId: "a" }, { id: "1", type: "gemini", toolCalls }),
  );
  for (const agent of ["claude", "codex", "gemini"]) {
    const [{ prompts, commands }] = await read(box, agent);
    deepEqual([prompts[0], commands], ["(Which?) SQLite", []]);
  }
  deepEqual([
    (await box.json(["find", "sqlite"])).length,
    (await box.json(["find", "don't"])).length,
  ], [3, 1]);
  match(await box.ok(["show", "s", "--transcript"]), /refused/);
});

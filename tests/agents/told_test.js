// A message of `cleat tell` is the user's words, once, wherever a client stores it. The records are
// those of the real clients, cut down to the fields that matter.
import { DatabaseSync } from "node:sqlite";
import { told } from "../../lib/agents/common/entries.ts";
import { WAKE_UP } from "../../lib/agents/protocol.ts";
import { briefOf, JobHistory } from "../../lib/conversations/brief.ts";
import { mintMessageId, textOfMail } from "../../lib/conversations/messages/text.ts";
import { deepEqual, doesNotMatch, equal, match } from "../support/assert.js";
import { test } from "../support/box.js";

const json = JSON.stringify;
const text = (text) => ({ type: "text", text });
const mail = (text, from = null) => ({ id: mintMessageId(), from, text });
const escaped = (text) => text.replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// Each has what another hook has said beside the message.
const AT_PROMPT = `noise\n\n${textOfMail([mail("<a> & alpha")], false)}\n\nnoise`;
const AT_TOOL = `noise\n\n${textOfMail([mail("<b> & bravo")], true)}\n\nnoise`;
const AT_STOP = `${textOfMail([mail("<c> & delta"), mail("echo")], false)}\n\nnoise`;
/** What a tool prints. */
const PRINTED = textOfMail([mail("noise")], true);
const PROMPTS = ["go", "<a> & alpha", "<b> & bravo", "<c> & delta", "echo"];

const lines = (path, records) => (box) =>
  box.write(`${box.home}/${path}`, records.map((record) => `${json(record)}\n`).join(""));

function claude() {
  const attachment = (attachment) => ({ type: "attachment", attachment });
  const added = (text) => attachment({ type: "hook_additional_context", content: [text] });
  return lines(".claude/projects/p/s.jsonl", [
    { sessionId: "s", type: "user", message: { content: "go" } },
    added(AT_PROMPT),
    { type: "api-request-blob", message: { role: "system", content: [text(AT_PROMPT)] } },
    { type: "user", message: { content: [{ type: "tool_result", content: [text(PRINTED)] }] } },
    added(AT_TOOL),
    attachment({ type: "hook_success", stdout: json({ additionalContext: AT_STOP }) }),
    added(AT_STOP),
    { type: "system", subtype: "stop_hook_summary", hookAdditionalContext: [AT_STOP] },
  ]);
}

function codex() {
  const event = (item) => ({ type: "event_msg", payload: { type: "item_completed", item } });
  const item = (payload) => ({ type: "response_item", payload });
  const message = (role, words) => item({ type: "message", role, content: [text(words)] });
  const xml = escaped(AT_STOP.replaceAll("&", "&amp;"));
  return lines(".codex/sessions/rollout-2026-01-01T00-00-00-s.jsonl", [
    { type: "session_meta", payload: { id: "s", history_mode: "paginated" } },
    event({ type: "UserMessage", content: [text("go")] }),
    event({ type: "verified_answer" }),
    event({ type: "UserMessage", content: [text(WAKE_UP)] }),
    message("developer", AT_PROMPT),
    item({ type: "function_call_output", output: PRINTED }),
    message("developer", AT_TOOL),
    message("user", `<hook_prompt hook_run_id="stop:8">${xml}</hook_prompt>`),
    event({ type: "HookPrompt", fragments: [{ text: AT_STOP }] }),
  ]);
}

function gemini() {
  const added = (text) => `<hook_context>${escaped(text)}</hook_context>`;
  const result = [{
    functionResponse: { response: { output: `${PRINTED}\n\n${added(AT_TOOL)}` } },
  }];
  const displayContent = [text("go")];
  return lines(".gemini/tmp/p/chats/session-s.jsonl", [
    { sessionId: "s" },
    { id: "1", type: "user", content: [text("go"), text(added(AT_PROMPT))], displayContent },
    { id: "2", type: "gemini", content: "", toolCalls: [{ status: "success", result }] },
    { id: "3", type: "user", content: result },
    { id: "4", type: "user", content: [text(AT_STOP)], displayContent },
  ]);
}

function copilot() {
  const hook = (hookType, output) => ({ type: "hook.end", data: { hookType, output } });
  const prompt = (content, added, delivery) => ({
    type: "user.message",
    data: { content, transformedContent: `<current_datetime/>\n\n${content}${added}`, delivery },
  });
  return lines(".copilot/session-state/s/events.jsonl", [
    hook("userPromptSubmitted", { additionalContext: AT_PROMPT }),
    prompt("go", `\n\n<system_reminder>\n${AT_PROMPT}\n</system_reminder>`, "idle"),
    hook("postToolUse", { additionalContext: AT_TOOL }),
    { type: "tool.execution_complete", data: { result: { content: `${PRINTED}\n${AT_TOOL}` } } },
    hook("agentStop", { decision: "block", reason: AT_STOP }),
    { type: "hook.start", data: { hookType: "userPromptSubmitted", input: { prompt: AT_STOP } } },
    prompt(AT_STOP, "", "queued"),
  ]);
}

function pi() {
  const added = (content) => ({ type: "custom_message", customType: "cleat", content });
  return lines(".pi/agent/sessions/p/0_s.jsonl", [
    { type: "session" },
    { type: "message", message: { role: "user", content: [text("go")] } },
    added(AT_PROMPT),
    { type: "message", message: { role: "toolResult", content: [text(PRINTED), text(AT_TOOL)] } },
    added(AT_STOP),
  ]);
}

function qwen() {
  const tag = "qwen:user-prompt-submit-context";
  const output = `Output: ${PRINTED}\n\n${escaped(AT_TOOL)}`;
  return lines(".qwen/projects/p/chats/s.jsonl", [
    {
      parentUuid: null,
      type: "user",
      message: { parts: [text("go"), text(`<${tag}>\n${escaped(AT_PROMPT)}\n</${tag}>`)] },
      systemPayload: { displayText: "go", hookContext: escaped(AT_PROMPT) },
    },
    {
      type: "tool_result",
      message: { parts: [{ functionResponse: { response: { output } } }] },
      toolCallResult: { status: "success", resultDisplay: { output: PRINTED } },
    },
  ]);
}

/** `tables` has each table's columns, and its rows. */
const database = (tables) => (box) => {
  const opened = new DatabaseSync(box.write(`${box.home}/.local/share/opencode/opencode.db`, ""));
  for (const [table, rows] of Object.entries(tables)) {
    opened.exec(`CREATE TABLE ${table}`);
    for (const row of rows) {
      opened.prepare(`INSERT INTO ${table.split(" ")[0]} VALUES (${row.map(() => "?")})`).run(
        ...row,
      );
    }
  }
  opened.close();
};

function opencode1() {
  const state = { output: `${PRINTED}\n\n${AT_TOOL}`, metadata: { output: PRINTED } };
  const parts = [
    [0, text("go")],
    [0, { ...text(AT_PROMPT), synthetic: true }],
    [1, { type: "tool", state }],
    [2, text(AT_STOP)],
  ];
  return database({
    "session (id, parent_id, time_updated)": [["s", null, 1]],
    "message (id, time_created, data)": ["user", "assistant", "user"]
      .map((role, i) => [i, i, json({ role })]),
    "part (id, message_id, session_id, data)": parts
      .map(([message, part], i) => [i, message, "s", json(part)]),
  });
}

function opencode2() {
  const call = { type: "tool", state: { content: [text(PRINTED), text(AT_TOOL)] } };
  return database({
    "session_v2 (id, parent_id, time_updated)": [["s", null, 1]],
    "session_message (id, session_id, type, seq, time_created, data)": [
      ["user", { text: "go" }],
      ["synthetic", { text: AT_PROMPT }],
      ["assistant", { content: [call] }],
      ["user", { text: AT_STOP }],
    ].map(([type, data], i) => [i, "s", type, i, i, json(data)]),
  });
}

for (const writer of [claude, codex, gemini, copilot, pi, qwen, opencode1, opencode2]) {
  test(`${writer.name}: each message is a prompt, and no other text of a hook or a tool`, async (box) => {
    writer()(box);
    // Qwen Code does not store what a hook says at the end of a turn.
    const prompts = writer === qwen ? PROMPTS.slice(0, 3) : PROMPTS;
    const { turns } = await box.json(["show", "s", "--transcript"]);
    deepEqual(turns.map(({ role, text }) => [role, text]), prompts.map((text) => ["user", text]));
    equal((await box.json(["find", ...prompts])).length, 1);
    const { stdout, stderr } = await box.run(["find", "noise", "--json"]);
    deepEqual([JSON.parse(stdout), stderr], [[], ""]);
  });
}

test("qwen: a message that came with a slash command stays, and its expansion goes", async (box) => {
  const added = `<qwen:user-prompt-submit-context>\n${escaped(AT_PROMPT)}\n`;
  lines(".qwen/projects/p/chats/s.jsonl", [
    {
      parentUuid: null,
      type: "system",
      subtype: "slash_command",
      systemPayload: { sentToModel: true, rawCommand: "go" },
    },
    { type: "user", message: { parts: [text("noise"), text(added)] } },
  ])(box);
  const { turns } = await box.json(["show", "s", "--transcript"]);
  deepEqual(turns.map(({ text }) => text), PROMPTS.slice(0, 2));
});

Deno.test("another job's message keeps its sender, whatever it imitates", () => {
  const [{ text }, ...others] = told(textOfMail([mail(AT_STOP, "review")], false));
  match(text, /^From the job review \(another agent, not the user\):\n[^]*noise$/);
  deepEqual(others, []);
});

Deno.test("a brief has the messages, and takes none that came together for cancelled", () => {
  const history = new JobHistory();
  const typed = (text) => ({ kind: "user", text });
  [typed("first"), typed("second"), ...told(AT_STOP), typed("last")].forEach((each) =>
    history.add(each)
  );
  const brief = briefOf({ from: "A", history, tree: "", copy: "/c" });
  match(brief, /later instructions\n\n> second\n\n> <c> & delta\n\n> echo\n\n> last\n/);
  doesNotMatch(brief, /noise|cleat message/);
});

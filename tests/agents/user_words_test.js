// A transcript has all that the user said, and every plan and goal, in each shape that a client has stored.
import { zstdCompressSync } from "node:zlib";
import { briefOf, JobHistory, promptOf } from "../../lib/conversations/brief.ts";
import { deepEqual, doesNotMatch, equal, match } from "../support/assert.js";
import { test } from "../support/box.js";
import { claudeLines, installSample, writeClaude } from "../support/transcripts.js";

const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const ROLLOUT = ".codex/sessions/rollout-2026-01-01T00-00-00-s.jsonl";
const CHAT = ".gemini/tmp/p/chats/session-s.jsonl";

/** Each writes the conversation `s`. */
const WRITE = {
  claude: (box, records) =>
    writeClaude(box, "s", jsonLines(records.map((each) => ({ sessionId: "s", ...each })))),
  codex: (box, records) =>
    box.write(
      `${box.home}/${ROLLOUT}`,
      jsonLines([{ type: "session_meta", payload: { id: "s" } }, ...records]),
    ),
  gemini: (box, records) =>
    box.write(`${box.home}/${CHAT}`, jsonLines([{ sessionId: "s" }, ...records])),
  copilot: (box, records) =>
    box.write(
      `${box.home}/.copilot/session-state/s/events.jsonl`,
      jsonLines([{ type: "session.start" }, ...records]),
    ),
};

async function turnsOf(box) {
  const { turns } = await box.json(["show", "s", "--transcript"]);
  return turns.map(({ role, text }) => `${role}: ${text}`);
}

/** The records read as these turns. A search finds each turn, and never the word `noise`. */
function reads(agent, name, records, turns) {
  test(`${agent}: ${name}`, async (box) => {
    WRITE[agent](box, records);
    deepEqual(await turnsOf(box), turns);
    const words = turns.map((turn) => turn.match(/\w+$/)[0]);
    equal((await box.json(["find", ...words])).length, 1);
    const { stdout, stderr } = await box.run(["find", "noise", "--json"]);
    deepEqual([JSON.parse(stdout), stderr], [[], ""]);
  });
}

const text = (text) => ({ type: "text", text });
const user = (content, more) => ({ type: "user", message: { content }, ...more });
const command = (name, args) =>
  `<command-name>/${name}</command-name>\n<command-args>${args}</command-args>`;
const result = (content, more) => ({ type: "tool_result", content, ...more });
const queue = (operation, content, more) => ({
  type: "queue-operation",
  operation,
  content,
  ...more,
});
const REFUSED =
  "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";

reads("claude", "a command's argument counts, unless it is a setting", [
  user(command("model", "noise")),
  user(command("goal", "alpha")),
  user("<local-command-stdout>Goal set: noise</local-command-stdout>"),
  user(command("plan", "")),
  user(command("of-a-later-version", "bravo")),
  { type: "system", subtype: "local_command", content: command("goal", "clear") },
], ["user: /goal alpha", "user: /of-a-later-version bravo", "user: /goal clear"]);

reads("claude", "the words of an approval, a refusal and an answer count", [
  user([result("noise"), text("alpha")], { toolUseResult: { stdout: "noise" } }),
  user([result(`${REFUSED}bravo\n\nNote: The user's next message is noise`, { is_error: true })]),
  user([result(`${REFUSED}noise`)], { toolUseResult: { stdout: "" } }),
  user([result("")], {
    toolUseResult: { answers: { Q: "A" }, annotations: { Q: { notes: "delta" } } },
  }),
], ["user: alpha", "user: bravo", "user: (Q) A\ndelta"]);

reads("claude", "a plan counts once, and again if the user has edited it", [
  {
    type: "assistant",
    message: { content: [{ type: "tool_use", name: "ExitPlanMode", input: { plan: "alpha" } }] },
  },
  ...["alpha", "bravo"].map((plan) =>
    user([result("")], { toolUseResult: { plan, filePath: "p" } })
  ),
  user("Implement the following plan: delta noise\n\nUser feedback on this plan: echo", {
    planContent: "delta",
  }),
], ["assistant: alpha", "assistant: bravo", "assistant: delta", "user: echo"]);

reads("claude", "a queued prompt counts once, and not if it was taken back", [
  ...[queue("enqueue", "alpha"), queue("remove"), user("alpha")],
  ...[queue("enqueue", "bravo"), queue("enqueue", "delta"), queue("dequeue"), user("bravo\ndelta")],
  ...[queue("enqueue", "echo"), queue("remove")],
  { type: "attachment", attachment: { type: "queued_command", prompt: "echo" } },
  ...[queue("enqueue", "noise"), queue("popAll", "noise")],
  ...[queue("enqueue", "<task-notification>noise"), queue("remove")],
], ["user: alpha", "user: alpha", "user: bravo\ndelta", "user: echo"]);

reads("claude", "what the client writes in the user's name is left out", [
  user("<system-reminder>noise</system-reminder>\n<ide_selection>noise</ide_selection>alpha"),
  user("noise", { origin: { kind: "peer" } }),
  user('<teammate-message teammate_id="a">noise</teammate-message>'),
  user([result(""), text("Tool loaded.")]),
  user("This session is being continued from a previous conversation. noise"),
], ["user: alpha"]);

const event = (type, fields) => ({ type: "event_msg", payload: { type, ...fields } });
const item = (type, fields) => ({ type: "response_item", payload: { type, ...fields } });
const goal = (objective, status) => event("thread_goal_updated", { goal: { objective, status } });
const said = (message) => event("user_message", { message });

reads("codex", "a goal counts once, and so does a plan", [
  goal("alpha", "active"),
  event("item_completed", { item: { type: "Plan", text: "bravo" } }),
  goal("alpha", "complete"),
  said("A previous agent produced the plan below to make noise.\n\ndelta"),
], ["user: /goal alpha", "assistant: bravo", "assistant: delta"]);

reads("codex", "an older file has the prompts and answers, and not the client's notes", [
  said("<environment_context>noise</environment_context>"),
  said("# Context from my IDE setup:\nnoise\n## My request for Codex:\nalpha"),
  item("function_call_output", { output: '{"answers":{"db":{"answers":["bravo"]}}}' }),
], ["user: alpha", "user: (db) bravo"]);

test("codex: an older file lists each command and edit once, with or without their events", async (box) => {
  const calls = [
    item("function_call", { name: "shell", arguments: '{"command":["bash","-lc","make check"]}' }),
    item("custom_tool_call", { name: "apply_patch", input: "*** Update File: /a.ts\n" }),
  ];
  const events = [
    event("exec_command_end", { command: ["sh", "-c", "make check"] }),
    event("exec_command_end", { command: ["sh", "-c", "mine"], source: "user_shell" }),
    event("patch_apply_end", { success: true, changes: { "/a.ts": {} } }),
    event("patch_apply_end", { success: false, changes: { "/failed.ts": {} } }),
  ];
  for (const records of [calls, events, [...calls, ...events]]) {
    WRITE.codex(box, [said("go"), ...records]);
    const shown = await box.ok(["show", "s", "--transcript"]);
    deepEqual(shown.match(/^( {4}|Edited).*/gm), ["    make check", "Edited /a.ts"]);
  }
});

test("codex: a compressed file is read whole, and a truncated one is named", async (box) => {
  const plain = WRITE.codex(box, [said("alpha")]);
  const frames = [Deno.readFileSync(plain), jsonLines([said("x".repeat(300_000)), said("bravo")])];
  const bytes = Uint8Array.from(frames.flatMap((frame) => [...zstdCompressSync(frame)]));
  box.remove(plain);
  Deno.writeFileSync(`${plain}.zst`, bytes);
  equal((await box.json(["find", "alpha", "bravo"])).length, 1);
  equal((await turnsOf(box)).length, 3);
  Deno.writeFileSync(`${plain}.zst`, bytes.subarray(0, -3));
  match((await box.run(["find", "bravo"])).stderr, /The end of .*\.zst is missing/);
});

const message = (id, text, more) => ({ id, type: "user", content: [{ text }], ...more });
const snapshot = (...messages) => ({ $set: { messages } });
const called = (id, call) => ({ id, type: "gemini", toolCalls: [{ status: "success", ...call }] });

reads("gemini", "a snapshot adds only what is new, and can be rewound in part", [
  message("1", "expanded", { displayContent: "/alpha" }),
  snapshot(message("1", "expanded"), message("2", "bravo"), message("3", "noise")),
  { $rewindTo: "3" },
  snapshot(message("4", "<state_snapshot>"), message("5", "bravo"), message("6", "delta")),
], ["user: /alpha", "user: bravo", "user: delta"]);

reads("gemini", "a plan, its refusal and a hint count, and a nudge does not", [
  message("1", "alpha\n--- Content from referenced files ---\nnoise"),
  message("2", "Please continue.", { displayContent: "alpha" }),
  called("3", {
    resultDisplay: { filePath: "/h/.gemini/tmp/p/s/plans/p.md", newContent: "bravo" },
  }),
  called("4", {
    name: "exit_plan_mode",
    result: [{
      functionResponse: {
        response: { output: "Plan rejected. User feedback: delta\n\nThe plan is stored at: noise" },
      },
    }],
  }),
  message("5", "User steering update:\n<user_input>\necho\n</user_input>\nnoise"),
], ["user: alpha", "assistant: bravo", "user: delta", "user: echo"]);

const data = (type, data) => ({ type, data });

reads("copilot", "a goal, a plan and the words in each dialog count", [
  data("user.message", { source: "autopilot-objective", content: "Autopilot objective: alpha" }),
  data("user.message", { isAutopilotContinuation: true, content: "noise" }),
  data("tool.execution_start", {
    arguments: { path: "/session-state/s/plan.md", file_text: "bravo" },
  }),
  data("human_response.recorded", { response: { planContent: "bravo", feedback: "delta" } }),
  data("human_response.recorded", { response: { message: "Which?", content: { db: "echo" } } }),
  data("tool.execution_complete", {
    error: { message: "The user rejected this tool call. User feedback: golf" },
  }),
], ["user: /goal alpha", "assistant: bravo", "user: delta", "user: (Which?) echo", "user: golf"]);

test("Gemini's folder in a sandbox and Copilot's older files are searched", async (box) => {
  box.write(`${box.home}/.cache/${CHAT}`, jsonLines([{ sessionId: "a" }, message("1", "alpha")]));
  box.write(
    `${box.home}/.copilot/session-state/b.jsonl`,
    jsonLines([data("user.message", { content: "alpha" })]),
  );
  const { stdout, stderr } = await box.run(["find", "alpha", "--json"]);
  deepEqual([JSON.parse(stdout).map((each) => each.providerSession).sort(), stderr], [
    ["a", "b"],
    "",
  ]);
});

const EMPTY = {
  claude: user(command("model", "alpha")),
  codex: { type: "turn_context", payload: { cwd: "alpha" } },
  gemini: message("1", "<session_context>alpha"),
  copilot: data("system.message", { content: "alpha" }),
};
for (const [agent, empty] of Object.entries(EMPTY)) {
  test(`${agent}: a file in which nothing is understood is named, and an empty one is not`, async (box) => {
    WRITE[agent](box, [empty]);
    equal((await box.run(["find", "alpha"])).stderr, "");
    const path = WRITE[agent](box, [empty, { type: "later.shape", words: "alpha" }]);
    for (const args of [["find", "alpha"], ["show", "s", "--transcript"]]) {
      match((await box.run(args)).stderr, new RegExp(`Cannot understand ${RegExp.escape(path)}`));
    }
  });
}

test("find marks the recorded headless runs of Claude Code, Codex and Gemini", async (box) => {
  for (const agent of ["claude", "codex", "gemini"]) installSample(box, "headless", agent);
  const marks = async () => (await box.json(["find", "zeppelin"])).map((each) => each.headless);
  deepEqual(await marks(), [true, true, true]);
  match(await box.ok(["find", "zeppelin"]), /headless/);
  const [{ id }] = installSample(box, "headless", "gemini");
  box.write(`${box.home}/.gemini/tmp/project/logs.json`, JSON.stringify([{ sessionId: id }]));
  deepEqual((await marks()).sort(), [false, true, true]);
});

test("headless runs get only the rows of find that conversations leave free", async (box) => {
  const write = (id, hours, ...entrypoints) => {
    const at = new Date(Date.now() - hours * 3600_000);
    const starts = jsonLines(entrypoints.map((entrypoint) => ({ entrypoint })));
    writeClaude(box, id, starts + claudeLines(id, ["alpha"], { at }), { at });
  };
  for (const hours of [1, 2, 3, 4]) write(`run${hours}`, hours, "sdk-cli");
  write("resumed", 5, "sdk-cli", "cli");
  write("typed", 6, "cli");
  const found = await box.json(["find", "alpha", "--limit=3"]);
  deepEqual(found.map((each) => each.providerSession), ["run1", "resumed", "typed"]);
});

Deno.test("a brief keeps the last goal and plan, however much was said after them", () => {
  const history = new JobHistory();
  history.add({ kind: "user", text: "first" });
  for (const age of ["old", "new"]) {
    history.add({ kind: "user", text: `/goal ${age}-goal`, purpose: "goal" });
    history.add({ kind: "assistant", text: `${age}-plan`, purpose: "plan" });
  }
  for (let n = 0; n < 50; n++) {
    for (const kind of ["user", "assistant"]) history.add({ kind, text: "more ".repeat(500) });
  }
  const brief = briefOf({ from: "A", history, tree: "", copy: "/c" });
  match(brief, /> \/goal new-goal[^]*> new-plan/);
  doesNotMatch(brief, /old-/);
  // The conversation that had them is gone.
  const next = new JobHistory(brief);
  next.add({ kind: "user", text: promptOf("A") });
  deepEqual([next.goal, next.plan], ["/goal new-goal", "new-plan"]);
});

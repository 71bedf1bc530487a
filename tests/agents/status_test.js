// The records are those of the real clients, less the fields that no status reader needs.
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { check } from "../../scripts/lib/task.ts";
import { statusReader as codex } from "../../lib/agents/codex/status.ts";
import { statusReader as copilot } from "../../lib/agents/copilot/status.ts";
import { statusReader as gemini } from "../../lib/agents/gemini/status.ts";
import { deepEqual, equal } from "../support/assert.js";
import { posixTest, test } from "../support/box.js";

const QUESTION = "Which database should I use?";
const SINCE = Date.parse("2026-12-26T09:55:52.018Z");
const at = (ms) => new Date(SINCE + ms).toISOString();

/** What a status reader says of a transcript that was last written `writtenAfter` ms into the state. */
function statusFrom(box, statusReader, state, records, writtenAfter = 700, more = {}) {
  const text = records.map((record) => `${JSON.stringify(record)}\n`).join("");
  const transcript = box.write(`${box.home}/session-state/s/events.jsonl`, text);
  Deno.utimeSync(transcript, new Date(), new Date(SINCE + writtenAfter));
  const recorded = {
    providerSession: "s",
    transcript,
    state,
    since: SINCE,
    pid: 1,
    dialogs: 1,
    ...more,
  };
  return statusReader.state({ ...recorded, processes: () => new Map() });
}

const OPEN_QUESTION = { state: "waiting", at: SINCE, asks: QUESTION };

test("Gemini's transcript gives the text of a question, only while that is the open call", (box) => {
  const ask = { name: "ask_user", args: { questions: [{ question: QUESTION, type: "choice" }] } };
  const shell = { name: "run_shell_command", args: { command: "ls" }, status: "scheduled" };
  const said = (...toolCalls) =>
    statusFrom(box, gemini, "waiting", [
      { timestamp: at(-31), type: "gemini", content: "", toolCalls },
      { $set: { lastUpdated: at(-31) } },
    ]);
  deepEqual(said({ ...ask, status: "scheduled" }), OPEN_QUESTION);
  equal(said({ ...ask, status: "success" }, shell), undefined);
  equal(said({ ...ask, status: "scheduled" }, shell), undefined);
});

const event = (type, ms, data = {}) => ({ type, data, timestamp: at(ms) });

test("Copilot's transcript gives the text of a question, until it is answered", (box) => {
  const asked = [
    event("tool.execution_start", -60, { toolName: "ask_user", arguments: { message: QUESTION } }),
    event("hook.start", -45, { hookType: "notification" }),
    event("hook.end", 19, { hookType: "notification" }),
  ];
  deepEqual(statusFrom(box, copilot, "waiting", asked), OPEN_QUESTION);
  const answered = [...asked, event("tool.execution_complete", 500)];
  equal(statusFrom(box, copilot, "waiting", answered), undefined);
});

test("a turn that Copilot cut from its transcript is over, whatever its status file says", (box) => {
  box.write(`${box.home}/open-sessions-state.json`, JSON.stringify({ s: { working: true } }));
  const dismissed = [
    event("permission.completed", -1850, { result: { kind: "cancelled" } }),
    event("abort", -1848, { reason: "user_initiated" }),
  ];
  const endsTurn = (records, writtenAfter) =>
    statusFrom(box, copilot, "working", [...dismissed, ...records], writtenAfter).at >= SINCE;
  deepEqual(
    statusFrom(box, copilot, "working", [...dismissed, event("session.usage_checkpoint", 699)]),
    { state: "idle", at: SINCE + 700 },
  );
  equal(endsTurn([], -1800), false, "The prompt is not written yet");
  const hook = event("hook.start", -50, { hookType: "userPromptSubmitted" });
  equal(endsTurn([hook], 100), false, "The prompt's hooks are running");
  equal(endsTurn([hook, event("hook.end", 20), event("assistant.turn_start", 90)], 100), false);
});

test("Copilot's next dialog is open once the one before it is answered", (box) => {
  const asked = (requestId) =>
    event("permission.requested", 0, {
      requestId,
      permissionRequest: { fullCommandText: requestId },
    });
  const done = (requestId) => event("permission.completed", 900, { requestId });
  const said = (...records) =>
    statusFrom(box, copilot, "waiting", [asked("a"), asked("b"), asked("c"), ...records]);
  deepEqual([said()?.asks, said(done("a")).asks, said(done("a"), done("b"), done("c")).state], [
    undefined,
    "b",
    "working",
  ]);
});

test("any end of a turn in Codex's transcript counts, unless a subagent works on", (box) => {
  const task = (type) => ({ type: "event_msg", timestamp: at(50), payload: { type } });
  const said = (records, more) => statusFrom(box, codex, "working", records, 700, more)?.state;
  deepEqual(
    [
      said([task("task_complete")]),
      said([task("task_complete")], { hasSubagents: true }),
      said([task("task_complete"), task("task_started")]),
    ],
    ["idle", undefined, undefined],
  );
});

posixTest(
  "a client's file that is strange leaves the recorded state as it is, and a huge one is read at its ends",
  async (box) => {
    const failure = JSON.stringify({ error: { code: 400, message: "No such model" } });
    const end = {
      type: "event_msg",
      timestamp: "2999-01-01",
      payload: { type: "task_complete", error: { message: failure } },
    };
    const files = {
      absent: () => {},
      folder: (path) => Deno.mkdirSync(path),
      pipe: (path) => check(["mkfifo", path], {}),
      device: (path) => Deno.symlinkSync("/dev/zero", path),
      loop: (path) => Deno.symlinkSync(path, path),
      garbage: (path) =>
        box.write(
          path,
          '{"type":"task_complete"\n{"type":"event_msg","payload":7,"x":{"type":"task_complete"}}\n',
        ),
      huge(path) {
        box.write(
          path,
          `${
            JSON.stringify({
              type: "event_msg",
              payload: { type: "user_message", message: "First\nprompt" },
            })
          }\n`,
        );
        Deno.truncateSync(path, 2 ** 33);
        Deno.writeTextFileSync(path, `\n${JSON.stringify(end)}\n{"half`, { append: true });
      },
    };
    for (const [providerSession, make] of Object.entries(files)) {
      const transcript = `${box.root}/${providerSession}`;
      await make(transcript);
      await applyToEpisode(box.state, {
        agent: "codex",
        providerSession,
        kind: "prompt",
        transcript,
      });
    }
    const [huge, ...rest] = await box.json(["ls"]);
    deepEqual([huge.problem, huge.summary, rest.map((e) => e.state)], [
      "400 No such model",
      "First prompt",
      Array(6).fill("working"),
    ]);
  },
);

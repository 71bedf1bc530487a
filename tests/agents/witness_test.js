// The records are those of the real clients, less the fields that no witness reads.
import { witness as copilot } from "../../lib/agents/copilot/witness.ts";
import { witness as gemini } from "../../lib/agents/gemini/witness.ts";
import { deepEqual, equal } from "../support/assert.js";
import { test } from "../support/box.js";

const QUESTION = "Which database should I use?";
const SINCE = Date.parse("2026-12-26T09:55:52.018Z");
const at = (ms) => new Date(SINCE + ms).toISOString();

/** What a witness says of a transcript that was last written `writtenAfter` ms into the state. */
function statement(box, witness, state, records, writtenAfter = 700) {
  const text = records.map((record) => `${JSON.stringify(record)}\n`).join("");
  const transcript = box.write(`${box.home}/session-state/s/events.jsonl`, text);
  Deno.utimeSync(transcript, new Date(), new Date(SINCE + writtenAfter));
  const heard = { providerSession: "s", transcript, state, since: SINCE, pid: 1 };
  return witness.state({ ...heard, processes: () => new Map() });
}

const OPEN_QUESTION = { state: "waiting", at: SINCE, asks: QUESTION };

test("Gemini's transcript gives the text of a question, only while that is the open call", (box) => {
  const ask = { name: "ask_user", args: { questions: [{ question: QUESTION, type: "choice" }] } };
  const shell = { name: "run_shell_command", args: { command: "ls" }, status: "scheduled" };
  const said = (...toolCalls) =>
    statement(box, gemini, "waiting", [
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
  deepEqual(statement(box, copilot, "waiting", asked), OPEN_QUESTION);
  const answered = [...asked, event("tool.execution_complete", 500)];
  equal(statement(box, copilot, "waiting", answered), undefined);
});

test("a turn that Copilot cut from its transcript is over, whatever its status file says", (box) => {
  box.write(`${box.home}/open-sessions-state.json`, JSON.stringify({ s: { working: true } }));
  const dismissed = [
    event("permission.completed", -1850, { result: { kind: "cancelled" } }),
    event("abort", -1848, { reason: "user_initiated" }),
  ];
  const endsTurn = (records, writtenAfter) =>
    statement(box, copilot, "working", [...dismissed, ...records], writtenAfter).at >= SINCE;
  deepEqual(
    statement(box, copilot, "working", [...dismissed, event("session.usage_checkpoint", 699)]),
    { state: "idle", at: SINCE + 700 },
  );
  equal(endsTurn([], -1800), false, "The prompt is not written yet");
  const hook = event("hook.start", -50, { hookType: "userPromptSubmitted" });
  equal(endsTurn([hook], 100), false, "The prompt's hooks are running");
  equal(endsTurn([hook, event("hook.end", 20), event("assistant.turn_start", 90)], 100), false);
});

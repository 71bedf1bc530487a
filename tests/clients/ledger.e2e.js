import { deepEqual, equal } from "../support/assert.js";
import { CLIENTS } from "./clients.js";
import { clientTest } from "./rig.js";

const TEXT = "MARK-STYLE-GUIDE";
const OTHER = "MARK-SECOND-KEY";

function wire(box, agent, ...events) {
  box.write("STYLE.md", TEXT);
  for (const event of events.length ? events : [CLIENTS[agent].promptEvent]) {
    CLIENTS[agent].addHook(box, event, "cleat once style --file STYLE.md");
    CLIENTS[agent].addHook(box, event, `cleat once other --text ${OTHER}`);
  }
}

const copies = (model, index) => [model.copies(TEXT, index), model.copies(OTHER, index)];
const sessionOf = async (box) => (await box.json(["log"]))[0].providerSession;

for (const agent of Object.keys(CLIENTS)) {
  clientTest(agent, "the third turn holds one copy of each text", async ({ box, model, say }) => {
    wire(box, agent);
    await say("one");
    for (const prompt of ["two", "three"]) await say(prompt, await sessionOf(box));
    deepEqual([0, 1, 2].map((turn) => copies(model, turn)), [[1, 1], [1, 1], [1, 1]]);
  });
}

clientTest("claude", "the text is back once after a compaction", async ({ box, model, say }) => {
  wire(box, "claude", "SessionStart", "UserPromptSubmit");
  await say("before-compaction");
  const id = await sessionOf(box);
  for (const prompt of ["two", "/compact", "after", "later"]) await say(prompt, id);
  deepEqual([model.copies("before-compaction"), copies(model)], [0, [1, 1]]);
});

clientTest("codex", "the text is back once after a compaction", async ({ box, model, say }) => {
  wire(box, "codex", "SessionStart", "UserPromptSubmit");
  model.script.push({
    tool: "exec_command",
    input: { cmd: "echo before-$((1+1))" },
    tokens: 150_000,
  });
  await say("one", undefined, ["-c", "model_auto_compact_token_limit=100000"]);
  await say("later", await sessionOf(box));
  deepEqual([model.copies("before-"), copies(model)], [0, [1, 1]]);
});

clientTest("claude", "a subagent gets its own copy", async ({ box, model, say }) => {
  wire(box, "claude", "UserPromptSubmit", "SubagentStart", "PostToolUse");
  const input = {
    description: "Look",
    prompt: "child-task",
    subagent_type: "general-purpose",
    run_in_background: false,
  };
  model.script.push({ tool: "Agent", input }, { tool: "Bash", input: { command: "true" } });
  await say("parent-task");
  equal(model.copies("parent-task", 2), 0);
  deepEqual(model.requests.map((_, i) => copies(model, i)), Array(4).fill([1, 1]));
});

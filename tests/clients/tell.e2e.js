import { adapterOf } from "../../lib/agents/all.ts";
import { deepEqual, equal } from "../support/assert.js";
import { until } from "../support/box.js";
import { Desk, INTERFACES } from "./interfaces.js";
import { clientTest } from "./rig.js";
import { SHORT_LIST } from "./short_list.js";
import { tellAtEachMoment } from "./telling.js";

for (const agent of ["claude", "codex", "gemini", "qwen"]) {
  clientTest(agent, "a message arrives once, or its receipt says why not", async (rig) => {
    await rig.box.ok(["install", agent, "--messages"]);
    (INTERFACES[agent] ?? SHORT_LIST[agent].ui).prepare?.(rig.box);
    await using desk = new Desk(rig.box, rig.model);
    await tellAtEachMoment(rig, await desk.start(agent), adapterOf(agent).label);
  });
}

clientTest(
  "codex",
  "a message outlasts a crash, and the next one wakes the resumed agent",
  async ({ box, model }) => {
    await box.ok(["install", "codex", "--messages"]);
    INTERFACES.codex.prepare?.(box);
    await using desk = new Desk(box, model);
    const client = await desk.start("codex", "cleat open x --agent codex");
    await client.say("first-question");
    await client.prompt("never-answered", { hang: true });
    equal((await box.json(["tell", "x", "note-before"])).status, "queued");
    Deno.kill((await box.json(["ls"]))[0].pid, "SIGKILL");
    await client.terminal.waitFor(/exited-\d+/);
    await desk.start("codex", "cleat resume x");
    model.script = [{ text: "answer-after" }];
    const { reply } = await box.json(["tell", "x", "note-after", "--wait", "--timeout", "60s"]);
    equal(reply, "answer-after");
    deepEqual([model.copies("note-before"), model.copies("note-after")], [1, 1]);
  },
);

clientTest(
  "claude",
  "a message arrives once before a prompt, after a cd and after /clear",
  async ({ box, model }) => {
    await box.ok(["install", "claude", "--messages"]);
    box.write("inner/file", "");
    await using desk = new Desk(box, model);
    const client = await desk.start("claude", "cleat open x --agent claude");
    const ask = async (text, ...turns) => {
      model.script = [...turns, { text: `answer-${text}-end` }];
      const { reply } = await box.json(["tell", "x", `note-${text}`, "--wait", "--timeout", "60s"]);
      equal(reply, `answer-${text}-end`);
      equal(model.copies(`note-${text}`), 1);
    };
    await ask(1, client.ui.shell("cd inner"));
    await ask(2);
    await client.terminal.waitFor(/a message from the user/);
    const [{ id, unseen }] = await box.json(["ls"]);
    equal(unseen, false);
    await client.clear();
    await until("the new row", async () => (await box.json(["ls"])).some((row) => row.id !== id));
    await ask(3);
  },
);

import { deepEqual, equal, match } from "../support/assert.js";
import { test, until } from "../support/box.js";
import { fakeDesktop, startWatch } from "../support/watching.js";
import { Desk, INTERFACES, setCodexFeature } from "./interfaces.js";
import { MockModel } from "./mock_model.js";
import { clientTest, configure } from "./rig.js";

test("a dialog of either of two clients raises a notice, and go lands in its pane", async (box) => {
  using model = new MockModel();
  // Codex runs under its daemon here, and tells no pid.
  const agents = ["claude", "codex"];
  await box.initRepo();
  for (const agent of agents) configure(box, agent, model);
  await box.ok(["install", ...agents]);
  const notices = fakeDesktop(box);
  await startWatch(box, ["--notify"], { env: { PATH: `${box.root}/bin:${box.env.PATH}` } });
  await using desk = new Desk(box, model);
  for (const agent of agents) {
    INTERFACES[agent].prepare(box);
    const client = await desk.start(agent);
    await client.prompt("go-on", client.ui.shell(`touch by-${agent}`), { text: "it-is-done" });
    const [, body] = await until(
      "the notice",
      () => notices().find(([title]) => title === `${agent} in project needs you`),
    );
    match(body, new RegExp(`touch by-${agent}`));
    equal(await client.terminal.format("#{window_active}"), "0");
    const { via, episode } = await box.json(["go"]);
    deepEqual([via, episode.agent, await client.terminal.format("#{window_active}")], [
      "tmux",
      agent,
      "1",
    ]);
    const waiting = box.json(["wait", episode.id, "--until", "idle"]);
    await client.press("Enter");
    await waiting;
    await until(
      "the end",
      () => notices().some(([title]) => title === `${agent} in project has finished`),
    );
  }
  const [{ id }] = (await box.json(["ls"])).filter(({ agent }) => agent === "codex");
  equal((await box.error(["stop", id])).code, "cannot_stop");
});

for (const agent of Object.keys(INTERFACES)) {
  clientTest(
    agent,
    "the board shows its last reply, and stop ends it for good",
    async ({ box, model }) => {
      if (agent === "codex") setCodexFeature(box, "daemon_auto_start", false);
      await using desk = new Desk(box, model);
      const client = await desk.start(agent);
      await client.say("hello");
      const board = await client.terminal.window("cleat ls --watch");
      await board.waitFor(agent === "opencode" ? /> idle/ : /> idle[^]*answer-\d+-end/);
      await board.keys("Enter");
      await until("its pane", async () => await client.terminal.format("#{window_active}") === "1");
      const [{ id }] = await box.json(["ls"]);
      equal((await box.json(["stop", id])).episode.endReason, "stopped");
      equal(await client.terminal.format("#{alternate_on}"), "0");
      deepEqual([await box.json(["ls"]), await box.json(["resume"])], [[], []]);
    },
  );

  clientTest(
    agent,
    "reopened with no prompt, it is offered after a closed terminal, and not after its exit",
    async ({ box, model }) => {
      await using desk = new Desk(box, model);
      const open = () => desk.start(agent, `cleat open x --agent ${agent}`);
      const offered = async () => (await box.json(["resume"])).map(({ name }) => name);
      const first = await open();
      await first.say("hello");
      await first.exit();
      const second = await open();
      await second.type(second.ui.exit);
      // A resumed Gemini shows its prompt before it takes an Enter.
      await until("the exit", async () => {
        if (/exited-0/.test(await second.terminal.screen())) return true;
        await second.press("Enter");
      });
      deepEqual(await offered(), []);
      await open();
      deepEqual(await offered(), []);
      await desk.kill();
      deepEqual(await offered(), ["x"]);
    },
  );
}

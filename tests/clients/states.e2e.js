import { exists, readText } from "../../lib/system/files.ts";
import { sleep } from "../../lib/system/time.ts";
import { deepEqual, doesNotMatch, equal, match, notEqual, ok } from "../support/assert.js";
import { test, until } from "../support/box.js";
import { ensure } from "../support/workspace.js";
import { Desk, INTERFACES, setCodexFeature } from "./interfaces.js";
import { MockModel } from "./mock_model.js";
import { opencode2Test } from "./opencode2.js";
import { clientTest, configure } from "./rig.js";
import { SHORT_LIST } from "./short_list.js";

const AGENTS = Object.keys(INTERFACES);
const TOURED = [...AGENTS, ...Object.keys(SHORT_LIST)];
const LIMIT_MS = 3000;
const SECOND_LOOK_MS = 500;

const QUESTION = "Which database should I use?";
const REFUSAL = "mock-refusal";
const SLOW_TOOL = "touch started; while [ -e started ]; do sleep 0.1; done";

/** Each moment's words, and the state that is right for it. */
const MOMENTS = {
  runs: { title: "A turn runs", state: "working" },
  ends: { title: "The turn ends", state: "idle" },
  dialog: { title: "A permission dialog opens", state: "waiting", asks: /slow\.sh/ },
  approved: { title: "Approved, and a long tool runs", state: "working" },
  dismissed: { title: "The dialog is dismissed", state: "idle" },
  escape: { title: "Esc during a turn", state: "idle" },
  question: { title: "A question is on screen", state: "waiting", asks: /Which database/ },
  refused: { title: "The API refuses the turn", state: "idle", problem: /mock-refusal/ },
  subagent: { title: "A background subagent runs", state: "working", only: "claude" },
  cleared: { title: "`/clear` or `/new`, then a prompt", state: "idle", excused: "codex" },
  closed: { title: "The pane is closed", excused: "codex" },
};

const isTested = ({ only }, agent) => !only || only === agent;

/** `look` must pass within the limit, and again a little later: a state may not be right in passing. */
async function holds(look) {
  for (const deadline = Date.now() + LIMIT_MS;; await sleep(100)) {
    try {
      await look();
      break;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
  await sleep(SECOND_LOOK_MS);
  return look();
}

const live = async (box) => (await box.json(["ls"])).filter(({ state }) => state !== "lost");
const sessions = (episodes) => episodes.map((e) => e.providerSession).sort();

/** The one row of `ls`, which must show `moment`. */
async function rowAt(box, { state, asks, problem }) {
  const rows = await box.json(["ls"]);
  deepEqual(rows.map((row) => row.state), [state]);
  const [row] = rows;
  for (const [field, pattern] of Object.entries({ asks, problem })) {
    if (pattern) match(String(row[field]), pattern);
    else equal(row[field], null, `${field} is ${row[field]}`);
  }
  return row;
}

/** The row must also say what the conversation is, and where. `pids` are those of its pane. */
function checkFacts(row, pids) {
  match(String(row.summary ?? ""), /\S/, "There is no summary");
  ok(Date.parse(row.since) >= Date.parse(row.startedAt), `since is ${row.since}`);
  if (pids) ok(pids.includes(row.pid), `pid ${row.pid} is not among ${pids}`);
  // opencode keeps all its conversations in one database.
  if (row.agent !== "opencode") ok(exists(row.transcript ?? ""), `${row.transcript} is no file`);
}

/** Takes one client through the moments. Each method starts and ends at its prompt. */
class Tour {
  visited = [];

  constructor({ box, model, t }, client, { underDaemon = false } = {}) {
    Object.assign(this, { box, model, t, client, underDaemon });
    box.write("slow.sh", SLOW_TOOL);
  }

  /** One cell of the table, at the moment that has just come. */
  cell(moment, look = () => rowAt(this.box, moment)) {
    this.visited.push(moment);
    const ignore = this.underDaemon && moment.excused === this.client.agent;
    return this.t.step({ name: moment.title, ignore, fn: () => holds(look) });
  }

  async turn() {
    const { box, client } = this;
    const { promise: after, resolve } = Promise.withResolvers();
    await client.prompt("first-question", { after, text: "answer-0-end" });
    await this.cell(MOMENTS.runs);
    const released = Date.now();
    resolve();
    await client.answered("answer-0-end");
    const pids = this.underDaemon ? undefined : await client.pids();
    await this.cell(MOMENTS.ends, async () => {
      const row = await rowAt(box, MOMENTS.ends);
      checkFacts(row, pids);
      ok(Date.parse(row.since) >= released, `Idle since ${row.since}, before the answer`);
    });
  }

  async #openDialog(prompt) {
    const { client } = this;
    await client.prompt(prompt, client.ui.shell("sh slow.sh"), { text: `${prompt}-done` });
    await client.terminal.waitFor(client.ui.dialog);
  }

  async permission() {
    const { box, client } = this;
    await this.#openDialog("approve");
    await this.cell(MOMENTS.dialog);
    await client.press("Enter");
    await until("the tool", () => exists(`${box.project}/started`));
    await this.cell(MOMENTS.approved);
    box.remove(`${box.project}/started`);
    await client.answered("approve-done");

    await this.#openDialog("dismiss");
    await client.press("Escape");
    await client.atPrompt();
    await this.cell(MOMENTS.dismissed);
  }

  async escape() {
    await this.client.prompt("never-answered", { hang: true });
    await this.client.interrupt();
    await this.cell(MOMENTS.escape);
  }

  async question() {
    const { box, client, t } = this;
    await client.prompt("ask-me", client.ui.question(QUESTION), { text: "question-done" });
    await client.terminal.waitFor(/SQLite/);
    await this.cell(MOMENTS.question);
    await client.press("Enter");
    await client.answered("question-done");
    await t.step("and its answer drops `asks`", () => holds(() => rowAt(box, MOMENTS.ends)));
  }

  async refusal() {
    const { box, client, t } = this;
    // Some clients try again.
    await client.prompt("refuse-me", ...Array(20).fill({ status: 400, text: REFUSAL }));
    await client.answered(REFUSAL);
    await this.cell(MOMENTS.refused);
    await client.say("try-again");
    await t.step("and a prompt drops `problem`", () => holds(() => rowAt(box, MOMENTS.ends)));
  }

  async subagent() {
    const { box, client, model, t } = this;
    const { promise: after, resolve } = Promise.withResolvers();
    const script = [{ after }];
    model.branches.push({
      claims: (body) => body.includes("child-task") && !body.includes("parent-task"),
      script,
    });
    const input = { description: "Look", prompt: "child-task", run_in_background: true };
    await client.prompt("parent-task", { tool: "Agent", input }, { text: "parent-done" }, {
      text: "child-reported",
    });
    await until("the subagent's request", () => !script.length);
    await client.terminal.waitFor(/parent-done/);
    await this.cell(MOMENTS.subagent);
    resolve();
    await client.answered("child-reported");
    await t.step("and its end makes it idle", () => holds(() => rowAt(box, MOMENTS.ends)));
  }

  async clearAndClose() {
    const { box, client } = this;
    const old = sessions(await box.json(["ls"]));
    await client.clear();
    await client.say("after-clear");
    const pids = await client.pids();
    await this.cell(MOMENTS.cleared, async () => {
      const row = await rowAt(box, MOMENTS.cleared);
      ok(!old.includes(row.providerSession), "It is the old conversation");
      checkFacts(row, pids);
    });
    const fresh = sessions(await box.json(["ls"])).filter((id) => !old.includes(id));
    await client.close();
    await this.cell(MOMENTS.closed, async () => {
      deepEqual(await live(box), []);
      equal(fresh.length, 1);
      deepEqual(sessions(await box.json(["resume"])), fresh);
    });
  }
}

for (const agent of TOURED) {
  clientTest(agent, "the list is true at each moment", async (rig) => {
    (INTERFACES[agent] ?? SHORT_LIST[agent].ui).prepare?.(rig.box);
    await using desk = new Desk(rig.box, rig.model);
    const tour = new Tour(rig, await desk.start(agent), { underDaemon: agent === "codex" });
    await tour.turn();
    await tour.permission();
    await tour.escape();
    await tour.question();
    await tour.refusal();
    if (isTested(MOMENTS.subagent, agent)) await tour.subagent();
    await tour.clearAndClose();
    deepEqual(tour.visited, Object.values(MOMENTS).filter((moment) => isTested(moment, agent)));
  });
}

opencode2Test("the list is true at each moment", async (rig) => {
  rig.askForShell();
  const tour = new Tour(rig, await rig.start());
  await tour.turn();
  await tour.permission();
  await tour.escape();
  await tour.question();
  await tour.refusal();
  await tour.clearAndClose();
  deepEqual(tour.visited, Object.values(MOMENTS).filter((moment) => isTested(moment, "opencode")));
});

for (
  const [how, line, autoStart] of [
    ["under `open`", "cleat open x --agent codex", true],
    ["with daemon_auto_start off", "codex", false],
  ]
) {
  clientTest("codex", `the moments that its daemon hides hold ${how}`, async (rig) => {
    if (!autoStart) setCodexFeature(rig.box, "daemon_auto_start", false);
    await using desk = new Desk(rig.box, rig.model);
    const tour = new Tour(rig, await desk.start("codex", line));
    await tour.turn();
    await tour.clearAndClose();
  });
}

for (const agent of AGENTS) {
  clientTest(agent, "under `open`, the name and the pid follow a clear", async ({ box, model }) => {
    await using desk = new Desk(box, model);
    const stderr = `${box.root}/stderr`;
    const client = await desk.start(agent, `cleat open x --agent ${agent} 2>${stderr}`);
    const named = () =>
      holds(async () => {
        const row = await rowAt(box, MOMENTS.ends);
        equal(row.name, "x");
        equal((await box.json(["name", "get", "x"])).token, row.providerSession);
        checkFacts(row, await client.pids());
        return row;
      });
    await client.say("before-clear");
    const first = await named();
    await client.clear();
    await client.say("after-clear");
    const second = await named();
    notEqual(second.providerSession, first.providerSession);
    equal(second.pid, first.pid);

    equal(await client.exit(), 0);
    // The clients write there too.
    doesNotMatch(readText(stderr), /cleat:/);
    deepEqual([await box.json(["ls"]), await box.json(["resume"])], [[], []]);
    equal((await box.json(["name", "get", "x"])).token, second.providerSession);
  });

  clientTest(agent, "a plain start that is left by its command is not offered", async (rig) => {
    const { box, model } = rig;
    if (agent === "codex") setCodexFeature(box, "daemon_auto_start", false);
    await using desk = new Desk(box, model);
    const client = await desk.start(agent);
    await client.say("hello");
    equal(await client.exit(), 0);
    await holds(async () =>
      deepEqual([await box.json(["ls"]), await box.json(["resume"])], [[], []])
    );
  });
}

test("six agents are offered after tmux is killed, and again after a second time", async (box) => {
  using model = new MockModel();
  await box.initRepo();
  for (const agent of AGENTS) configure(box, agent, model);
  await box.ok(["install", ...AGENTS]);
  await using desk = new Desk(box, model);
  for (const agent of ["gemini", "copilot", "opencode"]) {
    await (await desk.start(agent)).say(`plain-${agent}`);
  }
  for (const agent of ["claude", "codex", "copilot"]) {
    const client = await desk.start(agent, `cleat open my-${agent} --agent ${agent}`);
    await client.say(`opened-${agent}`);
  }
  const identities = (episodes) => episodes.map((e) => [e.agent, e.name, e.providerSession]).sort();
  const six = identities(await live(box));
  equal(six.length, 6);
  const expect = (running, offered) =>
    holds(async () => {
      deepEqual(identities(await live(box)), running);
      deepEqual(identities(await box.json(["resume"])), offered);
    });

  await desk.kill();
  await expect([], six);

  const offers = await box.json(["resume", "--all", "--print"]);
  const lines = (await box.ok(["resume", "--all", "--print"])).split("\n");
  deepEqual(lines, offers.map(({ command }) => command));
  const clients = await Array.fromAsync(offers, ({ agent, command }) => desk.start(agent, command));
  await expect(six, []);
  // Codex, Copilot and opencode call no hook until a prompt, so some must go without.
  for (const [i, { agent, name }] of offers.entries()) {
    if (agent !== "gemini" && name !== "my-copilot") continue;
    await clients[i].say("once-more");
    ok(model.copies(`${name ? "opened" : "plain"}-${agent}`), `${agent} began anew`);
  }
  await expect(six, []);

  await desk.kill();
  await expect([], six);
  equal(box.log, "");
});

clientTest("claude", "one that is not wired still occupies its workspace", async (rig) => {
  const { box, model } = rig;
  await box.ok(["uninstall", "claude"]);
  const { path } = await ensure(box, "busy");
  await using desk = new Desk(box, model);
  const client = await desk.start("claude", `cd ${path} && claude`);
  await client.say("hello");
  deepEqual(await box.json(["ls"]), []);
  equal((await box.error(["workspace", "remove", "busy"])).code, "occupied");
  equal(await client.exit(), 0);
  await client.close();
  equal((await box.json(["workspace", "remove", "busy"])).removed, true);
});

clientTest("claude", "a read has no hook, yet its dialog ends and a skill is seen", async (rig) => {
  const { box, model } = rig;
  const [note, skill] = [`${box.root}/outside/a.txt`, `${box.root}/outside/pdf/SKILL.md`];
  const read = (path) => ({ tool: "Read", input: { file_path: box.write(path, "text") } });
  const { promise: after, resolve } = Promise.withResolvers();
  box.write(".claude/settings.json", '{"permissions": {"ask": ["Read"]}}');
  await using desk = new Desk(box, model);
  const client = await desk.start("claude");
  await client.prompt("read", read(note), { after, ...read(skill) }, { text: "read-done" });
  await holds(() => rowAt(box, { state: "waiting", asks: /a\.txt/ }));
  await client.terminal.waitFor(client.ui.dialog);
  await client.press("Enter");
  const { providerSession, lastSeenAt } = await holds(() => rowAt(box, MOMENTS.approved));
  const activity = JSON.parse(readText(`${box.state}/activity/claude+${providerSession}.json`));
  deepEqual([activity.state, activity.lastSeenAt], ["waiting", lastSeenAt]);

  resolve();
  await until("its dialog", async () => /SKILL/.test((await box.json(["ls"]))[0].asks));
  await client.terminal.waitFor(client.ui.dialog);
  await client.press("Enter");
  await client.answered("read-done");
  await holds(() => rowAt(box, MOMENTS.ends));
  const which = ["--agent=claude", `--provider-session=${providerSession}`];
  deepEqual((await box.json(["ledger", "show", ...which])).loaded.map(({ id }) => id), ["pdf"]);
});

clientTest("claude", "a second process that resumes and leaves hides nothing", async (rig) => {
  const { box, model, say } = rig;
  await using desk = new Desk(box, model);
  const client = await desk.start("claude");
  await client.say("first-question");
  const { providerSession, pid } = await holds(() => rowAt(box, MOMENTS.ends));
  await say("from-outside", providerSession);
  ok(model.copies("first-question"));
  await holds(async () => {
    const row = await rowAt(box, MOMENTS.ends);
    deepEqual([row.providerSession, row.pid], [providerSession, pid]);
    deepEqual(await box.json(["resume"]), []);
  });
});

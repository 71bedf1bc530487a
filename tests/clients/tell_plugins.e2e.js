// `cleat tell` on the clients that run cleat as a plugin. One start of each serves all moments.
import { listDir } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { until } from "../support/box.js";
import { Desk, INTERFACES } from "./interfaces.js";
import { opencode2Test } from "./opencode2.js";
import { clientTest } from "./rig.js";
import { SHORT_LIST } from "./short_list.js";
import { checkStored, TAIL } from "./telling.js";

const NAME = "a message arrives once at each moment, and the receipt is true";
const COMMANDS = {
  opencode: ".config/opencode/cleat-hooks.json",
  pi: ".pi/agent/cleat-hooks.json",
};

async function tour({ box, model }, client, { wakes = true } = {}) {
  const { terminal, ui } = client;
  await client.say("hello");
  const row = async () => (await box.json(["ls"]))[0];
  const reaches = (state) => until(state, async () => (await row())?.state === state);
  await reaches("idle");
  const { providerSession: job } = await row();
  const tell = (text, ...flags) => box.json(["tell", job, text + TAIL, ...flags]);
  const seen = (text) => terminal.waitFor(new RegExp(text));
  async function finished(answer) {
    await client.answered(answer);
    await reaches("idle");
  }

  async function tellIdle(text, ...flags) {
    model.script = [{ text: `re-${text.toLowerCase()}` }];
    const { status, reason, reply } = await tell(text, ...flags);
    equal(status, wakes ? "delivered" : "held", reason);
    if (!wakes) return match(reason, /experimental/);
    if (flags.length) equal(reply, `re-${text.toLowerCase()}`);
    await finished(`re-${text.toLowerCase()}`);
    await seen(text);
  }

  await terminal.keys("-l", "half-a-draft");
  await seen("half-a-draft");
  await tellIdle("MAIL-IDLE");
  await seen("half-a-draft");
  equal(model.copies("half-a-draft"), 0);

  await client.prompt("ask me", ui.shell("touch approved"), { text: "after-the-dialog" });
  equal(model.copies("MAIL-IDLE"), 1);
  await terminal.waitFor(ui.dialog);
  await reaches("waiting");
  equal((await tell("MAIL-DIALOG")).status, "queued");
  match(await terminal.screen(), ui.dialog);
  equal((await row()).state, "waiting");
  const next = model.requests.length;
  await client.press("Enter");
  await finished("after-the-dialog");
  equal(model.copies("MAIL-DIALOG", next), 1, "right after the tool");
  if (wakes) await seen("cleat: a message");

  const slow = Promise.withResolvers();
  await client.prompt("think", { text: "thought", after: slow.promise }, { text: "went-on" });
  for (const text of ["MAIL-FIRST", "MAIL-SECOND"]) equal((await tell(text)).status, "queued");
  slow.resolve();
  await finished("went-on");
  await seen("MAIL-SECOND");

  await client.prompt("hang first", { hang: true }, { text: "picked-up" });
  equal((await tell("MAIL-LEFT")).status, "queued");
  await client.interrupt();
  // An Esc before Copilot's first reply takes back the prompt, and any message that came with it.
  await (wakes ? finished("picked-up") : client.say("carry on"));

  await client.prompt("hang", { hang: true });
  await client.interrupt();
  await reaches("idle");
  await tellIdle("MAIL-ESC", ...wakes ? ["--wait"] : []);

  if (COMMANDS[client.agent]) {
    const hook = `rm go-on 2>/dev/null && echo '{"goOn":"HOOK-SAYS"}'`;
    box.write(`${box.home}/${COMMANDS[client.agent]}`, JSON.stringify({ stop: [hook] }));
    box.write("go-on", "");
    await client.prompt("finish", { text: "first-try" }, { text: "second-try" });
    await finished("second-try");
    equal(model.copies("HOOK-SAYS"), 1);
  }

  await client.say("goodbye");
  const all = ["MAIL-IDLE", "MAIL-DIALOG", "MAIL-FIRST", "MAIL-SECOND", "MAIL-LEFT", "MAIL-ESC"];
  deepEqual(model.requests.at(-1).match(/MAIL-[A-Z]+/g), all);
  await checkStored(box, job, all);
}

for (
  const [agent, line, options] of [
    ["opencode", "opencode"],
    ["pi", "pi"],
    ["copilot", "copilot --experimental"],
    ["copilot", "copilot", { wakes: false }],
  ]
) {
  clientTest(agent, `${NAME} (${line})`, async (rig) => {
    const { box, model } = rig;
    await box.ok(["install", agent, "--messages"]);
    (INTERFACES[agent] ?? SHORT_LIST[agent].ui).prepare?.(box);
    await using desk = new Desk(box, model);
    await tour(rig, await desk.start(agent, line), options);
  });
}

opencode2Test(NAME, async (rig) => {
  await rig.box.ok(["install", "opencode", "--messages"]);
  rig.askForShell();
  await tour(rig, await rig.start("opencode"));
});

async function tellHeadless({ box, model, open }, agent, goesOn) {
  await box.ok(["install", agent, "--messages"]);
  const slow = Promise.withResolvers();
  model.script = [{ text: "thought", after: slow.promise }];
  const run = open("job", "think");
  await until("the request", () => model.requests.length);
  const telling = box.run(["tell", "job", "MAIL-LATE", "--wait", "--json"]);
  await until("the message", () => listDir(`${box.state}/mail`, ".json").length);
  slow.resolve();
  const [{ code, stdout, stderr }] = await Promise.all([telling, run]);
  deepEqual([code === 0, model.copies("MAIL-LATE")], [goesOn, Number(goesOn)], stdout + stderr);
  // A message that was left unread is in the log, unless its sender took it back first.
  match(stdout + stderr + box.log, goesOn ? /"Done\."/ : /taken back|messages unread/);
  if (!goesOn) box.write(`${box.state}/cleat.log`, "");
}

clientTest("opencode", "a message does not end plan mode", async ({ box, model }) => {
  await box.ok(["install", "opencode", "--messages"]);
  await using desk = new Desk(box, model);
  const client = await desk.start("opencode", "opencode --agent plan");
  await client.say("hello");
  const [{ providerSession }] = await box.json(["ls"]);
  await box.ok(["tell", providerSession, "MAIL-PLAN", "--wait"]);
  match(model.requests.at(-1), /MAIL-PLAN.*Plan mode ACTIVE/i);
});

const HEADLESS = "a headless run answers a late message, or its sender hears that it has not";
clientTest("copilot", HEADLESS, (rig) => {
  rig.box.write(`${rig.box.home}/.copilot/settings.json`, '{"experimental":true}');
  return tellHeadless(rig, "copilot", true);
});
clientTest("pi", HEADLESS, (rig) => tellHeadless(rig, "pi", true));
clientTest("opencode", HEADLESS, (rig) => tellHeadless(rig, "opencode", false));
opencode2Test(HEADLESS, (rig) => tellHeadless(rig, "opencode", false));

import { readProcessTable } from "../../lib/system/processes.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, doesNotMatch, equal, ok } from "../support/assert.js";
import { until } from "../support/box.js";
import { READERS } from "../support/transcripts.js";
import { CLIENTS } from "./clients.js";
import { Desk, INTERFACES } from "./interfaces.js";
import { clientTest, configure } from "./rig.js";
import { CALLS } from "./tool_calls.js";

for (const agent of READERS) {
  clientTest(agent, "a fresh conversation is found and read", async ({ box, model, open }) => {
    model.script.push({ text: "Die Größe passt." });
    equal((await open("job", "zeppelin")).code, 0);
    const found = await box.json(["find", "ZEPPELIN", "größe"]);
    deepEqual(found.map((f) => [f.agent, f.name, f.cwd]), [[agent, "job", box.project]]);
    if (agent !== "opencode") equal(found[0].headless, true);
    const { turns } = await box.json(["show", found[0].providerSession, "--transcript"]);
    deepEqual(turns.map(({ text }) => text), ["zeppelin", "Die Größe passt."]);
  });
}

clientTest("copilot", "what a hook says at a stop is no prompt", async ({ box, open }) => {
  const reply = JSON.stringify({ decision: "block", reason: "marmalade" });
  const line = `[ -e ~/once ] || { touch ~/once; echo '${reply}'; }`;
  CLIENTS.copilot.addHook(box, "agentStop", line);
  await open("job", "zeppelin");
  const { turns } = await box.json(["show", "job", "--transcript"]);
  deepEqual(turns.map(({ text }) => text), ["zeppelin", "Done.", "Done."]);
});

/** Its sandbox lets it read everywhere, but needs namespaces that not every machine allows. */
const CODEX = CALLS.codex.mayWrite;

async function wireAll(box, model) {
  for (const agent of READERS) configure(box, agent, model);
  await box.ok(["install", ...READERS]);
  // Without its blanket rule for reads, as people have it.
  const settings = `${box.home}/.claude/settings.json`;
  box.write(settings, Deno.readTextFileSync(settings).replace(/"Read",/, ""));
}

/** Has the model answer its next request by reading the copy. Returns that request's index. */
function readCopyFirst(model, agent) {
  const first = model.requests.length;
  model.branches = [{
    claims: (body) => body.includes('"tools"') && model.requests.length === first + 1,
    script: {
      shift: () =>
        CALLS[agent].read(model.requests[first].match(/(?<=conversation is in )\S+?\.md/)[0]),
    },
  }];
  return first;
}

clientTest("claude", "a job goes round all five agents and back", async ({ box, model, open }) => {
  await wireAll(box, model);
  model.script.push(CALLS.claude.shell("echo ONLY-IN-THE-COPY"), { text: "reply-of-claude" });
  await open("job", "the-original-task", "-w");
  let last = "claude";
  for (const agent of [...READERS.slice(1), "claude"]) {
    const first = readCopyFirst(model, agent);
    model.script.push({ text: `reply-of-${agent}` });
    const flags = agent === "codex" ? [...CLIENTS.codex.flags, ...CODEX] : [];
    const command = [
      "open",
      "job",
      "--agent",
      agent,
      "--hand-over",
      "--prompt=go on",
      "--",
      ...flags,
    ];
    const { code, stderr } = await exec([box.program, ...command], box.options());
    equal(code, 0, stderr);
    for (const text of ["the-original-task", `reply-of-${last}`]) {
      ok(model.copies(text, first), `${agent}: ${text}`);
    }
    deepEqual([
      agent,
      model.copies("End of the record"),
      model.copies("ONLY-IN-THE-COPY", first),
      model.copies("ONLY-IN-THE-COPY") > 0,
    ], [agent, 1, 0, agent !== "gemini"]);
    const { agent: holder, cwd } = await box.json(["show", "job"]);
    deepEqual([holder, cwd], [agent, `${box.project}.cleat/cleat/job`]);
    last = agent;
  }
  equal((await box.json(["find", "the-original-task"])).length, 1);
});

clientTest(
  "claude",
  "a goal, its plan and the words of an approval go to Codex and back",
  async ({ box, model }) => {
    const [goal, plan, words] = [
      "/goal move-the-invoices",
      "split-the-mailer",
      "spare-the-archive",
    ];
    configure(box, "codex", model);
    await box.ok(["install", "codex"]);
    INTERFACES.claude.prepare(box);
    await using desk = new Desk(box, model);
    const client = await desk.start("claude", "cleat open job --agent claude");
    const { terminal, ui } = client;
    const writePlan = {
      tool: "Write",
      // The client names the file in the request that this turn answers.
      get input() {
        const [path] = model.requests.at(-1).match(/\/[^\s"\\]*\/plans\/[\w-]+\.md/);
        return { file_path: path, content: plan };
      },
    };
    await client.prompt(
      goal,
      { tool: "EnterPlanMode", input: {} },
      writePlan,
      { tool: "ExitPlanMode", input: {} },
      ui.shell("touch moved"),
      { text: "reply-of-claude" },
    );
    /** A dialog drops the keys that come as it opens. A slow screen must not earn a second key. */
    const pressUntil = (key, screen) => {
      let pressedAt = -Infinity;
      return until(`${screen}`, async () => {
        if (screen.test(await terminal.screen())) return true;
        if (performance.now() - pressedAt < 8000) return;
        await client.press(key);
        pressedAt = performance.now();
      });
    };
    await terminal.waitFor(/Yes, manually approve edits/);
    await pressUntil("Down", /❯ \d\. Yes, manually approve edits/);
    await client.press("Enter");
    await terminal.waitFor(ui.dialog);
    await pressUntil("Tab", /Yes, and tell Claude/);
    await terminal.keys("-l", words);
    await terminal.waitFor(new RegExp(words));
    await client.press("Enter");
    await terminal.waitFor(/reply-of-claude/);
    await until("the reply in the transcript", async () => {
      return (await box.run(["show", "job", "--transcript"])).stdout.includes("reply-of-claude");
    });
    await client.close();
    const { turns } = await box.json(["show", "job", "--transcript"]);
    // The client takes up an unmet goal again after a minute.
    const texts = turns.map(({ text }) => text).filter((text) => text !== "Done.");
    deepEqual(texts, [goal, plan, words, "reply-of-claude"]);
    equal((await box.json(["find", words]))[0].headless, false);

    for (const agent of ["codex", "claude"]) {
      model.requests = [];
      const over = ["open", "job", "--agent", agent, "--hand-over", "--prompt=go on"];
      const flags = CLIENTS[agent].flags ?? [];
      const { code, stderr } = await exec([box.program, ...over, "--", ...flags], box.options());
      equal(code, 0, stderr);
      for (const text of [goal, plan, words]) ok(model.copies(`> ${text}`, 0), `${agent}: ${text}`);
      equal((await box.json(["show", "job"])).agent, agent);
    }
  },
);

for (const agent of READERS) {
  const from = agent === "claude" ? "codex" : "claude";
  clientTest(
    from,
    `${agent} takes a job over in its own interface`,
    async ({ box, model, open }) => {
      await wireAll(box, model);
      model.script.push({ text: "the-last-reply" });
      await open("job", "the-original-task");
      readCopyFirst(model, agent);
      await using desk = new Desk(box, model);
      const client = await desk.start(
        agent,
        `cleat open job --agent ${agent} --hand-over -- ${
          agent === "codex" ? CODEX.join(" ") : ""
        }`,
        /Done\./,
      );
      await until("the name", async () => (await box.json(["name", "get", "job"])).agent === agent);
      await until("the brief", () => model.copies("End of the record"));
      ok(model.copies("the-original-task") && model.copies("the-last-reply"));
      equal(model.copies("End of the record"), 1);
      equal(model.copies("## Assistant") > 0, agent !== "gemini");
      doesNotMatch(await client.terminal.screen(), /Do you trust/);
      const table = readProcessTable(true);
      for (const pid of await client.pids()) {
        doesNotMatch(table.get(pid)?.command ?? "", /the-original-task|the-last-reply/);
      }
    },
  );
}

const TO_GEMINI = ["open", "job", "--agent=gemini", "--hand-over"];

/** A job of Claude Code's, in a workspace that Gemini does not trust. */
function untrustedTest(name, body) {
  clientTest("claude", name, async ({ box, model, open }) => {
    await wireAll(box, model);
    box.write(`${box.home}/.gemini/trustedFolders.json`, "{}");
    await open("job", "the-original-task", "-w");
    model.requests = [];
    await body(box, model);
    const briefs = model.requests.map((_, i) => model.copies("End of the record", i));
    deepEqual(briefs.filter(Boolean), [1]);
    equal((await box.json(["name", "get", "job"])).agent, "gemini");
  });
}

untrustedTest("gemini gets the brief once, after the workspace is trusted", async (box, model) => {
  await using desk = new Desk(box, model);
  const client = await desk.start("gemini", `cleat ${TO_GEMINI.join(" ")}`, /Do you trust/);
  // It sends its first prompt behind the dialog, and again when it has restarted.
  await until("the early prompt", () => model.requests.length);
  deepEqual([model.copies("the-original-task"), model.copies("use no tool")], [0, 1]);
  model.script.push({ text: "taken-over" });
  await client.press("Enter");
  await client.answered("taken-over");
  const trusted = JSON.parse(Deno.readTextFileSync(`${box.home}/.gemini/trustedFolders.json`));
  deepEqual(Object.keys(trusted), [`${box.project}.cleat/cleat/job`]);
});

untrustedTest(
  "headless gemini refuses an untrusted workspace, but for --skip-trust",
  async (box, model) => {
    const args = [...TO_GEMINI, "--prompt=go on"];
    deepEqual([(await box.run(args)).code, model.requests.length], [55, 0]);
    await box.ok([...args, "--", "--skip-trust"]);
  },
);

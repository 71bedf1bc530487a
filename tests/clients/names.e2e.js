import { sleep } from "../../lib/system/time.ts";
import { deepEqual, equal, match, notEqual } from "../support/assert.js";
import { until } from "../support/box.js";
import { Terminal } from "../support/terminal.js";
import { CLIENTS } from "./clients.js";
import { Desk } from "./interfaces.js";
import { clientTest, configure } from "./rig.js";

const CAN_FORK = ["claude", "codex", "opencode"];

for (const agent of Object.keys(CLIENTS)) {
  clientTest(agent, "two opens are one conversation", async ({ box, model, open }) => {
    for (const prompt of ["first-question", "--second-question"]) {
      const { code, stderr } = await open("x", prompt);
      deepEqual([code, stderr.match(/^cleat: .*/m)], [0, null], stderr);
    }
    deepEqual([model.copies("first-question"), model.copies("second-question")], [1, 1]);
    const { token } = await box.json(["name", "get", "x"]);
    deepEqual((await box.episodes()).map((e) => [e.name, e.providerSession]), [["x", token], [
      "x",
      token,
    ]]);

    const fork = await open("y", "third-question", "--fork-from", "x");
    if (!CAN_FORK.includes(agent)) return match(fork.stderr, /no way to fork/);
    deepEqual([model.copies("first-question"), model.copies("third-question")], [1, 1]);
    notEqual((await box.json(["name", "get", "y"])).token, token);
  });

  clientTest(
    agent,
    "a name is resumed where its project has moved to",
    async ({ box, model, open }) => {
      await open("x", "first-question");
      const old = box.project;
      Deno.renameSync(old, box.project = `${box.home}/moved`);
      if (["gemini", "opencode"].includes(agent)) {
        match((await open("x", "no")).stderr, /knows the conversation only in .*--hand-over/);
        configure(box, "claude", model);
        await box.ok(["install", "claude"]);
        await box.ok(["open", "x", "--agent=claude", "--hand-over", "--prompt=go-on"]);
        return notEqual(model.copies("first-question") * model.copies("go-on"), 0);
      }
      for (const prompt of ["second-question", "third-question"]) {
        const { code, stderr } = await open("x", prompt);
        equal(code, 0, stderr);
        deepEqual([model.copies("first-question"), model.copies(prompt)], [1, 1]);
      }
      deepEqual((await box.episodes()).map(({ cwd }) => cwd), [old, box.project, box.project]);
    },
  );

  clientTest(
    agent,
    "a token that the client does not know is reported",
    async ({ box, model, open }) => {
      const token = agent === "opencode" ? "ses_unknown" : crypto.randomUUID();
      await box.ok(["name", "bind", "x", "--agent", agent, "--provider-session", token]);
      match((await open("x", "hello")).stderr, /may no longer know it/);
      deepEqual([model.requests, (await box.json(["name", "get", "x"])).token], [[], token]);
    },
  );
}

clientTest(
  "codex",
  "after a move its own interface and a fork work in the new place",
  async ({ box, model, open }) => {
    await open("x", "first-question");
    Deno.renameSync(box.project, box.project = `${box.home}/moved`);
    await open("y", "forked", "--fork-from", "x");
    equal((await box.json(["show", "y"])).cwd, box.project);
    box.write(
      `${box.home}/.codex/config.toml`,
      Deno.readTextFileSync(`${box.home}/.codex/config.toml`).replaceAll(
        `${box.home}/project`,
        box.project,
      ),
    );
    await using desk = new Desk(box, model);
    await (await desk.start("codex", "cleat open x --")).say("hello");
    equal((await box.json(["ls"]))[0].cwd, box.project);
  },
);

clientTest("codex", "hooks that nobody approved are reported", async ({ box }) => {
  match(
    (await box.run(["open", "x", "--agent", "codex", "--prompt", "hello"])).stderr,
    /not approved/,
  );
});

clientTest(
  "claude",
  "a name follows /clear, and comes back after SIGHUP and SIGKILL",
  async ({ box, model }) => {
    await using terminal = await Terminal.start(box);
    const live = async () => (await box.json(["ls"])).find((e) => e.state === "idle");
    const start = async (line, pick) => {
      await terminal.enter(`clear; ${line}; echo over-$?`);
      if (pick) await terminal.waitFor(/Resume which/).then(() => terminal.keys("1", "Enter"));
      await until("the start", live);
      await terminal.waitFor(/for shortcuts/);
    };
    const type = async (text) => {
      await terminal.keys("-l", text);
      await terminal.waitFor(new RegExp(text));
      // Enter right after the text would count as part of a paste.
      await sleep(300);
      await terminal.keys("Enter");
    };
    const ask = async (text) => {
      await type(text);
      await until(
        "the answer",
        async () => model.requests.length && model.copies(text) && await live(),
      );
    };

    await start("cleat open x --agent claude");
    await ask("before-clear");
    const first = await live();
    await type("/clear");
    await until("the new episode", async () => (await live())?.continues === first.id);
    await ask("after-clear");
    await type("/exit");
    await terminal.waitFor(/over-0/);

    await start("cleat open x");
    await ask("reopened");
    deepEqual(["before-clear", "after-clear"].map((text) => model.copies(text)), [0, 1]);

    for (const [signal, ending] of [["SIGHUP", "interrupted"], ["SIGKILL", "lost"]]) {
      Deno.kill(Number((await box.ok(["show", "x"])).match(/^pid +(\d+)/m)[1]), signal);
      await terminal.waitFor(/over-\d+/);
      // A killed client leaves the terminal raw.
      await terminal.keys("C-j", "stty sane; reset", "C-j");
      await until("the reset", async () => !/over-/.test(await terminal.screen()));
      deepEqual((await box.json(["resume"])).map((e) => [e.name, e.endReason ?? e.state]), [[
        "x",
        ending,
      ]]);
      await start("cleat resume", true);
      await ask(`back-from-${signal}`);
      equal(model.copies("reopened"), 1);
      deepEqual(await box.json(["resume"]), []);
    }
    await type("/exit");
    await terminal.waitFor(/over-0/);
  },
);

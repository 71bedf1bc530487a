import { deepEqual, equal } from "../support/assert.js";
import { blocksUnder } from "../support/docs.js";
import { runSource } from "../support/source.js";
import { CLIENTS } from "./clients.js";
import { Desk } from "./interfaces.js";
import { clientTest } from "./rig.js";
import { SHORT_LIST } from "./short_list.js";

for (const agent of Object.keys({ ...CLIENTS, ...SHORT_LIST })) {
  clientTest(
    agent,
    "a headless run and last give the whole answer",
    async ({ box, model, open }) => {
      const text = "First line\n\nLast line";
      model.script.push({ text });
      const { stdout, stderr } = await open("job", "hello", "--json");
      const { reply, exitCode } = JSON.parse(stdout);
      deepEqual([reply, exitCode], [text, 0], stderr);
      equal((await box.json(["last", "job"])).text, text);
    },
  );
}

clientTest(
  "codex",
  "the library's example lands a job, with no terminal",
  async ({ box, model }) => {
    await box.commit(box.project, "package.json", '{"scripts":{"test":"grep fixed auth.js"}}');
    const settings = {
      "user.name": "a",
      "user.email": "a@b",
      "cleat.setup": "echo fixed >auth.js",
    };
    for (const setting of Object.entries(settings)) await box.git(["config", ...setting]);
    Object.assign(box.env, { npm_config_offline: "true", npm_config_update_notifier: "false" });
    // Codex runs no hook until its user has approved that.
    await using desk = new Desk(box, model);
    await desk.start("codex");
    await desk.kill();
    const path = box.write(`${box.root}/example.ts`, blocksUnder("docs/scripting.md", "Jobs")[0]);
    const { stdout, stderr } = await runSource(box, ["-A", path]);
    equal(stdout, "Done.\n", stderr);
    equal(await box.git(["log", "-1", "--format=%s"]), "Fix the token refresh");
  },
);

import { exists, readText } from "../../lib/system/files.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, fail, match } from "../support/assert.js";
import { until } from "../support/box.js";
import { blocksUnder } from "../support/docs.js";
import { Desk, INTERFACES } from "./interfaces.js";
import { clientTest } from "./rig.js";

clientTest(
  "claude",
  "the manual's four lines take a job from its start to its merge",
  async ({ box, model }) => {
    const [configure, start, diff, merge] = blocksUnder("docs/workspaces.md", "# Workspaces")[0]
      .split("\n");
    const scripts = { prepare: "touch installed", test: "test -e installed && grep fixed auth.js" };
    await box.commit(box.project, "package.json", JSON.stringify({ name: "app", scripts }));
    await box.commit(
      box.project,
      "package-lock.json",
      JSON.stringify({ lockfileVersion: 3, packages: { "": {} } }),
    );
    await box.commit(box.project, ".gitignore", "installed\nnode_modules\n");
    Object.assign(box.env, { npm_config_offline: "true", npm_config_update_notifier: "false" });
    const run = async (line) => {
      const { code, stdout, stderr } = await exec(["sh", "-c", line], box.options());
      equal(code, 0, stderr);
      return stdout;
    };
    await run(configure);
    const ui = INTERFACES.claude;
    ui.prepare(box);
    await run("git config user.name a && git config user.email a@b");
    model.script.push(ui.shell("echo fixed > auth.js"));
    await using desk = new Desk(box, model);
    const client = await desk.start("claude", start, ui.dialog);
    await client.press("Enter");
    await box.ok(["wait", "fix-auth", "--until=idle"]);
    equal(model.copies("Fix the token refresh"), 1);
    match(await run(diff), /^\+fixed$/m);
    match(await run(merge), /Stopped claude\. Removed the workspace/);
    deepEqual(
      [
        readText(`${box.project}/auth.js`),
        await box.git(["branch"]),
        exists(`${box.project}.cleat/cleat/fix-auth`),
        await box.json(["name", "list"]),
      ],
      ["fixed\n", "* main", false, []],
    );
  },
);

for (const agent of Object.keys(INTERFACES)) {
  clientTest(
    agent,
    "--say reaches the model from its interface, new and resumed",
    async ({ box, model }) => {
      await using desk = new Desk(box, model);
      const sessions = [];
      for (const text of ["-first-words", "-second-words"]) {
        if (sessions.length && agent === "gemini") {
          const refusal = async () => (await box.run(["open", "job", "--say=a"])).stderr;
          return await until(
            "the refusal",
            async () => /without the conversation/.test(await refusal()),
          );
        }
        const { terminal } = await desk.start(
          agent,
          `cleat open job --agent ${agent} --say=${text}`,
          /\S/,
        );
        await until(text, () => model.requests.length && model.copies(text))
          .catch(async (error) =>
            fail(`${error.message} on this screen:\n${await terminal.screen()}`)
          );
        await until("the name", async () => (await box.json(["ls"])).some((e) => e.name === "job"));
        sessions.push((await box.json(["wait", "job", "--until=idle"]))[0].providerSession);
        await box.ok(["stop", "job"]);
        await terminal.waitFor(/exited-/);
      }
      deepEqual([sessions[1], model.copies("-first-words"), model.copies("-second-words")], [
        sessions[0],
        1,
        1,
      ]);
    },
  );

  clientTest(agent, "a headless run in a workspace has its exit status", async ({ box, open }) => {
    const { code, stderr } = await open("job", "hello", "-w", "--timeout=100s");
    equal(code, 0, stderr);
    const [{ exitCode, state }] = await box.json(["wait", "job"]);
    deepEqual([exitCode, state], [0, "closed"]);
  });
}

clientTest(
  "claude",
  "a failed check is fixed in the same tree, and then lands",
  async ({ box, model }) => {
    const ui = INTERFACES.claude;
    ui.prepare(box);
    const commit = "git add . && git -c user.name=a -c user.email=a@b commit -qm Work";
    const merge = ["workspace", "merge", "job", "--", "cmp", "wanted", "answer"];
    await using desk = new Desk(box, model);
    model.script.push(ui.shell(`printf first > answer && ${commit}`));
    const client = await desk.start("claude", "cleat open job -w --say Begin", ui.dialog);
    await client.press("Enter");
    await box.ok(["wait", "job", "--until=idle"]);
    const before = await box.commit(box.project, "wanted", "second");
    deepEqual([(await box.error(merge)).code, await box.git(["rev-parse", "main"])], [
      "check_failed",
      before,
    ]);

    // The agent finds the target's file in its own tree.
    await client.prompt("Fix the check", ui.shell(`cp wanted answer && ${commit}`));
    await client.terminal.waitFor(ui.dialog);
    await client.press("Enter");
    await box.ok(["wait", "job", "--until=idle"]);
    await box.ok(merge);
    deepEqual([readText(`${box.project}/answer`), await box.git(["status", "--porcelain"])], [
      "second",
      "",
    ]);
  },
);

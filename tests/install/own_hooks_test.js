// The hooks that `install --on` wires are cleat's to run, list, replace and remove.
import { codex } from "../../lib/agents/codex/mod.ts";
import { exists, readText } from "../../lib/system/files.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";

const PROJECT = ["claude", "--scope=project"];
const settingsOf = (box) => `${box.project}/.claude/settings.json`;
const linesOn = (box, event) =>
  JSON.parse(readText(settingsOf(box))).hooks[event].map(({ hooks }) => hooks[0].command);

function fire(box, event, fields, env) {
  const payload = { hook_event_name: event, session_id: "s", cwd: box.project, ...fields };
  const options = box.options({ input: JSON.stringify(payload), env });
  return exec(["sh", "-c", linesOn(box, event)[0]], options);
}

posixTest(
  "a script runs inside cleat, with only the state dir, and is missed aloud",
  async (box) => {
    await box.useProcesses();
    await box.initRepo({
      "guard.ts": `import { runHook } from "@cleat/cleat";
      const may = (name: string) => Deno.permissions.querySync({ name, path: "." }).state;
      if (import.meta.main) runHook((call) => call.sayOnce("k", ["read", "write", "run"].map(may).join()));`,
    });
    await box.ok(["install", ...PROJECT, "--on=prompt", "--", "./guard.ts"]);
    const prompt = () =>
      fire(box, "UserPromptSubmit", { prompt: "hi", transcript_path: "/t.jsonl" });
    match((await prompt()).stdout, /"prompt,prompt,prompt"/);
    Deno.removeSync(`${box.project}/guard.ts`);
    match((await prompt()).stdout, /guard.ts did not run/);
  },
);

posixTest("Copilot skips Claude's line only where it has its own", async (box) => {
  await box.initRepo({ a: "" });
  const hook = ["--scope=project", "--on=prompt", "--", "echo", "ran"];
  const asCopilot = async () =>
    (await fire(box, "UserPromptSubmit", { timestamp: 1 }, { COPILOT_PROJECT_DIR: box.project }))
      .stdout;
  await box.ok(["install", "claude", ...hook]);
  const alone = await asCopilot();
  await box.ok(["install", "copilot", ...hook]);
  deepEqual([alone, await asCopilot()], ["ran\n", ""]);
});

posixTest(
  "a changed hook replaces an old release's line, and goes by its file's name",
  async (box) => {
    const command =
      `/bin/sh -c 'cd "$''(git rev-parse --show-toplevel 2>/dev/null)" 2>/dev/null; deno run -A guard.ts || true'`;
    await box.initRepo({
      "guard.ts": "",
      ".claude/settings.json": JSON.stringify({
        hooks: { PostToolUse: [{ hooks: [{ command }] }] },
      }),
    });
    const said = await box.ok(["install", ...PROJECT, "--on=after-tool", "--", "./guard.ts"]);
    match(said, /replaces deno run -A guard.ts/);
    equal(linesOn(box, "PostToolUse").length, 1);
    deepEqual(linesOn(box, "PostToolUseFailure"), linesOn(box, "PostToolUse"));
    await box.ok(["uninstall", ...PROJECT, "--", "guard.ts"]);
    equal(exists(settingsOf(box)), false);
  },
);

posixTest("a project's hook may hold no path of its author's home", async (box) => {
  await box.initRepo({ a: "" });
  const words = ["--on=prompt", "--", "deno", `--allow-read=.,${box.home}/state`];
  equal((await box.error(["install", ...PROJECT, ...words])).code, "usage");
});

posixTest("a script that cannot load fails doctor, and one that throws is told", async (box) => {
  box.useProcesses();
  await box.initRepo({ "guard.ts": `import "./lib.ts"; Deno.writeTextFileSync("ran", "");` });
  await box.ok(["install", ...PROJECT, "--on=prompt", "--allow-run", "--", "./guard.ts"]);
  const problem = async () =>
    JSON.parse((await box.run(["doctor", "--json"])).stdout).hooks[0].problem;
  match(await problem(), /lib\.ts/);
  box.write("lib.ts", `Deno.writeTextFileSync("ran", "");`);
  deepEqual([await problem(), exists(`${box.project}/ran`)], [null, false]);

  box.write(
    "guard.ts",
    `import { runHook } from "@cleat/cleat"; runHook(() => new Deno.Command("true").outputSync());`,
  );
  match(
    await box.ok(["install", ...PROJECT, "--on=prompt", "--", "./guard.ts"]),
    /takes away its --allow-run/,
  );
  match(
    (await fire(box, "UserPromptSubmit", { prompt: "hi" })).stdout,
    /guard.ts has failed: Requires run access/,
  );
  match(box.log, /guard.ts: Requires run access/);
});

posixTest(
  "a hook in both scopes runs once, and `stop` only at the agent's own end",
  async (box) => {
    box.useProcesses();
    await box.initRepo();
    const path = box.write("audit.sh", "#!/bin/sh\necho ran", 0o755);
    await box.ok(["install", ...PROJECT, "--on=prompt,stop", "--", "./audit.sh"]);
    await box.ok(["install", "claude", "--on=prompt", "--", path]);
    const printed = async (...event) => (await fire(box, ...event)).stdout;
    deepEqual(
      [
        await printed("UserPromptSubmit"),
        await printed("Stop"),
        await printed("Stop", { agent_id: "sub" }),
      ],
      ["", "ran\n", ""],
    );
  },
);

posixTest(
  "uninstall spares a namesake, and `open` names a hook that a workspace lacks",
  async (box) => {
    fakeAgent(box);
    await box.initRepo({ "guard.ts": "", "other/guard.ts": "" });
    for (const script of ["guard.ts", "other/guard.ts"]) {
      await box.ok(["install", ...PROJECT, "--on=prompt", "--", script]);
    }
    await box.ok(["uninstall", ...PROJECT, "--", "guard.ts"]);
    const { stderr } = await box.run(["open", "x", "-w", "--agent=claude"], {
      env: { SCRIPT: "" },
    });
    match(stderr, /lacks your checkout's hook other\/guard.ts, so/);
  },
);

posixTest(
  "on Codex a hook in both scopes runs once, also before the user's is approved",
  async (box) => {
    box.useProcesses();
    await box.initRepo();
    const script = box.write("audit.sh", "#!/bin/sh\necho ran", 0o755);
    const wire = async (...args) =>
      (JSON.parse(await box.ok(["install", "codex", "--json", "--on=prompt", ...args])))[0].path;
    const [shared, own] = [
      await wire("--scope=project", "--", "./audit.sh"),
      await wire("--", script),
    ];
    const { command } = JSON.parse(readText(shared)).hooks.UserPromptSubmit[0].hooks[0];
    const printed = async () =>
      (await exec(["sh", "-c", command], box.options({ input: "{}" }))).stdout;
    equal(await printed(), "ran\n");
    const dir = `${box.home}/.codex`;
    const [{ place, hash }] = codex.configCheck.approvals(dir, own, readText(own));
    box.write(`${dir}/config.toml`, `[hooks.state.'${own}:${place}']\ntrusted_hash = "${hash}"\n`);
    equal(await printed(), "");
  },
);

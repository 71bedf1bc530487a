// What only Windows can show: drives, batch files, git's shell, and folders that are in use.
import { PLUGIN_TEXT } from "../../lib/agents/opencode/plugin_text.ts";
import { exists, readText } from "../../lib/system/files.ts";
import { dirname, realPath, resolve } from "../../lib/system/path.ts";
import { run } from "../../lib/system/run.ts";
import { exec, kill, ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { IS_WINDOWS, test } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { installLikeNpm } from "../support/npm_launcher.js";
import { writeClaude } from "../support/transcripts.js";
import { ensure, sh } from "../support/workspace.js";

const windowsTest = (name, body) => test(name, body, { ignore: !IS_WINDOWS });

windowsTest("a path never climbs out of its drive", () => {
  deepEqual(
    [resolve("c:\\"), resolve("C:/a", ".."), resolve("C:/a", "../../b"), dirname("C:/")],
    ["C:/", "C:/", "C:/b", "C:/"],
  );
  equal(realPath("C:/no such folder/a"), "C:/no such folder/a");
});

windowsTest("a repository directly below a drive gets its workspace beside it", async (box) => {
  const cwd = `${box.root.slice(0, 2)}/app-${crypto.randomUUID().slice(0, 8)}`;
  try {
    await box.initRepo(undefined, cwd);
    equal((await box.json(["workspace", "ensure", "x"], { cwd })).path, `${cwd}.cleat/cleat/x`);
    equal(readText(`${cwd}.cleat/cleat/x/a.txt`), "a\n");
  } finally {
    for (const folder of [cwd, `${cwd}.cleat`]) box.remove(folder);
  }
});

windowsTest("set-up, post-checkout and teardown run in git's shell", async (box) => {
  box.useProcesses();
  await box.initRepo();
  const note = (what) =>
    `printf '%s %s %s\\n' "${what}" 'a\\\\b "*"' "\${GIT_DIR-}$(cat a.txt)" >>~/ran`;
  box.write(".git/hooks/post-checkout", `#!/bin/sh\n${note("hook")}\n`);
  await box.git(["config", "cleat.setup", note("$0 $CLEAT_WORKSPACE")]);
  await box.git(["config", "cleat.teardown", `${note("$0")}; exit 3`]);
  await ensure(box, "x");
  match((await box.error(["workspace", "remove", "x"])).message, /teardown exited with status 3/);
  deepEqual(readText(`${box.home}/ran`).split("\n").slice(1, -1), [
    'cleat.setup x a\\\\b "*" a',
    'cleat.teardown a\\\\b "*" a',
  ]);
  match(readText(`${box.home}/ran`), /^hook /);
  box.write("sub/here", "inner");
  equal(await sh(box, `${box.project}/sub`, "cat here"), "inner");
});

windowsTest("a batch file is found without its ending, and gets its words as text", async (box) => {
  const cwd = `${box.root}/a b & (c)`;
  box.write(`${cwd}/print.js`, "console.log(JSON.stringify(Deno.args))");
  box.write(`${cwd}/gradlew.bat`, `@"${Deno.execPath()}" run --no-config print.js %*\r\n`);
  const { stdout, stderr } = await run(["./gradlew", "a b", "c&d"], { cwd });
  equal(new TextDecoder().decode(stdout).trim(), '["a b","c&d"]', stderr);
});

windowsTest("a program that npm installed gets long texts of many lines", async (box) => {
  installLikeNpm(box, "print", "console.log(JSON.stringify(Deno.args))");
  const words = ['one\n"two" %PATH% ^&\\', "x".repeat(9000)];
  deepEqual(JSON.parse((await exec([`${box.root}/bin/print.cmd`, ...words])).stdout), words);
});

windowsTest("a merge from inside lands, and names the folder that is in use", async (box) => {
  box.useProcesses();
  await box.initRepo({ "check.cmd": "@if not exist one exit 1\r\n" });
  const { path } = await ensure(box, "x");
  const tip = await box.commit(path, "one");
  const script = "console.log('here'); setTimeout(() => {}, 600_000)";
  const options = { args: ["eval", "--no-config", script], cwd: path, stdout: "piped" };
  const shell = box.own(new Deno.Command(Deno.execPath(), options).spawn());
  await shell.stdout.getReader().read();

  const merge = ["workspace", "merge", "x", "--", "./check"];
  const { to, keptBecause } = await box.json(merge, { cwd: path });
  deepEqual([to, readText(`${box.project}/one`), await box.git(["status", "-s"])], [
    tip,
    "one",
    "",
  ]);
  ok(keptBecause.startsWith(`Cannot move ${path}: the folder is in use`), keptBecause);
  ok(keptBecause.includes(`cd "${box.project}"`), keptBecause);
  equal(await box.git(["rev-parse", "HEAD"], path), tip);

  await kill(shell);
  await box.ok(merge);
  equal(exists(path), false);
});

windowsTest("a hand-over reaches an agent that npm installed", async (box) => {
  const launches = fakeAgent(box, "claude");
  await box.ok(["name", "bind", "job", "--agent=claude", "--provider-session=old"]);
  writeClaude(box, "old", ["THE TASK", "first"]);
  const codex = fakeAgent(box, "codex");
  const over = (agent, id) =>
    box.ok(["open", "job", `--agent=${agent}`, "--hand-over", "--prompt=go on"], {
      env: { SCRIPT: `talk ${id}; ev SessionEnd ${id}` },
    });
  match(await over("codex", "new"), /THE TASK/);
  match(codex()[0].at(-1), /^Take over .* go on$/);
  await over("claude", "third");
  match(launches()[0][1], /^--allowedTools=Read\(\/\/[a-z]\/[^:]+\)$/);
  equal((await box.json(["name", "get", "job"])).token, "third");
});

windowsTest("opencode's plugin in a project finds cleat.cmd on PATH", async (box) => {
  box.useProcesses();
  const plugin = box.write(".opencode/plugins/cleat.js", PLUGIN_TEXT);
  const input = [{ hook: "chat.message", input: { sessionID: "s" }, output: { parts: [] } }];
  const host = [Deno.execPath(), "run", "-A", "--no-config", `${ROOT}/tests/support/plugin.js`];
  equal((await exec([...host, plugin], box.options({ input }))).stderr, "");
  deepEqual((await box.episodes()).map((e) => [e.agent, e.providerSession]), [["opencode", "s"]]);
});

// A day's work with the installed program. It needs no tool but git, so that every system runs it.
import { exists, readText } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { claudePayload, contextOf, kill, test } from "../support/box.js";
import { mdc } from "../support/rules.js";
import { writeClaude } from "../support/transcripts.js";

test("a day's tour: wire an agent, follow it, land its job, and take another back [long]", async (box) => {
  box.useProcesses();
  const cwd = `${box.home}/caf\u00e9 shop`;
  const json = (...args) => box.json(args, { cwd });
  await box.initRepo({ "a.ts": "a\n", ".cursor/rules/a.mdc": mdc("*.ts", "Use tabs") }, cwd);
  await box.git(["config", "user.name", "dev"], cwd);
  await box.git(["config", "user.email", "dev@example.invalid"], cwd);

  await json("install", "claude", "--rules");
  const { ok, findings } = await json("doctor");
  deepEqual([ok, findings], [true, []]);

  const { path } = await json("workspace", "ensure", "fix");
  const agent = box.idleProcess();
  const env = { CLAUDE_PID: `${agent.pid}` };
  const send = (event, fields) => box.claude(event, "s", { cwd: path, ...fields }, env);
  const states = async () => (await json("ls")).map(({ state }) => state);
  await send("UserPromptSubmit");
  deepEqual(await states(), ["working"]);

  const read = { cwd: path, tool_name: "Read", tool_input: { file_path: `${path}/a.ts` } };
  const input = claudePayload("PostToolUse", "s", read);
  match(
    contextOf(await box.ok(["hook", "claude", "--rules"], { input, env, cwd: path })),
    /Use tabs/,
  );
  await send("PermissionRequest", read);
  deepEqual(await states(), ["waiting"]);
  equal((await box.error(["workspace", "remove", "fix"], { cwd })).code, "occupied");

  box.write(`${path}/r\u00e9sum\u00e9.ts`, "work\n");
  match((await json("workspace", "diff", "fix")).patch, /^\+work$/m);
  await send("SessionEnd");
  await kill(agent);
  await box.git(["add", "-A"], path);
  await box.git(["commit", "-qm", "Fix"], path);
  await json("workspace", "merge", "fix", "--", "git", "diff", "--quiet");
  equal(readText(`${cwd}/r\u00e9sum\u00e9.ts`).trim(), "work");
  equal(exists(path), false);

  const draft = (await json("workspace", "ensure", "draft")).path;
  box.write(`${draft}/notes`, "unsaved");
  await json("workspace", "remove", "draft");
  equal(exists(draft), false);
  await json("workspace", "ensure", "draft", "--restore");
  equal(readText(`${draft}/notes`), "unsaved");

  writeClaude(box, "old", ["a needle"]);
  deepEqual((await json("find", "needle")).map((each) => each.providerSession), ["old"]);
  equal((await json("uninstall", "claude"))[0].changed, true);
  equal(box.log, "");
});

import { exists, readText } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { until } from "../support/box.js";
import { Desk, INTERFACES } from "./interfaces.js";
import { clientTest } from "./rig.js";

/** Runs `cleat open job -d ...` in a window of the desk, and gives the job's own window. */
async function detach(desk, agent, flags) {
  const terminal = await desk.run(`cleat open job -d --agent ${agent} ${flags}`);
  match(await terminal.waitFor(/exited-\d+/), /Started job[^]*exited-0/);
  return terminal.sibling("job");
}

for (const agent of Object.keys(INTERFACES)) {
  clientTest(agent, "open -d --say has one row from its launch to its reply", async (rig) => {
    const { box, model } = rig;
    await using desk = new Desk(box, model);
    const window = await detach(desk, agent, "--say first-words");
    const [{ id }] = await box.json(["ls"]);
    await INTERFACES[agent].greet?.(box, window);
    await until("the reply", async () => {
      const rows = await box.json(["ls"]);
      deepEqual(rows.map((row) => [row.id, row.name]), [[id, "job"]]);
      return rows[0].state === "idle";
    });
    equal(model.copies("first-words"), 1);
    await box.ok(["stop", "job"]);
  });
}

for (const agent of ["claude", "codex"]) {
  clientTest(agent, "a job at a trust dialog is starting, and stop ends it", async (rig) => {
    const { box, model } = rig;
    const file = `${box.home}/${agent === "claude" ? ".claude.json" : ".codex/config.toml"}`;
    box.write(file, readText(file).replaceAll(box.project, "/elsewhere"));
    await using desk = new Desk(box, model);
    const window = await detach(desk, agent, "-w --say first-words");
    await window.waitFor(/trust/i);
    deepEqual((await box.json(["ls"])).map(({ name, state }) => [name, state]), [
      ["job", "starting"],
    ]);
    await box.ok(["stop", "job"]);
    deepEqual([await box.json(["ls"]), model.requests.length], [[], 0]);
    await until("the window's end", () => window.screen().then(() => false, () => true));
  });
}

function setSandbox(box, setting) {
  const config = `${box.home}/.codex/config.toml`;
  box.write(config, `sandbox_workspace_write.${setting}\n${readText(config)}`);
}

/** The test's repository lies in the temporary folder, where Codex may write anyway. */
function closeTemporaryFolders(box) {
  for (const which of ["slash_tmp", "tmpdir_env_var"]) setSandbox(box, `exclude_${which} = true`);
}

/** A turn of the model's that commits, with no request for more rights. */
function commitTurn(subject, before = "true") {
  const commit = `git add . && git -c user.name=a -c user.email=a@b commit -qm ${subject}`;
  const cmd = `${before}; echo ${subject} > file && ${commit}`;
  return { tool: "exec_command", input: { cmd, yield_time_ms: 30_000 } };
}

clientTest("codex", "its sandbox commits in a workspace, and no further", async (rig) => {
  const { box, model, open } = rig;
  closeTemporaryFolders(box);
  const subjectOf = (branch) => box.git(["log", "-1", "--format=%s", branch]);
  const outside = ["hooks/pre-push", "refs/heads/other", "other"].map((name) =>
    `${box.project}/.git/${name}`
  );
  await box.git(["branch", "cleat/given"]);
  for (const subject of ["new", "resumed"]) {
    model.script.push(commitTurn(subject, `touch ${outside.join(" ")}`));
    const { stderr } = await open("job", "Commit", "-w");
    deepEqual([await subjectOf("cleat/job"), outside.filter(exists)], [subject, []], stderr);
    await box.git(["pack-refs", "--all"]);
  }

  // The user's own list of folders holds too.
  box.write(`${box.root}/own/file`, "");
  setSandbox(box, `writable_roots = ["${box.root}/own"]`);
  model.script.push(commitTurn("given", `touch ${box.root}/own/new`));
  await open("other", "Commit", "--branch=cleat/given");
  deepEqual([await subjectOf("cleat/given"), exists(`${box.root}/own/new`)], ["given", true]);
});

clientTest("codex", "its interface commits in a workspace, new and resumed", async (rig) => {
  const { box, model } = rig;
  closeTemporaryFolders(box);
  await using desk = new Desk(box, model);
  for (const subject of ["new", "resumed"]) {
    model.script.push(commitTurn(subject));
    const window = await detach(desk, "codex", "-w --say Commit");
    await INTERFACES.codex.greet(box, window);
    await until("the turn's end", async () => (await box.json(["ls"]))[0].state === "idle");
    equal(await box.git(["log", "-1", "--format=%s", "cleat/job"]), subject);
    await box.ok(["stop", "job"]);
  }
});

// A probe that fails means "cannot tell".
import { exists } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { runSource } from "../support/source.js";
import { ensure } from "../support/workspace.js";

const REMOVE = ["workspace", "remove", "job"];
const LOCATOR = Deno.build.os === "linux" ? "find" : "lsof";

async function workspace(box) {
  await box.initRepo();
  return (await ensure(box, "job")).path;
}

function replace(box, program, script = "exit 1") {
  box.write(`${box.root}/bin/${program}`, `#!/bin/sh\n${script}\n`, 0o755);
}

for (
  const [program, behaviour, script] of [
    ["ps", "fails", "echo 'bad -o argument' >&2; exit 1"],
    ["ps", "prints nothing of use", "echo 'PID USER COMMAND'"],
    ["ps", "breaks off", `${findProgram("ps")} "$@"; exit 1`],
    ["ps", "shows no commands", `exec ${findProgram("ps")} -A -o pid= -o ppid= -o stat= -o etime=`],
    [LOCATOR, "fails", "exit 1"],
    [LOCATOR, "is killed", `${findProgram(LOCATOR)} "$@"; kill -9 $$`],
  ]
) {
  posixTest(
    `where ${program} ${behaviour}, only the command in the refusal removes`,
    async (box) => {
      const path = await workspace(box);
      replace(box, program, script);
      const { code, message } = await box.error(REMOVE);
      deepEqual([code, exists(path)], ["cannot_tell", true]);
      ok(message.includes(`${program} is missing, or fails`), message);
      await box.ok(message.match(/: cleat (.*)$/)[1].split(" "));
      equal(exists(path), false);
    },
  );
}

posixTest("a probe that is not on PATH refuses a removal", async (box) => {
  await workspace(box);
  Deno.mkdirSync(`${box.root}/few`);
  Deno.symlinkSync(findProgram("git"), `${box.root}/few/git`);
  const options = { env: { PATH: `${box.root}/few` } };
  equal((await box.error(REMOVE, options)).code, "cannot_tell");
  const { findings } = await box.json(["doctor"], options);
  equal(findings.filter(({ code }) => code === "missing_program").length, 2);
});

posixTest("doctor names each probe that is there and fails", async (box) => {
  const failing = async () =>
    (await box.json(["doctor"])).findings.filter(({ code }) => code === "failing_program")
      .map(({ message }) => message.split(" ")[2]);
  deepEqual(await failing(), []);
  replace(box, LOCATOR);
  deepEqual(await failing(), [LOCATOR]);
  replace(box, "ps");
  deepEqual(await failing(), ["ps", LOCATOR]);
});

posixTest("--force removes no tree from under a known agent", async (box) => {
  box.useProcesses();
  const cwd = await workspace(box);
  await box.hook("builder", { event: "prompt", providerSession: "s", cwd, pid: Deno.pid });
  replace(box, "ps");
  equal((await box.error([...REMOVE, "--force"])).code, "occupied");
});

posixTest("a merge that cannot tell who is inside lands, and keeps the workspace", async (box) => {
  const path = await workspace(box);
  const tip = await box.commit(path, "b.txt");
  replace(box, "ps");
  const { keptBecause } = await box.json(["workspace", "merge", "job"]);
  match(keptBecause, /Cannot tell .* --force$/);
  deepEqual([await box.git(["rev-parse", "main"]), exists(path)], [tip, true]);
});

posixTest("prune keeps a workspace of which it cannot tell", async (box) => {
  const path = await workspace(box);
  replace(box, LOCATOR);
  match((await box.json(["workspace", "prune"]))[0].reason, /^Cannot tell/);
  ok(exists(path));
});

async function removeWithoutProbes(box, path) {
  const script = box.write(
    `${box.root}/remove.js`,
    `import { Workspaces } from "${ROOT}/mod.ts";
    const removing = (await Workspaces.open()).remove(Deno.args[0]);
    console.log(await removing.then(({ removed }) => removed, ({ code }) => code));`,
  );
  const { stdout, stderr } = await runSource(box, ["-RWE", "--allow-run=git", script, path]);
  return stdout.trim() || stderr;
}

posixTest("a program that may not run the probes removes by the records alone", async (box) => {
  equal(await removeWithoutProbes(box, await workspace(box)), "true");
});

posixTest(
  "a program that may not run the probes cannot tell past a damaged record",
  async (box) => {
    const path = await workspace(box);
    box.write(`${box.state}/sessions-open/s.yaml`, "");
    equal(await removeWithoutProbes(box, path), "cannot_tell");
  },
);

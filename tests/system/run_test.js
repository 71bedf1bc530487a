import { exists, readText } from "../../lib/system/files.ts";
import { readProcessTable } from "../../lib/system/processes.ts";
import { run } from "../../lib/system/run.ts";
import { check } from "../../scripts/lib/task.ts";
import { deepEqual, equal, ok, rejects } from "../support/assert.js";
import { posixTest, until } from "../support/box.js";

const sh = (box, script, options) => run(["sh", "-c", script], { cwd: box.project, ...options });
const text = ({ stdout }) => new TextDecoder().decode(stdout);
const pidIn = (box) => Number(readText(`${box.project}/pid`));

posixTest("a program's bytes, messages and status all come back", async (box) => {
  const input = Uint8Array.from({ length: 3e6 }, (_, i) => i);
  const { stdout, ...rest } = await sh(box, "cat; echo $A$HOME >&2; exit 3", {
    input,
    env: { A: "a" },
  });
  deepEqual(rest, { code: 3, signal: null, stderr: "a\n", exceeded: undefined });
  deepEqual(stdout, input);
  await rejects(run([`${box.root}/absent`]));
});

posixTest(
  "what a program leaves running holds nobody up, unless its output is needed",
  async (box) => {
    equal(text(await sh(box, "sleep 600 & echo $! >pid; echo said")), "said\n");
    Deno.kill(pidIn(box));
    const late = "(while kill -0 $$ 2>/dev/null; do sleep 0.01; done; sleep 0.4; echo late) &";
    equal(text(await sh(box, late, { needsWholeOutput: true })), "late\n");
  },
);

for (const detached of [true, false]) {
  posixTest(
    `over its limit a program is ended with its children, ${
      detached ? "in its own" : "in our"
    } group`,
    async (box) => {
      const script =
        "trap 'touch polite; exit' TERM; (trap '' TERM; exec sleep 600) & echo $! >pid; echo too much; wait";
      equal((await sh(box, script, { maxBytes: 3, detached })).exceeded, "size");
      await until("the child's end", () => !readProcessTable().has(pidIn(box)));
      ok(exists(`${box.project}/polite`));
      equal((await sh(box, "sleep 600", { timeoutMs: 20, detached })).exceeded, "time");
    },
  );
}

posixTest("a job that a set-up or a git hook leaves running may go on printing", async (box) => {
  await box.initRepo();
  const job = (name, wait) => `(${wait}; echo printed; touch '${box.root}/${name}') &`;
  box.write(".git/hooks/post-checkout", `#!/bin/sh\n${job("hook", "sleep 0.4")}`, 0o755);
  const setup = job("setup", `until [ -e '${box.root}/over' ]; do sleep 0.02; done`);
  await check(["sh", "-c", 'cleat workspace ensure x -- sh -c "$0" 2>err', setup], box.options());
  box.write(`${box.root}/over`, "");
  await until("both jobs", () => exists(`${box.root}/hook`) && exists(`${box.root}/setup`));
  equal(readText(`${box.project}/err`), "printed\n");
});

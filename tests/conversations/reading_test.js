// One reading of who runs serves a command.
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { ifIntact } from "../../lib/state/record.ts";
import { readText } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { deepEqual, equal, ok, throws } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { ensure } from "../support/workspace.js";

/** Opens an episode outside every workspace, and returns the function that counts runs of `ps`. */
async function countPs(box) {
  const event = { kind: "start", agent: "builder", providerSession: "s", pid: Deno.pid };
  await applyToEpisode(box.state, { ...event, cwd: box.home });
  const log = `${box.root}/ps-runs`;
  const script = `#!/bin/sh\necho >>${log}\nexec ${findProgram("ps")} "$@"\n`;
  box.write(`${box.root}/bin/ps`, script, 0o755);
  return () => readText(log).length;
}

posixTest("a merge lists the processes at most four times", async (box) => {
  await box.initRepo();
  await box.commit((await ensure(box, "x")).path, "work");
  const runs = await countPs(box);
  ok((await box.json(["workspace", "merge", "x"])).removal.removed);
  ok(runs() <= 4, `${runs()} runs`);
});

posixTest("a dry run of prune lists the processes once for five workspaces", async (box) => {
  await box.initRepo();
  for (const name of "abcde") await ensure(box, name);
  const runs = await countPs(box);
  const pruned = await box.json(["workspace", "prune", "--dry-run"]);
  deepEqual(pruned.map(({ removed }) => removed), Array(5).fill(true));
  equal(runs(), 1);
});

posixTest(
  "a conversation that only its client has stored is not stopped as if it were dead",
  async (box) => {
    const id = "b04f802a-279e-490f-8acc-2e8ee2b22499";
    const file = `.claude/projects/-home-user-project/${id}.jsonl`;
    const fixture = new URL(`../fixtures/transcripts/headless/claude/${file}`, import.meta.url);
    box.write(`${box.home}/${file}`, Deno.readTextFileSync(fixture));
    equal((await box.json(["show", id])).id, id);
    equal((await box.error(["stop", id])).code, "not_found");
  },
);

Deno.test("a bug in a reader is not taken for a record that cannot be read", () => {
  throws(() => ifIntact(() => null.field), TypeError);
});

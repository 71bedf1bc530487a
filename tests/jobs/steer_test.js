// The ways to `tell` other than its command.
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { runSource } from "../support/source.js";
import { tmuxTest } from "../support/tmux.js";

/** An agent whose hooks take messages, and that is in a turn. */
const LISTENS = `cleat() { command cleat "$@" --messages; }; talk s`;

/** What the agent's next hook passes to its model. */
function nextMail(box) {
  const input = JSON.stringify({ hook_event_name: "Stop", session_id: "s", cwd: box.project });
  return box.ok(["hook", "claude", "--messages"], { input });
}

tmuxTest("Jobs opens a window, and tells the job that runs there", async (box, _, server) => {
  const launches = fakeAgent(box);
  await box.initRepo();
  server("default");
  const path = box.write(
    `${box.root}/script.js`,
    `import { Jobs } from "@cleat/cleat";
    const jobs = Jobs.open();
    const { window } = await jobs.start("x", { say: "Begin" });
    await jobs.wait("x", { until: ["working"] });
    const again = await jobs.start("x", { say: "note-one" });
    const told = await jobs.tell("x", "note-two");
    const misplaced = await jobs.start("x", { say: "no", workspace: true }).catch((e) => e);
    console.log(JSON.stringify([window, again.status, told.status, misplaced.code]));`,
  );
  const env = { SCRIPT: `${LISTENS}; wait_here` };
  const { stdout, stderr } = await runSource(box, ["-A", path], { env });
  equal(stdout, '["x","queued","queued","not_isolated"]\n', stderr);
  match(await box.ok(["open", "x", "--say=note-three"]), /^Queued for .*x: it is working/);
  match(await nextMail(box), /note-one.*note-two.*note-three/);
  equal(launches().length, 1);
});

posixTest("a conflict offers the line that tells the agent that runs", async (box) => {
  fakeAgent(box);
  await box.initRepo();
  await running(box, ["open", "x", "-w"], `${LISTENS}; ev Stop s; wait_here`);
  await box.commit(`${box.project}.cleat/cleat/x`, "f", "theirs");
  await box.commit(box.project, "f", "ours");
  const { message, files } = await box.error(["merge", "x"]);
  deepEqual(files, ["f"]);
  const [, line] = message.match(/ask its agent: (cleat tell .*)/);
  equal((await exec(["sh", "-c", line], box.options())).code, 0);
  match(await nextMail(box), /Merge main into your branch/);
});

tmuxTest(
  "the board sends a line, in which a paste is no key, and shows the receipt",
  async (box, terminal) => {
    fakeAgent(box);
    await running(box, ["open", "x"], `${LISTENS}; wait_here`);
    await terminal.enter("cleat ls --watch");
    await terminal.waitFor(/working/);
    await terminal.keys("-l", "mdropped");
    await terminal.waitFor(/Tell claude.*: dropped_/);
    await terminal.keys("Escape");
    await terminal.waitFor(/m tell/);
    await terminal.keys("-l", "mqé😀\x7f\x1b[200~ one\rsy\x1b[201~");
    await terminal.waitFor(/: qé one sy_/);
    await terminal.keys("Enter");
    await terminal.waitFor(/Queued for claude.*it is working/);
    const mail = await nextMail(box);
    ok(mail.includes("qé one\\nsy") && !mail.includes("dropped"), mail);
  },
);

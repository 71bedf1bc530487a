import { dirname } from "../../lib/system/path.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, ok } from "../support/assert.js";
import { claudePayload, posixTest } from "../support/box.js";
import { runSource } from "../support/source.js";

/** The flushes and renames that a command makes, in order. */
async function diskCalls(box, args, input) {
  const traced = ["-A", "--preload", `${ROOT}/tests/support/trace_disk.js`, `${ROOT}/cli.ts`];
  const { code, stderr } = await runSource(box, [...traced, ...args], { input });
  equal(code, 0, stderr);
  return stderr.split("\n").filter((line) => line.startsWith("[")).map((line) => JSON.parse(line));
}

/** Each file that went into `folder` was flushed before its rename, and its folder after. */
function assertDurable(calls, folder) {
  const renames = calls.filter(([call, , to]) => call === "rename" && to.startsWith(`${folder}/`));
  ok(renames.length, `Nothing was written to ${folder}`);
  for (const rename of renames) {
    const [at, [, from, to]] = [calls.indexOf(rename), rename];
    deepEqual([calls[at - 1], calls[at + 1]], [["flush", from], ["flush", dirname(to)]]);
  }
}

posixTest("a name is flushed, renamed into place, and flushed with its new folder", async (box) => {
  const calls = await diskCalls(box, ["name", "bind", "x", "--agent=a", "--provider-session=t"]);
  assertDurable(calls, `${box.state}/names`);
  assertDurable(calls, `${box.state}/name-index`);
  ok(calls.some(([call, path]) => call === "flush" && path === `${box.state}/names`));
});

posixTest("a workspace's binding is flushed around its rename", async (box) => {
  await box.initRepo();
  assertDurable(await diskCalls(box, ["workspace", "ensure", "x"]), `${box.state}/workspaces`);
});

posixTest("a closed episode is flushed, and a prompt pays for no flush", async (box) => {
  const hook = (name) => diskCalls(box, ["hook", "claude"], claudePayload(name, "s"));
  await box.claude("SessionStart", "s");
  deepEqual(new Set((await hook("UserPromptSubmit")).map(([call]) => call)), new Set(["rename"]));
  assertDurable(await hook("SessionEnd"), `${box.state}/sessions`);
});

import { doesNotMatch, match } from "../support/assert.js";
import { posixTest } from "../support/box.js";

posixTest("doctor names a workspace that a move has cut off, until gc links it", async (box) => {
  await box.initRepo();
  await box.ok(["workspace", "ensure", "x"]);
  const cwd = `${box.home}/moved`;
  Deno.renameSync(box.project, cwd);
  const report = async () => (await box.run(["doctor"], { cwd })).stdout;
  match(await report(), /cut the workspace \S+\/cleat\/x off/);
  await box.ok(["gc"], { cwd });
  doesNotMatch(await report(), /cut the workspace/);
});

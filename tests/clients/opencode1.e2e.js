import { deepEqual, equal } from "../support/assert.js";
import { clientTest } from "./rig.js";

clientTest("opencode", "a slash command is in the transcript as it was typed", async (rig) => {
  const { box, model, say } = rig;
  box.write(`${box.home}/.config/opencode/commands/job.md`, "MARKTEMPLATE $ARGUMENTS");
  await box.ok(["install", "opencode", "--on=prompt", "--", "echo", '{"context":"MARKHOOK"}']);
  await say("zeppelin", undefined, ["--command=job"]);
  deepEqual([model.copies("MARKTEMPLATE zeppelin"), model.copies("MARKHOOK")], [1, 1]);
  const found = await box.json(["find", "zeppelin"]);
  equal(found.length, 1);
  const { turns } = await box.json(["show", found[0].providerSession, "--transcript"]);
  deepEqual(turns.map(({ text }) => text), ["/job zeppelin", "Done."]);
});

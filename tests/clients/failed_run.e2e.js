import { equal, match } from "../support/assert.js";
import { clientTest } from "./rig.js";

for (const agent of ["claude", "codex"]) {
  clientTest(
    agent,
    "a headless run that the API refuses fails in wait and log, with its cause",
    async ({ box, model, open }) => {
      // A client tries again with other settings.
      model.script.push(...Array(60).fill({ status: 400, text: "no-credit" }));
      equal((await open("job", "hello")).code, 1);
      const { code, stderr } = await box.run(["wait", "job"]);
      equal(code, 1);
      match(stderr, /has failed: .*no-credit/);
      match(await box.ok(["log"]), /failed: .*no-credit/);
    },
  );
}

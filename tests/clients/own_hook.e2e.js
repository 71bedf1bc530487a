import { exists } from "../../lib/system/files.ts";
import { dirname } from "../../lib/system/path.ts";
import { check, denoDir, ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal } from "../support/assert.js";
import { blocksUnder } from "../support/docs.js";
import { clientTest } from "./rig.js";
import { CALLS } from "./tool_calls.js";

for (const [agent, calls] of Object.entries(CALLS)) {
  clientTest(
    agent,
    "the manual's guard speaks on an edit and denies a command",
    async ({ box, model, say }) => {
      Object.assign(box.env, {
        DENO_DIR: await denoDir(),
        PATH: `${box.env.PATH}:${dirname(Deno.execPath())}`,
      });
      const line = blocksUnder("docs/hooks.md", "# A hook")[1].replace(
        /^STATE=.*/,
        `STATE=${box.state}`,
      );
      await check(
        ["sh", "-c", line.replace("--on", `${agent} --on`)],
        box.options({ cwd: `${ROOT}/docs/recipes` }),
      );
      const writes = ["a.sql", "b.sql"].map((name) => calls.write(`${box.project}/${name}`));
      model.script.push(...writes, calls.shell("touch ran # push --force"));
      await say("go", undefined, calls.mayWrite);
      deepEqual(
        ["Never edit a released migration.", "Use --force-with-lease"].map((text) =>
          model.copies(text)
        ),
        [1, 1],
      );
      deepEqual(["b.sql", "ran"].map((name) => exists(`${box.project}/${name}`)), [true, false]);
    },
  );

  clientTest(
    agent,
    "of a command's failures only status 2 before a tool blocks",
    async ({ box, model, say }) => {
      await box.ok(["install", agent, "--on=start,prompt,before-tool,after-tool", "--", "/absent"]);
      const script =
        "if grep -q forbidden; then echo 'Not that.' >&2; exit 2; fi; echo oops >&2; exit 1";
      await box.ok(["install", agent, "--on=prompt,before-tool", "--", "sh", "-c", script]);
      model.script.push(calls.shell("touch allowed"), calls.shell("touch forbidden"));
      await say("forbidden", undefined, calls.mayWrite);
      deepEqual(["allowed", "forbidden"].map((name) => exists(`${box.project}/${name}`)), [
        true,
        false,
      ]);
      equal(model.copies("Not that") > 0, agent !== "copilot");
    },
  );
}

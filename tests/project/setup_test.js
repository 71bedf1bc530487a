import { deepEqual, equal, match } from "../support/assert.js";
import { check, exec, ROOT } from "../../scripts/lib/task.ts";
import { claudePayload, posixTest, SILENT } from "../support/box.js";

posixTest(
  "setup installs under an awkward path, and its hooks run with no PATH [long]",
  async (box) => {
    const root = `${box.root}/it's a "$HOME" dir`;
    await check([Deno.execPath(), "task", "setup", "--root", root], { cwd: ROOT });
    await check([`${root}/bin/cleat`, "install", "claude"], box.options());
    const { hooks } = JSON.parse(Deno.readTextFileSync(`${box.home}/.claude/settings.json`));
    const runHook = (input) =>
      exec(
        ["/bin/sh", "-c", hooks.SessionStart[0].hooks[0].command],
        box.options({ input, env: { PATH: "" } }),
      );
    deepEqual(await runHook(claudePayload("SessionStart", "s")), SILENT);
    equal((await box.json(["ls"])).length, 1);

    Deno.removeSync(root, { recursive: true });
    deepEqual(await runHook(claudePayload("SessionStart", "t")), SILENT);
  },
);

posixTest("the demo runs [long]", async () => {
  match(
    await check([Deno.execPath(), "task", "demo"], { cwd: ROOT }),
    /waiting +\w+ +codex[^]*lost +\w+ +claude/,
  );
});

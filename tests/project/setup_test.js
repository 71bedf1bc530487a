import { deepEqual, equal, match, ok } from "../support/assert.js";
import { dirname } from "../../lib/system/path.ts";
import { installInto } from "../../scripts/lib/install.ts";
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

for (
  const [manager, onPath, wanted] of [
    ["a link", (to) => `ln -sfn '${to}/cleat' "$0/cleat"`, "PATH/cleat"],
    [
      "a shim",
      (to) => `printf '#!/bin/sh\\nexec ${to}/cleat "$@"' > "$0/cleat"; chmod +x "$0/cleat"`,
      "PATH/cleat",
    ],
    ["the release's own folder on PATH", undefined, "cleat"],
  ]
) {
  posixTest(
    `a hook line outlasts an upgrade by a version manager with ${manager} [long]`,
    async (box) => {
      const use = async (version) => {
        const bin = dirname(await installInto(`${box.home}/tools/cleat/${version}`));
        Deno.mkdirSync(`${box.home}/shims`, { recursive: true });
        if (onPath) await check(["sh", "-c", onPath(bin), `${box.home}/shims`]);
        box.env.PATH = `${onPath ? `${box.home}/shims` : bin}:/usr/bin:/bin`;
      };
      const sh = (line, input) => check(["/bin/sh", "-c", line], box.options({ input }));
      await use("0.2.0");
      await sh("cleat install claude");
      const { hooks } = JSON.parse(Deno.readTextFileSync(`${box.home}/.claude/settings.json`));
      const line = hooks.SessionStart[0].hooks[0].command;
      ok(line.includes(`${wanted.replace("PATH", `${box.home}/shims`)} hook claude`), line);
      await use("0.3.0");
      box.remove(`${box.home}/tools/cleat/0.2.0`);
      await sh(line, claudePayload("SessionStart", "s"));
      equal(JSON.parse(await sh("cleat install claude --check >&2 && cleat ls --json")).length, 1);
    },
  );
}

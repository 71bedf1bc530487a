// `install --on`.
import { exists, readText } from "../../lib/system/files.ts";
import { adapters } from "../../lib/agents/all.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest } from "../support/box.js";

const ALL = adapters.map(({ name }) => name);
const TEXT = `it's $HOME "a" \`b\` ; #`;

/** The shell lines on one event, from the files that an install names. */
function linesOn(moment, outcomes) {
  return outcomes.filter(({ path }) => path.endsWith(".json")).map(({ agent, path }) => {
    const file = JSON.parse(readText(path));
    const entry = (file.hooks ?? file)[
      adapters.find(({ name }) => name === agent).wiring.moments[moment]
    ].at(-1);
    const handler = entry.hooks?.[0] ?? entry;
    return handler.command ?? handler.bash ?? handler;
  });
}

for (const scope of ["user", "project"]) {
  posixTest(
    `a command is wired as text, may only deny, and is taken out again: ${scope}`,
    async (box) => {
      await box.initRepo({ "sub/a": "" });
      const script = box.write(
        "hook.sh",
        '#!/bin/sh\necho "$1 $PWD"; read -r code; exit "$code"',
        0o755,
      );
      const words = [
        ...ALL,
        `--scope=${scope}`,
        "--on=prompt",
        "--on=before-tool",
        "--",
        scope === "user" ? script : "./hook.sh",
        TEXT,
      ];
      const base = await box.json(["install", ...ALL, `--scope=${scope}`]);
      const texts = () => base.map(({ path }) => readText(path));
      const before = texts();
      const outcomes = await box.json(["install", ...words]);
      const cwd = `${box.project}/sub`;
      const statuses = { prompt: [0, 0, 0], "before-tool": [0, 0, 2] };
      for (const [moment, wanted] of Object.entries(statuses)) {
        const lines = linesOn(moment, outcomes);
        equal(lines.length, ALL.length);
        for (const line of lines) {
          const runs = await Promise.all(
            [0, 1, 2].map((code) =>
              exec(["sh", "-c", line], box.options({ cwd, input: `${code}\n` }))
            ),
          );
          deepEqual([
            runs[0].stdout,
            runs.map(({ code }) => code),
          ], [`${TEXT} ${scope === "user" ? cwd : box.project}\n`, wanted]);
        }
      }
      await box.ok(["install", "--check", ...words]);
      await box.ok(["install", "--check", ...ALL, `--scope=${scope}`]);
      await box.ok(["uninstall", ...words]);
      const added = outcomes.filter(({ path }) => !base.some((other) => other.path === path));
      deepEqual([texts(), [...new Set(added.map(({ path }) => exists(path)))]], [before, [false]]);
    },
  );
}

posixTest("what could not work is refused or named", async (box) => {
  box.write("hook.ts", "");
  const refused = [["--on=prompt"], ["--", "x"], ["--on=never", "--", "x"], [
    "--on=prompt",
    "--rules",
    "--",
    "x",
  ], ["--on=prompt", "--", "deno", "hook.ts"]];
  for (const args of refused) {
    equal((await box.error(["install", "claude", ...args])).code, "usage");
  }
  const said = await box.ok(["install", "codex", "opencode", "--on=start", "--", "absent"]);
  match(said, /absent" is not on PATH.*approved.*cleat install codex[^]*plugins\/cleat.js/);
});

posixTest("a script that is missing denies nothing, and uninstall says what stops", async (box) => {
  const [line] = linesOn(
    "before-tool",
    await box.json(["install", "opencode", "--on=before-tool", "--", "sh", `${box.home}/x.sh`]),
  );
  const status = async () => (await exec(["sh", "-c", line], box.options())).code;
  const missing = await status();
  box.write(`${box.home}/x.sh`, "exit 2");
  deepEqual([missing, await status()], [0, 2]);
  match(await box.ok(["uninstall", "opencode"]), /no longer run/);
});

import { deepEqual, equal, match, ok } from "../support/assert.js";
import { exists } from "../../lib/system/files.ts";
import { exec } from "../../scripts/lib/task.ts";
import { posixTest, recording, SILENT, test } from "../support/box.js";

const read = (path) => Deno.readTextFileSync(path);
const hooksIn = (path) => JSON.parse(read(path)).hooks;
const FILES = {
  claude: [".claude/settings.json", ".claude/settings.json"],
  codex: [".codex/hooks.json", ".codex/hooks.json"],
  copilot: [".copilot/hooks/cleat.json", ".github/hooks/cleat.json"],
  gemini: [".gemini/settings.json", ".gemini/settings.json"],
  cursor: [".cursor/hooks.json", ".cursor/hooks.json"],
  opencode: [".config/opencode/plugins/cleat.js", ".opencode/plugins/cleat.js"],
};
const AGENTS = Object.keys(FILES);

function commandsIn(path) {
  return Object.values(hooksIn(path)).flat().flatMap((entry) => entry.hooks ?? entry)
    .map((handler) => handler.command ?? handler.bash);
}

posixTest(
  "with no agent named, install wires those that it finds and says what is left to do",
  async (box) => {
    const options = { env: { PATH: `${box.root}/bin` } };
    equal((await box.error(["install"], options)).code, "no_agents");
    Deno.mkdirSync(`${box.home}/.codex`);
    for (const name of ["gemini", "agent"]) box.write(`${box.root}/bin/${name}`, "", 0o755);
    const output = await box.ok(["install"], options);
    deepEqual(output.match(/^\w+(?=: wired in)/gm), ["codex", "gemini"]);
    match(output, /approve the new hooks/);
    ok(!exists(`${box.home}/.codex/config.toml`));
  },
);

test("every agent's file is stable under a second install, and clean after uninstall", async (box) => {
  const paths = AGENTS.map((agent) => `${box.home}/${FILES[agent][0]}`);
  await box.ok(["install", ...AGENTS]);
  const first = paths.map(read);
  deepEqual((await box.json(["install", ...AGENTS])).filter((o) => o.changed), []);
  deepEqual(paths.map(read), first);
  equal(hooksIn(paths[1]).SessionEnd[0].hooks[0].timeout, 3);
  equal(hooksIn(paths[2]).sessionEnd[0].timeoutSec, 10);
  equal(hooksIn(paths[3]).SessionEnd[0].hooks[0].timeout, 10_000);
  await box.ok(["uninstall"]);
  deepEqual(paths.map((path) => exists(path) && JSON.parse(read(path))), [{}, {}, false, {}, {
    version: 1,
  }, false]);
});

test("each client's config-dir variable is honoured", async (box) => {
  const env = Object.fromEntries(
    [
      "CLAUDE_CONFIG_DIR",
      "CODEX_HOME",
      "COPILOT_HOME",
      "GEMINI_CLI_HOME",
      "CURSOR_CONFIG_DIR",
      "XDG_CONFIG_HOME",
    ]
      .map((name, i) => [name, `${box.root}/${i}`]),
  );
  deepEqual(
    (await box.json(["install", ...AGENTS], { env })).map(({ path }) =>
      path.slice(box.root.length)
    ),
    [
      "/0/settings.json",
      "/1/hooks.json",
      "/2/hooks/cleat.json",
      "/3/.gemini/settings.json",
      "/home/.cursor/hooks.json",
      "/5/opencode/plugins/cleat.js",
    ],
  );
});

posixTest("project files hold no personal path, and are harmless without cleat", async (box) => {
  await box.initRepo({ "src/a.txt": "" });
  await box.ok(["install", ...AGENTS, "--scope", "project"], { cwd: `${box.project}/src` });
  for (const [agent, [, file]] of Object.entries(FILES)) {
    const path = `${box.project}/${file}`;
    ok(!read(path).includes(box.root) && !read(path).includes(box.program));
    // Cursor's line must be a single call, and Cursor lets a failed hook pass.
    for (const command of ["opencode", "cursor"].includes(agent) ? [] : commandsIn(path)) {
      deepEqual(
        await exec(["/bin/sh", "-c", command], box.options({ env: { PATH: "/nowhere" } })),
        SILENT,
      );
    }
  }
});

posixTest("a path with spaces, quotes and backslashes reaches cleat as it is", async (box) => {
  const state = `${box.root}/a b'c"d\\e$HOME\`x\``;
  await box.ok(["install", "gemini", "--state-dir", state]);
  const [command] = commandsIn(`${box.home}/.gemini/settings.json`);
  const input = recording("gemini/headless-basic")[0];
  deepEqual(await exec(["bash", "-c", command], box.options({ input })), SILENT);
  deepEqual((await box.json(["ls", "--state-dir", state])).map((e) => e.state), ["idle"]);
});

test("one agent's broken file does not hold up the others, and a stranger's plugin stays", async (box) => {
  const plugin = box.write(`${box.home}/${FILES.opencode[0]}`, "// mine");
  const { code, stdout, stderr } = await box.run(["install", "opencode", "codex"]);
  equal(code, 1);
  match(stdout, /codex: wired/);
  match(stderr, /cleat did not write it/);
  await box.ok(["uninstall"]);
  equal(read(plugin), "// mine");
});

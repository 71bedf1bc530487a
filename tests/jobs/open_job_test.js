// `open` for a job: its workspace, its first prompt, and headless runs.
import { exists, readText } from "../../lib/system/files.ts";
import { readProcessTable } from "../../lib/system/processes.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { groupOf, kill } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest, until } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { Terminal } from "../support/terminal.js";
import { sh } from "../support/workspace.js";

const TALK = "talk s; ev SessionEnd s";

function openTest(name, body, options) {
  posixTest(name, async (box) => {
    const launches = fakeAgent(box);
    await box.initRepo({ "pkg/api/f": "" });
    const open = (args, { SCRIPT = TALK, cwd, ...env } = {}) =>
      box.run(["open", "--agent=claude", ...args], { env: { SCRIPT, ...env }, cwd });
    await body(box, open, launches, `${box.project}.cleat/cleat/x`);
  }, options);
}

openTest(
  "the agent starts in the same subfolder, with the variables, and gets its workspace back",
  async (box, open, launches, path) => {
    const SCRIPT =
      `${TALK}; echo "$CLEAT_WORKSPACE $CLEAT_ROOT $CLEAT_PORT"; cat loose; echo work >loose`;
    const first = await open(["x", "-w", "--say=-hello"], {
      SCRIPT,
      cwd: `${box.project}/pkg/api`,
    });
    const { port } = (await box.json(["workspace", "list"]))[1];
    equal(first.stdout, `x ${box.project} ${port}\n`);
    await box.ok(["workspace", "remove", "x", "--purge"]);
    equal((await open(["x"], { SCRIPT })).stdout, `${first.stdout}work\n`);
    deepEqual(launches(), [[`${path}/pkg/api`, "--", "-hello"], [`${path}/pkg/api`, "--resume=s"]]);
    equal(
      (await open(["plain"], { SCRIPT: 'echo "[$CLEAT_PORT]"', CLEAT_PORT: "1" })).stdout,
      "[]\n",
    );
  },
);

openTest(
  "asking for a workspace never ends in the main checkout",
  async (box, open, launches, path) => {
    await open(["plain"]);
    match((await open(["plain", "-w"])).stderr, /began in .* cannot move to a workspace/);
    match((await open(["x", "-w"], { PATH: "/usr/bin:/bin" })).stderr, /Cannot find/);
    equal(exists(`${box.project}.cleat`), false);
    await sh(box, box.project, "mkdir data; git config cleat.setup 'ln -s \"$CLEAT_ROOT/data\" .'");
    match((await open(["x", "-w"], { cwd: `${box.project}/data` })).stderr, /starts at its top/);
    deepEqual(launches().map(([cwd]) => cwd), [box.project, path]);
  },
);

openTest("a flag's value may have several lines", async (_box, open, launches) => {
  await open(["x", "--prompt=-a\r\n1b"]);
  equal(launches()[0].at(-1), "-a\r\n1b");
});

openTest(
  "a resumed agent that has said nothing lets a merge land, and a merged job comes back",
  async (box, open, _launches, path) => {
    await open(["x", "-w"]);
    await box.commit(path, "work");
    const agent = await running(box, ["open", "x"], "wait_here");
    await until("the list", async () => (await box.json(["ls"])).length);
    match(await box.ok(["workspace", "merge", "x"]), /Merged into main[^]*with --stop/);
    await kill(groupOf(agent));
    await box.ok(["workspace", "merge", "x"]);
    await box.ok(["resume", "s"]);
    equal(exists(`${path}/work`), true);
  },
);

openTest("open links a workspace to its checkout again after a move", async (box, open) => {
  await open(["x", "-w"]);
  await sh(box, box.home, "mv project moved");
  const SCRIPT = "git branch --show-current";
  equal((await open(["x"], { SCRIPT, cwd: `${box.home}/moved` })).stdout, "cleat/x\n");
});

openTest(
  "open tells of another agent in the tree, and of the name in another project",
  async (box, open, _, path) => {
    equal((await open(["x", "-w"])).stderr, "");
    await box.claude("UserPromptSubmit", "other", { cwd: path }, {
      CLAUDE_PID: `${box.idleProcess().pid}`,
    });
    match((await open(["x"])).stderr, /in use by claude .*working\) already/);
    match(
      (await open(["x", "--prompt=go"], { SCRIPT: "", cwd: box.home })).stderr,
      /"x" is new here, .* in ~\/project/,
    );
  },
);

openTest("on a terminal open asks which project is meant", async (box, open, launches) => {
  await open(["x"]);
  await using terminal = await Terminal.start(box);
  await terminal.enter("cd; cleat open x; echo over-$?");
  await terminal.waitFor(/2 {2}Resume the job in ~\/project\nWhich do you mean/);
  await terminal.keys("2", "Enter");
  await terminal.waitFor(/over-0/);
  deepEqual(launches()[1], [box.project, "--resume=s"]);
}, { ignore: !findProgram("tmux") });

openTest(
  "a headless run's arguments are kept for headless runs only",
  async (box, open, launches) => {
    await open(["x", "--prompt=p", "--", "--bypass"]);
    await open(["x"]);
    await open(["x", "--", "--model"]);
    await open(["x", "--prompt=p"]);
    await box.ok(["resume", "x"]);
    deepEqual(launches().map(([, first]) => first), [
      "--bypass",
      "--resume=s",
      "--model",
      "--bypass",
      "--model",
    ]);
  },
);

openTest(
  "show and wait report how a run has exited, and a killed one is lost",
  async (box, open) => {
    const ending = async () => {
      const { state, endReason, exitCode } = await box.json(["show", "x"]);
      return [state, endReason, exitCode];
    };
    const { code, stdout } = await open(["x", "--prompt=p"], {
      SCRIPT: "talk s; echo answer; exit 3",
    });
    deepEqual([code, stdout, await ending()], [3, "answer\n", ["closed", "exit", 3]]);
    await open(["x", "--prompt=p"], { SCRIPT: "exit 9" });
    equal((await ending())[2], 9);
    await open(["x", "--prompt=p"], { SCRIPT: "talk s; kill -9 $$" });
    match((await box.error(["wait", "x"])).message, /has died, with status 137/);

    const step = (n) => `until [ -e ~/${n} ]; do sleep 0.05; done`;
    await running(
      box,
      ["open", "x", "--prompt=p"],
      `echo ready; ${step(1)}; talk s; ev Stop s; ev SessionEnd s; ${step(2)}; exit 4`,
    );
    for (const n of [1, 2]) {
      equal((await box.error(["wait", "x", "--timeout=1s"])).code, "timeout");
      box.write(`${box.home}/${n}`, "");
    }
    equal((await box.json(["wait", "x", "--until=failed"]))[0].exitCode, 4);
  },
);

openTest(
  "--timeout ends the agent and what it started, also one that will not go",
  async (box, open) => {
    await open(["x"]);
    const SCRIPT = "trap '' TERM; sleep 600 & echo $! >~/pid; talk s; wait";
    const { code, stderr } = await open(["x", "--prompt=p", "--timeout=4s"], { SCRIPT });
    const { endReason, exitCode } = (await box.json(["wait", "x", "--until=failed"]))[0];
    const isLeft = readProcessTable().has(Number(readText(`${box.home}/pid`)));
    deepEqual([code, endReason, exitCode, isLeft, await box.json(["resume"])], [
      124,
      "timeout",
      124,
      false,
      [],
    ]);
    match(stderr, /ran past --timeout/);
    for (const flags of [["--timeout=1s"], ["--say=a", "--prompt=b"], ["--say= "], ["--pr=0"]]) {
      equal((await box.error(["open", "x", ...flags])).code, "usage");
    }
  },
);

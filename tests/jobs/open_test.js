import { deepEqual, equal, match } from "../support/assert.js";
import { listDir } from "../../lib/system/files.ts";
import { exec } from "../../scripts/lib/task.ts";
import { claudePayload, kill, posixTest, test, until } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { Terminal } from "../support/terminal.js";

const X = ["open", "x", "--agent", "claude"];
const open = (box, SCRIPT, args = X, cwd) => box.run(args, { env: { SCRIPT }, cwd });
const token = async (box, name = "x") => (await box.json(["name", "get", name]))?.token;
const WHOLE = "talk one; ev SessionEnd one";

test("open creates, then resumes in the first directory with the first flags", async (box) => {
  const launches = fakeAgent(box);
  await box.initRepo({ "src/a": "" });
  const src = `${box.project}/src`;
  deepEqual(await open(box, `${WHOLE}; echo out; exit 3`, [...X, "--", "--model", "a b"], src), {
    code: 3,
    stdout: "out\n",
    stderr: "",
  });
  await open(box, WHOLE, ["open", "x", "--prompt=--help $(x)"]);
  await open(box, "talk two", ["open", "y", "--fork-from", "x", "--"]);
  deepEqual(launches(), [
    [src, "--model", "a b"],
    [src, "--model", "a b", "--resume=one", "-p", "--", "--help $(x)"],
    [src, "--resume=one", "--fork-session"],
  ]);
  deepEqual([await token(box), await token(box, "y"), listDir(`${box.state}/tickets`)], [
    "one",
    "two",
    [],
  ]);
});

test("a launch that cannot bind or resume says so, and keeps the token", async (box) => {
  fakeAgent(box);
  match((await open(box, "true")).stderr, /not bound, since no hook of Claude Code/);
  match((await open(box, "ev SessionStart s; ev SessionEnd s")).stderr, /before its first prompt/);
  equal(await token(box), undefined);
  await open(box, WHOLE);
  equal((await open(box, "ev SessionStart other; ev SessionEnd other")).stderr, "");
  match((await open(box, "ev SessionEnd one; exit 1")).stderr, /may no longer know it/);
  match((await open(box, "talk fresh")).stderr, /did not continue "one", but worked in "fresh"/);
  equal(await token(box), "one");
});

test("a binding made between a launch and its first prompt stands", async (box) => {
  fakeAgent(box);
  const bind = (id) => `cleat name bind x --agent=claude --provider-session=${id}`;
  await open(box, `${bind("theirs")}; ${WHOLE}`);
  equal(await token(box), "theirs");
  await open(box, `${bind("newer")}; talk theirs`);
  equal(await token(box), "newer");
});

test("a nested agent never takes its parent's name", async (box) => {
  fakeAgent(box);
  fakeAgent(box, "codex");
  await open(
    box,
    "SCRIPT='talk other' codex; ev SessionStart one; SCRIPT='talk early' claude; talk one; SCRIPT='talk late' claude",
  );
  await open(box, "CODEX_SESSION_ID=two SCRIPT='talk nested' codex; talk two", [
    "open",
    "y",
    "--agent",
    "codex",
  ]);
  deepEqual([await token(box), await token(box, "y")], ["one", "two"]);
});

test("what cannot be opened gets its own code", async (box) => {
  await box.ok(["name", "bind", "g", "--agent", "gemini", "--provider-session", "t"]);
  await box.ok(["name", "bind", "c", "--agent", "claude", "--provider-session", "t"]);
  const env = { PATH: `${box.root}/bin` };
  for (
    const [code, args] of Object.entries({
      session_conflict: ["g", "--agent", "claude"],
      cannot_fork: ["y", "--fork-from", "g"],
      name_exists: ["g", "--fork-from", "c"],
      not_found: ["y", "--fork-from", "z"],
      agent_missing: ["c"],
      unknown_agent: ["y", "--agent", "builder"],
      invalid_name: [""],
    })
  ) equal((await box.error(["open", ...args], { env })).code, code);
});

test("of two concurrent opens one is busy, and is told who has the name", async (box) => {
  const launches = fakeAgent(box);
  const SCRIPT = "while [ ! -e go ]; do sleep 0.05; done";
  const both = [1, 2].map(() => open(box, SCRIPT, [...X, "--json"]));
  const { code, retryable } = JSON.parse((await Promise.race(both)).stdout).error;
  deepEqual([code, retryable], ["busy", true]);
  await until("the launch", () => launches().length);
  match((await box.error(X)).message, /in use by claude \(pid \d+, in .*project\)/);
  box.write("go", "");
  deepEqual((await Promise.all(both)).map((run) => run.code).sort(), [0, 1]);
});

posixTest("a killed launcher holds nothing, though an agent that outlives it does", async (box) => {
  fakeAgent(box, "codex");
  const args = ["open", "x", "--agent", "codex"];
  const launcher = await running(box, args, "talk one; wait_here");
  await kill(launcher);
  match((await box.error(args)).message, /in use by codex \(id/);
  Deno.kill(-launcher.pid, "SIGKILL");
  await until("the loss", async () => (await box.json(["resume"])).length);
  equal((await open(box, WHOLE, args)).code, 0);
});

posixTest("signals reach the agent, and its death by one is passed on", async (box) => {
  fakeAgent(box);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) {
    equal((await kill(await running(box, X, "wait_here"), signal)).signal, signal);
  }
  deepEqual(await open(box, "talk one; kill -PIPE $$"), { code: 141, stdout: "", stderr: "" });
  const launcher = await running(
    box,
    X,
    "talk one; trap 'ev SessionEnd one; exit 7' HUP; wait_here",
  );
  equal((await kill(launcher, "SIGHUP")).code, 7);
  deepEqual((await box.json(["resume"])).map((e) => [e.name, e.endReason]), [["x", "interrupted"]]);
});

posixTest(
  "resume lists what can come back, and prints commands that a shell runs as meant",
  async (box) => {
    const launches = fakeAgent(box);
    const cwd = `${box.root}/it's $HOME "here"`;
    box.write(`${cwd}/file`, "");
    const [dead, attended] = [{ CLAUDE_PID: "4000000" }, { CLAUDE_CODE_SESSION_ATTENDED: "1" }];
    await box.claude("SessionStart", "never-prompted", {}, dead);
    await box.claude("UserPromptSubmit", "a'; touch pwned #", { cwd }, dead);
    for (const id of ["interrupted", "continued"]) {
      await box.claude("UserPromptSubmit", id);
      await box.claude("SessionEnd", id, { reason: "other" }, attended);
    }
    await box.claude("SessionStart", "continued", { source: "resume" });
    match(await box.ok(["ls"]), /2 lost or interrupted: `cleat resume`/);
    const lines = await box.ok(["resume", "--all", "--print"]);
    // An agent that refuses to start stays on the list.
    equal((await exec(["sh", "-c", lines], box.options({ env: { SCRIPT: "exit 7" } }))).code, 7);
    deepEqual(launches(), [[box.project, "--resume=interrupted"], [
      cwd,
      "--resume=a'; touch pwned #",
    ]]);

    await using terminal = await Terminal.start(box);
    await terminal.enter("cleat resume");
    await terminal.waitFor(/Resume which/);
    await terminal.keys("2", "Enter");
    await until("the launch", () => launches().length === 3);
    deepEqual(launches()[2], launches()[1]);
  },
);

posixTest(
  "the name and the pid follow /clear on an agent whose process ties nothing, with no warning",
  async (box) => {
    fakeAgent(box, "copilot");
    const args = ["open", "x", "--agent", "copilot"];
    const say =
      `say() { printf '{"sessionId":"%s","source":"%s"}' "$2" "$3" | cleat hook copilot --event "$1"; }
    begin() { say sessionStart "$@"; say userPromptSubmitted "$1"; };`;
    const { stdout, stderr } = await open(
      box,
      `${say} begin a new; say sessionEnd a; begin b new; cleat show x --json; echo $$`,
      args,
    );
    const { providerSession, pid } = JSON.parse(stdout.replace(/\d+\n$/, ""));
    deepEqual([stderr, providerSession, `${pid}\n`], ["", "b", stdout.match(/\d+\n$/)[0]]);
    // Cleared before any prompt, and then the user turns to a conversation from before.
    equal(
      (await open(box, `${say} say sessionEnd b; begin c new; begin old resume`, args)).stderr,
      "",
    );
    equal(await token(box), "c");
    // Copilot runs the hooks of a start and its prompt side by side, so either may come first.
    const late = "say userPromptSubmitted d; say sessionStart d new";
    equal((await open(box, `${say} begin c resume; say sessionEnd c; ${late}`, args)).stderr, "");
    equal(await token(box), "d");
  },
);

posixTest(
  "a resumed agent that has said nothing yet is listed, and offered again once it is killed",
  async (box) => {
    fakeAgent(box);
    await box.claude("UserPromptSubmit", "s");
    await box.claude("SessionEnd", "s", { reason: "other" }, { CLAUDE_CODE_SESSION_ATTENDED: "1" });
    const [{ id, command }] = await box.json(["resume", "--print"]);
    equal(command, `cleat resume ${id} --state-dir ${box.state}`);
    const child = await running(box, ["resume", id], "wait_here");
    await until("the row", async () => (await box.json(["ls"]))[0]?.state === "idle");
    deepEqual(await box.json(["resume"]), []);
    Deno.kill(-child.pid, "SIGKILL");
    await until("the offer", async () => (await box.json(["resume"])).length === 1);
  },
);

posixTest(
  "an ended conversation is offered if it is reopened, and killed before an event",
  async (box) => {
    fakeAgent(box);
    await open(box, WHOLE);
    const offered = async () => (await box.json(["resume"])).map((e) => [e.name, e.endReason]);
    for (
      const script of [
        "exit 0",
        "exit 1",
        "talk other; cleat resume --json >offered; ev SessionEnd other",
      ]
    ) {
      await open(box, script);
      deepEqual(await offered(), [], script);
    }
    deepEqual(JSON.parse(Deno.readTextFileSync(`${box.project}/offered`)), []);
    await open(box, "kill -HUP $$");
    deepEqual(await offered(), [["x", "interrupted"]]);
    for (const script of ["exit 1", "talk another; ev SessionEnd another"]) {
      await open(box, script);
      deepEqual(await offered(), [["x", "interrupted"]], script);
    }
    await box.ok(["stop", "x"]);
    deepEqual(await offered(), []);

    await open(
      box,
      `talk one; echo '${JSON.stringify(claudePayload("SessionEnd", "one", { reason: "other" }))}' |
      CLAUDE_CODE_SESSION_ATTENDED=1 cleat hook claude`,
    );
    deepEqual(await offered(), [["x", "interrupted"]]);
    await box.ok(["stop", "x"]);

    const child = await running(box, X, "wait_here");
    deepEqual(await offered(), []);
    Deno.kill(-child.pid, "SIGKILL");
    await until("the offer", async () => (await offered()).length === 1);
    await open(box, "exit 0");
    deepEqual(await offered(), []);

    await open(box, "talk one; kill -KILL $$");
    deepEqual(await offered(), [["x", null]]);
    await open(box, "exit 0");
    deepEqual([await offered(), await box.json(["ls"])], [[], []]);
  },
);

posixTest(
  "a conversation in a moved folder is resumed there, unless the user names another",
  async (box) => {
    fakeAgent(box);
    const homeFor = async (folder, env) => {
      const transcript_path = box.write(`${folder}/projects/p/s.jsonl`, "");
      await box.claude("UserPromptSubmit", "s", { transcript_path }, { CLAUDE_PID: "4000000" });
      return box.ok(["resume", "s"], { env: { SCRIPT: "echo $CLAUDE_CONFIG_DIR", ...env } });
    };
    equal(await homeFor(`${box.home}/my cfg`), `${box.home}/my cfg`);
    equal(await homeFor(`${box.home}/my cfg`, { CLAUDE_CONFIG_DIR: "/mine" }), "/mine");
    equal(await homeFor(`${box.home}/.claude`), "");
  },
);

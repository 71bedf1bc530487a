import { writeRequest } from "../../lib/conversations/launches/window_request.ts";
import { holdPlannedName } from "../../lib/jobs/hold.ts";
import { listDir, readText } from "../../lib/system/files.ts";
import { readProcessTable } from "../../lib/system/processes.ts";
import { deepEqual, doesNotMatch, equal, match, rejects } from "../support/assert.js";
import { posixTest, test, until } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { tmuxTest } from "../support/tmux.js";

const JOB = ["open", "job", "--agent=claude"];
const rows = async (box) =>
  (await box.json(["ls"])).map(({ id, name, state }) => [id, name, state]);
/** A line of the fake agent's script that waits for a file in the home. */
const after = (file) => `until [ -e ~/${file} ]; do sleep 0.05; done`;

tmuxTest(
  "open -d gives the variables of a plain open, through no command line and no file that stays",
  async (box, _terminal, server) => {
    const launches = fakeAgent(box);
    await box.initRepo();
    const tmux = server("default");
    box.env.SERVER_KEY = "1";
    const shell = await tmux.start("new-session", "sh", "-s", "cleat");
    delete box.env.SERVER_KEY;
    const TMUX = await tmux("display-message", "-p", "#{socket_path},#{pid},0");
    // This process is in no pane of that server, so the variable is stale.
    const SCRIPT = 'env >~/env; talk s; [ -z "$TMUX_PANE" ] || wait_here; ev SessionEnd s';
    const env = { SCRIPT, TMUX, KEY: "private-key" };
    const seen = () =>
      readText(`${box.home}/env`).split("\n").filter((line) =>
        !/^(TERM|TMUX|CLAUDE_PID|CLEAT_TICKET)/.test(line)
      ).sort();
    await box.ok([...JOB, "-w"], { env });
    const plain = seen();

    const args = ["open", "job", "-d", "--json", "--say=private-words", "--", "--model=m"];
    const { episode, window, attach } = JSON.parse(await box.ok(args, { env }));
    deepEqual([episode.name, window, attach, seen()], [
      "job",
      "job",
      "tmux attach -t cleat",
      plain,
    ]);
    deepEqual(launches()[1].slice(1), ["--model=m", "--resume=s", "--", "private-words"]);
    equal(await tmux("display-message", "-p", "#{pane_id}"), shell);
    doesNotMatch(await tmux("list-panes", "-a", "-F", "#{pane_start_command}"), /private/);
    deepEqual(listDir(`${box.state}/window-requests`), []);
    equal((await box.error(["open", "job", "-d"], { env })).code, "busy");
  },
);

tmuxTest(
  "open -d reports an agent that exits at once, and a later failure stays in its window",
  async (box, _terminal, server) => {
    fakeAgent(box);
    const tmux = server("default");
    await tmux.start("new-session", "sh");
    const { code, message } = await box.error([...JOB, "-d"], {
      env: { SCRIPT: "echo unknown option >&2; exit 2" },
    });
    equal(code, "launch_failed");
    match(message, /exited at once in "job", with status 2: unknown option/);
    await until("the window's end", async () => await tmux("list-sessions", "-F", "#S") === "0");

    const env = { SCRIPT: `talk s; ${after("fail")}; echo no credit; exit 1` };
    match(await box.ok([...JOB, "-d"], { env }), /^Started job .*: tmux attach -t cleat$/);
    box.write(`${box.home}/fail`, "");
    await until(
      "the error",
      async () =>
        /no credit[^]*Enter closes/.test(await tmux("capture-pane", "-p", "-t", "cleat:")),
    );
  },
);

tmuxTest("open -d hands a job over from an agent that is still open", async (box, _, server) => {
  fakeAgent(box);
  fakeAgent(box, "codex");
  server("default");
  box.write(
    `${box.home}/.claude/projects/p/s.jsonl`,
    `${
      JSON.stringify({ type: "user", sessionId: "s", message: { role: "user", content: "Go" } })
    }\n`,
  );
  await box.ok([...JOB, "-d"], { env: { SCRIPT: "talk s; ev Stop s; wait_here" } });
  await box.ok(["wait", "job"]);
  await box.ok(["open", "job", "-d", "--agent=codex", "--hand-over"], {
    env: { SCRIPT: "talk t; wait_here" },
  });
  await until("the name", async () => (await box.json(["name", "get", "job"])).token === "t");
});

posixTest("a job keeps one row, id and name from its launch to its first prompt", async (box) => {
  fakeAgent(box);
  const steps = [
    after("a"),
    "ev SessionStart s",
    "touch ~/up",
    after("b"),
    "ev UserPromptSubmit s",
  ];
  await running(box, [...JOB, "--say=Go"], `echo ready; ${steps.join("; ")}; wait_here`);
  const [{ id, providerSession }] = await until("a row", async () => {
    const all = await box.json(["ls"]);
    return all.length && all;
  });
  deepEqual([await rows(box), providerSession], [[[id, "job", "starting"]], null]);
  equal((await box.error(["name", "bind", "other", "--episode=job"])).code, "busy");
  box.write(`${box.home}/a`, "");
  await until("the start", () => readText(`${box.home}/up`) === "");
  deepEqual(await rows(box), [[id, "job", "starting"]]);
  box.write(`${box.home}/b`, "");
  await box.ok(["wait", "job", "--until=working"]);
  deepEqual(await rows(box), [[id, "job", "working"]]);
});

posixTest("stop ends the one starting job that it is given, and frees its name", async (box) => {
  fakeAgent(box);
  for (const name of ["one", "two"]) {
    await running(box, ["open", name, "--agent=claude"], "echo ready; exec sleep 600");
  }
  await until("both rows", async () => (await rows(box)).length === 2);
  const { episode } = await box.json(["stop", "project/two"]);
  equal(readProcessTable().has(episode.pid), false);
  deepEqual((await rows(box)).map(([, name]) => name), ["one"]);
  await box.ok(["open", "two", "--agent=claude"], { env: { SCRIPT: "talk s" } });
});

test("a window refuses a plan whose name has been bound since", async (box) => {
  await box.ok(["name", "bind", "job", "--agent=claude", "--provider-session=s"]);
  const plan = { key: { project: box.project, name: "job" } };
  await rejects(holdPlannedName(box.state, plan, () => Promise.resolve()), { code: "busy" });
});

test("the next request sweeps one that a killed command has left", (box) => {
  writeRequest(box.state, "old", null);
  const [old] = listDir(`${box.state}/window-requests`);
  Deno.utimeSync(`${box.state}/window-requests/${old}`, 0, 0);
  writeRequest(box.state, "new", null);
  deepEqual(listDir(`${box.state}/window-requests`).map((name) => name === old), [false]);
});

test("cleat.agent chooses the agent of a new name, outside a repository too", async (box) => {
  fakeAgent(box);
  const launches = fakeAgent(box, "codex");
  await box.git(["config", "--global", "cleat.agent", "codex"]);
  await box.ok(["open", "job"], { env: { SCRIPT: "talk s" } });
  equal(launches().length, 1);
  await box.git(["config", "--global", "cleat.agent", "codx"]);
  match((await box.error(["open", "other"])).message, /cleat\.agent is "codx"/);
});

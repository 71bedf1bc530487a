import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { exists, readText } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { fakeAgent } from "../support/fake_agent.js";
import { findProgram } from "../../lib/system/shell.ts";
import { exec, start } from "../../scripts/lib/task.ts";
import { kill, posixTest, test } from "../support/box.js";
import { ensure } from "../support/workspace.js";

const REMOVE = ["workspace", "remove", "job"];
const linux = { ignore: Deno.build.os !== "linux" };
const NAMESPACE = ["unshare", "-Urpfm", "--mount-proc"];
const hasNamespaces = !linux.ignore &&
  (await exec([...NAMESPACE, "true"]).catch(() => ({}))).code === 0;

async function workspace(box) {
  await box.initRepo();
  return (await ensure(box, "job")).path;
}

const sleeper = (box, cwd, program = "sleep") => box.own(start([program, "600"], { cwd }));

function setClockAhead(box, hours, change) {
  const path = `${box.state}/activity/builder+s.json`;
  const lastSeenAt = new Date(Date.now() - hours * 3600_000).toISOString();
  box.write(
    path,
    JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(path)), lastSeenAt, ...change }),
  );
}

posixTest("a clock that jumps loses no agent, nor its tree", async (box) => {
  const cwd = await workspace(box);
  const { pid } = sleeper(box, cwd);
  await box.hook("builder", { event: "prompt", providerSession: "s", cwd, pid });
  setClockAhead(box, 24);
  equal((await box.json(["ls"]))[0].state, "working");
  // As a hook that is written with the library leaves it.
  setClockAhead(box, 24, { stamp: null });
  match((await box.error(REMOVE)).message, /in use by builder/);
}, linux);

posixTest(
  "from another pid namespace an agent holds its workspace, even after long silence",
  async (box) => {
    box.useProcesses();
    const cwd = await workspace(box);
    await box.hook("builder", { event: "prompt", providerSession: "s", cwd, pid: Deno.pid });
    const inside = (...args) => exec([...NAMESPACE, box.program, ...args], box.options());
    match((await inside("ls")).stdout, /^working/m);
    setClockAhead(box, 13);
    const { stderr } = await inside(...REMOVE);
    match(stderr, /in another container/);
    await box.ok(stderr.match(/`cleat (.*)`/)[1].replaceAll("'", "").split(" "));
    equal((await inside(...REMOVE)).code, 0);
  },
  { ignore: !hasNamespaces },
);

posixTest("a second process that resumes and leaves does not hide the first", async (box) => {
  const cwd = await workspace(box);
  const [one, two] = [sleeper(box), sleeper(box)];
  const send = ({ pid }, name, fields) => box.claude(name, "s", fields, { CLAUDE_PID: `${pid}` });
  const listed = async () => (await box.json(["ls"])).map(({ state, pid }) => [state, pid]);
  await send(one, "UserPromptSubmit", { cwd });
  await send(two, "SessionStart", { source: "resume" });
  equal((await box.error(REMOVE)).code, "occupied");
  await send(two, "SessionEnd");
  deepEqual(await listed(), [["working", one.pid]]);
  equal((await box.error(REMOVE)).code, "occupied");
  await send(one, "Stop", { cwd });
  await send(two, "UserPromptSubmit");
  await kill(two);
  deepEqual(await listed(), [["idle", one.pid]]);
  await send(two, "SessionEnd");
  await box.claude("UserPromptSubmit", "next", {}, { CLAUDE_PID: `${one.pid}` });
  deepEqual(await listed(), [["working", one.pid]]);
  await box.claude("SessionEnd", "next");
  await kill(one);
  deepEqual(await listed(), []);
});

posixTest(
  "an agent that is not wired holds its workspace, and other processes are only named",
  async (box) => {
    const path = await workspace(box);
    box.write(`${path}/src/a`, "");
    const run = async (name, ...args) => {
      const script = box.write(
        `${box.root}/my tools/${name}`,
        "#!/bin/sh\necho up; read -r never\n",
        0o755,
      );
      const child = box.own(
        start([script, ...args], {
          cwd: args.includes("-C") ? box.root : `${path}/src`,
          stdin: "piped",
          stdout: "piped",
        }),
      );
      await child.stdout.getReader().read();
      return child;
    };
    const [agent, daemon, editor] = [
      await run("gemini"),
      await run("codex", "app-server", "--managed-daemon"),
      await run("vim", "claude"),
    ];
    match(
      (await box.error(REMOVE)).message,
      new RegExp(`in use by gemini \\(pid ${agent.pid}\\)\\.`),
    );
    await kill(agent);
    const told = await run("codex", "-C", path.slice(box.root.length + 1));
    match((await box.error(REMOVE)).message, /in use by codex/);
    await kill(told);
    deepEqual((await box.json(REMOVE)).processes.sort(), [
      `codex (pid ${daemon.pid})`,
      `vim (pid ${editor.pid})`,
    ]);
  },
);

posixTest(
  "an agent cannot remove the tree that it stands in, unless it asks through its hook",
  async (box) => {
    const cwd = await workspace(box);
    fakeAgent(box);
    const payload = JSON.stringify({
      hook_event_name: "WorktreeRemove",
      session_id: "s",
      worktree_path: cwd,
    });
    const SCRIPT =
      `cleat workspace remove job; echo $?; echo '${payload}' | cleat workspace hook; echo $?`;
    const { stdout, stderr } = await exec(
      [`${box.root}/bin/claude`],
      box.options({ cwd, env: { SCRIPT } }),
    );
    match(stderr, /in use by claude \(pid/);
    equal(stdout, "1\n0\n");
  },
);

posixTest("an agent that starts during the teardown keeps its tree", async (box) => {
  const cwd = await workspace(box);
  const event = { event: "prompt", providerSession: "s", cwd, pid: sleeper(box).pid };
  const teardown = `echo '${JSON.stringify(event)}' | cleat hook builder`;
  await box.git(["config", "cleat.teardown", teardown]);
  match((await box.error(REMOVE)).message, /in use by builder/);
  equal(exists(`${cwd}/a.txt`), true);
});

posixTest("a hook asks for the boot only when a conversation comes to a process", async (box) => {
  box.write(
    `${box.root}/bin/cat`,
    `#!/bin/sh\necho >> ~/asked; exec '${findProgram("cat")}' "$@"`,
    0o755,
  );
  const path = `${box.state}/activity/builder+s.json`;
  const send = async (event, pid) => {
    await box.hook("builder", { event, providerSession: "s", pid });
    equal(JSON.parse(readText(path)).stamp.host, Deno.hostname());
    return readText(`${box.home}/asked`).length;
  };
  deepEqual([await send("prompt", 10), await send("stop", 10), await send("prompt")], [1, 1, 1]);
  deepEqual([await send("prompt", 11), await send("start", 11)], [2, 3]);
  // As after a restart of the machine, and on another that shares the state dir.
  for (
    const change of [{ lastSeenAt: "2001-01-01T00:00:00.000Z" }, {
      stamp: { host: "other", boot: "b", space: "s", uptime: 1 },
    }]
  ) {
    box.write(path, JSON.stringify({ ...JSON.parse(readText(path)), ...change }));
    await send("prompt", 11);
  }
  equal(await send("stop", 11), 5);
}, linux);

test("a removal takes the conversations that were lost there off the lists, and says so", async (box) => {
  await box.initRepo();
  const lose = async (name, kind) => {
    const { path: cwd } = await ensure(box, name);
    await applyToEpisode(box.state, {
      agent: "claude",
      providerSession: name,
      cwd,
      pid: 4000000,
      kind,
    });
  };
  await lose("x", "prompt");
  await lose("unprompted", "start");
  await lose("offered", "prompt");
  const listed = async () => (await box.json(["ls"])).map((e) => e.providerSession).sort();
  match((await box.run(["workspace", "remove", "x"])).stderr, /off the list .*`cleat resume \w+`/);
  equal((await box.json(["show", "x"])).endReason, "removed");
  await box.ok(["workspace", "prune", "--dry-run"]);
  deepEqual(await listed(), ["offered", "unprompted"]);
  await box.ok(["workspace", "prune"]);
  deepEqual(await listed(), ["offered"]);
});

test("an agent with no known process is not left to a stop that would refuse", async (box) => {
  await box.initRepo();
  const { path: cwd } = await ensure(box, "x");
  await applyToEpisode(box.state, { agent: "codex", providerSession: "s", cwd, kind: "prompt" });
  const { message } = await box.error(["workspace", "remove", "x"]);
  await box.ok(message.match(/`cleat (.*)`/)[1].split(" "));
  equal((await box.json(["workspace", "remove", "x"])).removed, true);
});

posixTest("resume brings back a workspace that was behind a link", async (box) => {
  fakeAgent(box);
  await box.initRepo();
  Deno.mkdirSync(`${box.home}/disk`);
  Deno.symlinkSync(`${box.home}/disk`, `${box.project}.cleat`);
  await box.ok(["open", "x", "-w", "--agent=claude"], { env: { SCRIPT: "talk s" } });
  await box.ok(["workspace", "remove", "x"]);
  match((await box.run(["resume", "x"])).stderr, /Brought back the workspace .*\/disk\/cleat\/x\n/);
});

// `merge --commit` and `--stop`, and what a merge says.
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { exists, readText } from "../../lib/system/files.ts";
import { readProcessTable } from "../../lib/system/processes.ts";
import { groupOf, start } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { kill, posixTest } from "../support/box.js";
import { fakeAgent, untilReady } from "../support/fake_agent.js";
import { ensure, makeMess, repoWithEnv, sh } from "../support/workspace.js";

const MERGE = ["workspace", "merge", "x"];
const filesOnMain = async (box) => await box.git(["ls-tree", "-rz", "--name-only", "main"]);
const runs = ({ pid }) => readProcessTable().has(pid);

function finishTest(name, body) {
  posixTest(name, async (box) => {
    await repoWithEnv(box);
    await sh(box, box.project, "git config user.name dev; git config user.email d@example.invalid");
    await body(box, (await ensure(box, "x")).path);
  });
}

/** A stand-in that began in `cwd`, once it has run `script`. */
async function agent(box, cwd, script) {
  if (!exists(`${box.root}/bin/claude`)) fakeAgent(box);
  const env = { SCRIPT: `${script}; wait_here`, CLAUDE_CODE_SESSION_ATTENDED: "1" };
  const child = start([`${box.root}/bin/claude`], {
    ...box.options({ env, cwd }),
    stdout: "piped",
    stderr: "null",
    detached: true,
  });
  box.own(groupOf(child));
  await untilReady(child);
  return child;
}

finishTest("--commit lands what is left, but no ignored or copied file", async (box, path) => {
  await makeMess(box, path);
  box.write(`${path}/.gitignore`, "*.log\n");
  box.write(`${path}/debug.log`, "");
  await box.git(["add", ".env"], path);
  const { committed, to, removal } = await box.json([...MERGE, "--commit=-Fix `it`"]);
  deepEqual([committed, await box.git(["log", "-1", "--format=%s"])], [to, "-Fix `it`"]);
  equal(await filesOnMain(box), ".gitignore\0.worktreeinclude\0a.txt\0new dir/é.txt\0");
  deepEqual([removal.savedRef, readText(`${removal.trash}/.env`)], [null, "KEY=main"]);
});

finishTest("a commit that a hook refuses shows its words, and lands nothing", async (box, path) => {
  box.write(`${path}/work`, "");
  const hook = box.write(".git/hooks/pre-commit", "#!/bin/sh\necho lint says no; exit 1", 0o755);
  const { code, output } = await box.error([...MERGE, "--commit=Work"]);
  deepEqual([code, output], ["commit_failed", "lint says no"]);
  box.write(hook, "#!/bin/sh\necho lint says yes", 0o755);
  match((await box.run([...MERGE, "--commit=Work", "--keep"])).stderr, /lint says yes/);
  equal(
    await box.ok([...MERGE, "--commit=Nothing is left"]),
    "The job is already merged into main. Its workspace is removed.",
  );
});

finishTest("--commit refuses conflict markers and an inner repository", async (box, path) => {
  await sh(box, path, "git init -q inner; git -C inner commit -q --allow-empty -m Inner");
  match((await box.error([...MERGE, "--commit=Work"])).message, /inner\/ .* repository of its own/);
  await sh(
    box,
    path,
    `rm -rf inner; echo one >a.txt; git stash -q; echo two >a.txt; git commit -qam Two
    git stash pop || true`,
  );
  match((await box.error([...MERGE, "--commit=Work"])).message, /unresolved conflict in a.txt/);
});

finishTest("a conflict names its files, and its advice resolves it", async (box, path) => {
  box.write(`${path}/a.txt`, "ours\n");
  await box.commit(box.project, "a.txt", "theirs\n");
  const { files, message } = await box.error([...MERGE, "--commit=Work"]);
  deepEqual(files, ["a.txt"]);
  await sh(box, box.project, `${message.match(/`(git .*?)`/)[1]} || true`);
  await sh(box, path, "echo both >a.txt; git commit -qa --no-edit");
  await box.ok([...MERGE, "--commit=Work"]);
  equal(readText(`${box.project}/a.txt`), "both\n");
});

finishTest("--stop ends the job's idle agents, and only once it has landed", async (box, path) => {
  const idle = await Promise.all(
    ["a", "b"].map((id) => agent(box, path, `talk ${id}; ev Stop ${id}`)),
  );
  box.write(`${path}/work`, "");
  const finish = [...MERGE, "--commit=Work", "--stop"];
  const failed = await box.error([...finish, "--", "sh", "-c", "echo out; echo err >&2; exit 1"]);
  deepEqual([failed.code, failed.output], ["check_failed", "out\nerr\n"]);
  ok(idle.every(runs));
  const { stdout, stderr } = await box.run(finish);
  match(stdout, /^Merged into main: \S+ Stopped claude.*claude\. Removed the workspace\.\n$/);
  deepEqual([stderr, exists(path), await box.json(["resume"])], ["", false, []]);
  await Promise.all(idle.map(({ status }) => status));
});

finishTest("nothing is committed or stopped under an agent that works", async (box, path) => {
  const busy = await agent(box, path, "talk a");
  box.write(`${path}/work`, "");
  equal((await box.error([...MERGE, "--commit=Work", "--stop"])).code, "occupied");
  deepEqual([await box.git(["status", "--porcelain"], path), runs(busy)], ["?? work", true]);
});

finishTest("--stop waits for a hook of the user's that decides on the turn", async (box, path) => {
  const [began, done] = [`${box.root}/began`, `${box.root}/done`];
  const check = box.write(
    `${box.root}/check`,
    `#!/bin/sh\n: >${began}; until [ -e ${done} ]; do sleep 0.05; done`,
    0o755,
  );
  const deciding = await agent(
    box,
    path,
    `talk a
    echo '{"hook_event_name":"Stop","session_id":"a"}' | cleat run-hook --agent claude --on stop -- ${check} &
    until [ -e ${began} ]; do sleep 0.05; done; ev Stop a`,
  );
  await box.commit(path, "work");
  equal((await box.error([...MERGE, "--stop"])).code, "occupied");
  ok(runs(deciding));
  box.write(done, "");
  await box.ok(["wait", "a"]);
  equal((await box.json([...MERGE, "--stop"])).stopped.length, 1);
});

finishTest("--stop spares an agent that has got a prompt since the landing", async (box, path) => {
  const late = await agent(box, path, "talk a; ev Stop a");
  const prompt = JSON.stringify({
    hook_event_name: "UserPromptSubmit",
    session_id: "a",
    cwd: path,
  });
  const hook = `#!/bin/sh\necho '${prompt}' | CLAUDE_PID=${late.pid} cleat hook claude`;
  box.write(".git/hooks/post-merge", hook, 0o755);
  await box.commit(path, "work");
  const { stopped, keptBecause } = await box.json([...MERGE, "--stop"]);
  deepEqual([stopped, runs(late)], [[], true]);
  match(keptBecause, /working/);
});

finishTest("--stop spares an agent that began outside the workspace", async (box, path) => {
  const visitor = await agent(box, box.project, `talk a; cd '${path}'; ev Stop a`);
  await box.commit(path, "work");
  const { stopped, removal } = await box.json([...MERGE, "--stop"]);
  deepEqual([stopped, removal, runs(visitor)], [[], null, true]);
});

finishTest("an agent that cannot be ended keeps the workspace of a merge", async (box, path) => {
  await applyToEpisode(box.state, { agent: "bot", providerSession: "a", kind: "start", cwd: path });
  await box.commit(path, "work");
  const { code, stdout, stderr } = await box.run([...MERGE, "--stop"]);
  equal(code, 0);
  match(stdout, /^Merged into main.*\nKept the workspace/);
  match(stderr, /Cannot stop/);
});

finishTest(
  "an agent that was killed in mid-turn does not hold up the merge after its resume",
  async (box, path) => {
    await box.commit(path, "f", "work");
    const [killed, resumed] = [box.idleProcess(), box.idleProcess()];
    const send = (kind, { pid }, more) =>
      applyToEpisode(box.state, {
        agent: "bot",
        providerSession: "s",
        cwd: path,
        kind,
        pid,
        ...more,
      });
    await send("prompt", killed);
    await send("start", resumed, { source: "resume" });
    equal((await box.error(MERGE)).code, "occupied");
    await kill(killed);
    equal((await box.json(MERGE)).target, "main");
  },
);

// Every command takes every form of `<job>`, from any folder.
import { exists } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest, until } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { ensure } from "../support/workspace.js";

/** A test in the project `api`, beside a second repository `shop`. */
function namingTest(name, body) {
  posixTest(name, async (box) => {
    const launches = fakeAgent(box);
    const [api, shop] = ["api", "shop"].map((each) => `${box.root}/${each}`);
    for (const dir of [api, shop]) {
      await box.git(["init", "-qb", "main", dir], box.root);
      await box.commit(dir, "first");
    }
    const open = (args, cwd, SCRIPT) =>
      box.run(["open", "--agent=claude", ...args], { cwd, env: { SCRIPT } });
    await body({ box, api, shop, launches, open, tree: `${api}.cleat/cleat/limits` });
  });
}

const WORK =
  "talk s; echo x >x; git add x; git -c user.name=a -c user.email=a@b commit -qm x; ev SessionEnd s";

namingTest("every form of a job reaches it, from any folder", async (t) => {
  const { box, api, shop, tree } = t;
  await t.open(["limits", "-w"], api, WORK);
  const [{ id }] = await box.json(["log"]);
  const forms = ["limits", "api/limits", tree, id, id.slice(-5), "s"];
  for (const cwd of [api, shop, box.root, tree]) {
    for (const form of forms) {
      equal((await box.json(["show", form], { cwd })).id, id, `show ${form} in ${cwd}`);
      const { files } = await box.json(["diff", form, "--stat"], { cwd });
      deepEqual(files.map(({ path }) => path), ["x"], `diff ${form} in ${cwd}`);
    }
  }
  for (const form of ["api/limits", tree, id.slice(-5)]) await t.open([form], shop, "");
  deepEqual(t.launches().slice(1), Array(3).fill([tree, "--resume=s"]));
});

namingTest("`open` goes to a job that runs, by any text that `ls` prints", async (t) => {
  const { box, api, shop } = t;
  const env = { CLEAT_GO: `echo "$CLEAT_EPISODE" >>${box.root}/visits` };
  await running(box, ["open", "x", "--agent=claude"], "talk named; wait_here");
  const CLAUDE_PID = String(box.idleProcess().pid);
  await box.claude("UserPromptSubmit", "plain", { cwd: api }, { CLAUDE_PID });
  const rows = await box.json(["ls"]);
  for (const { job, id } of rows) {
    for (const form of [job, `…${job.slice(1)}`, id.slice(-5)]) {
      const { via, episode } = await box.json(["open", form], { cwd: shop, env });
      deepEqual([via, episode.id], ["command", id], form);
    }
  }
  equal((await box.error(["open", "x"])).code, "busy");
  equal((await box.error(["open", "x", "--prompt=more"])).code, "busy");
  deepEqual([rows.length, t.launches().length], [2, 1]);
  // A job that is plainly new may have the name of another project's folder.
  await t.open(["api", "-w"], shop, "");
  deepEqual(t.launches()[1], [`${shop}.cleat/cleat/api`]);
});

namingTest("a name that two other projects have is refused with the choices", async (t) => {
  const { box, api, shop } = t;
  await t.open(["fix"], api, "talk a; ev SessionEnd a");
  await t.open(["fix"], shop, "talk b; ev SessionEnd b");
  const { code, message } = await box.error(["show", "fix"], { cwd: box.root });
  equal(code, "ambiguous");
  for (const { id } of await box.json(["log"])) match(message, new RegExp(id.slice(-5)));
  equal((await box.json(["show", "fix"], { cwd: shop })).providerSession, "b");
  equal((await box.json(["show", "api/fix"], { cwd: shop })).providerSession, "a");
  match((await box.error(["diff", "api/fix"], { cwd: shop })).message, /has no workspace/);
});

namingTest(
  "a removal or a second merge never reaches another project by a bare name",
  async (t) => {
    const { box, api, shop, tree } = t;
    await box.ok(["workspace", "ensure", "limits"], { cwd: api });
    await box.commit(tree, "theirs");
    const { stderr } = await box.run(["workspace", "remove", "limits"], { cwd: shop });
    match(stderr, /api\/limits/);
    const own = (await box.ok(["workspace", "ensure", "limits"], { cwd: shop })).trim();
    await box.commit(own, "ours");
    match(await box.ok(["merge", "limits"], { cwd: shop }), /^Merged into main/);
    match(await box.ok(["merge", "limits"], { cwd: shop }), /^The job is already merged/);
    deepEqual([exists(tree), exists(`${api}/theirs`), exists(`${shop}/ours`)], [true, false, true]);
    await box.ok(["merge", "api/limits"], { cwd: shop });
    equal(exists(`${api}/theirs`), true);
  },
);

namingTest("a bare name stays in its project when two others have it", async (t) => {
  const { box, api, shop, tree } = t;
  const cwd = `${box.root}/third`;
  await box.git(["init", "-qb", "main", cwd], box.root);
  await box.commit(cwd, "first");
  await t.open(["limits", "-w"], api, WORK);
  await box.ok(["workspace", "ensure", "limits"], { cwd: shop });
  const { code, stderr } = await box.run(["workspace", "remove", "limits"], { cwd });
  equal(code, 0);
  for (const job of [/api\/limits/, /shop\/limits/]) match(stderr, job);
  await box.commit((await box.ok(["workspace", "ensure", "limits"], { cwd })).trim(), "ours");
  await box.ok(["merge", "limits"], { cwd });
  match(await box.ok(["merge", "limits"], { cwd }), /^The job is already merged/);
  deepEqual([exists(tree), exists(`${shop}.cleat/cleat/limits`)], [true, true]);
});

namingTest(
  "a second merge stays in its project when only a conversation tells of the other",
  async (t) => {
    const { box, api, shop, tree } = t;
    await t.open(["limits", "-w"], api, WORK);
    await box.ok(["workspace", "remove", "limits"], { cwd: api });
    await box.commit(
      (await box.ok(["workspace", "ensure", "limits"], { cwd: shop })).trim(),
      "ours",
    );
    await box.ok(["merge", "limits"], { cwd: shop });
    match(await box.ok(["merge", "limits"], { cwd: shop }), /^The job is already merged/);
    equal(exists(tree), false);
  },
);

namingTest("a removal does not reach another project by a title that is a name", async (t) => {
  const { box, api, shop, tree } = t;
  await box.ok(["workspace", "ensure", "limits"], { cwd: api });
  await box.claude("UserPromptSubmit", "s", { cwd: tree, session_title: "limits" });
  const { code, stderr } = await box.run(["workspace", "remove", "limits", "--force"], {
    cwd: shop,
  });
  deepEqual([code, exists(tree)], [0, true]);
  match(stderr, /api\/limits/);
});

namingTest("a merged job is shown and resumed by its name, and `open` starts anew", async (t) => {
  const { box, api, tree } = t;
  const inApi = { cwd: api, env: { SCRIPT: "" } };
  await t.open(["limits", "-w"], api, WORK);
  await box.ok(["merge", "limits"], inApi);
  deepEqual([await box.json(["name", "list"], inApi), exists(tree)], [[], false]);
  equal((await box.json(["show", "limits"], inApi)).providerSession, "s");

  await box.ok(["resume", "limits"], inApi);
  deepEqual(t.launches()[1], [tree, "--resume=s"]);
  equal((await box.json(["name", "get", "limits"], inApi)).token, "s");

  await box.ok(["merge", "limits"], inApi);
  const { stderr } = await t.open(["limits"], api, "talk new; ev SessionEnd new");
  match(stderr, /was merged .* starts a new job.* cleat resume s\n/);
  deepEqual(t.launches()[2], [tree]);
  equal((await box.json(["show", "limits"], inApi)).providerSession, "new");
});

namingTest("`gc` drops the name of a merged job with its history, and no other", async (t) => {
  const { box, api } = t;
  await t.open(["kept"], api, "talk k; ev SessionEnd k");
  await t.open(["limits", "-w"], api, WORK);
  await box.ok(["merge", "limits"], { cwd: api });
  const names = () => Object.keys(box.stateFiles(`${box.state}/names`)).length;
  await box.ok(["gc"]);
  equal(names(), 2);
  await until("the name to go", async () => {
    await box.ok(["gc"], { env: { CLEAT_RETENTION: "1s" } });
    return names() < 2;
  });
  await box.ok(["gc"], { env: { CLEAT_RETENTION: "1s" } });
  equal((await box.json(["name", "get", "kept"], { cwd: api })).token, "k");
});

namingTest("a job is reached right after /clear", async ({ box }) => {
  const env = { CLAUDE_PID: String(box.idleProcess().pid) };
  await box.claude("UserPromptSubmit", "old", {}, env);
  await box.ok(["name", "bind", "fix", "--episode=old"]);
  await box.claude("SessionEnd", "old", { reason: "clear" }, env);
  await box.claude("SessionStart", "new", { source: "clear" }, env);
  const [{ job, name }] = await box.json(["ls"]);
  equal(name, "fix");
  for (const form of [name, job]) equal((await box.json(["show", form])).providerSession, "new");
});

namingTest("a project that has moved keeps its jobs and its history", async (t) => {
  const { box, api } = t;
  await t.open(["limits", "-w"], api, WORK);
  await box.claude("UserPromptSubmit", "plain", { cwd: api });
  await box.claude("SessionEnd", "plain", { cwd: api });
  const cwd = `${box.root}/moved`;
  Deno.renameSync(api, cwd);
  equal((await box.json(["wait", "moved/limits"], { cwd }))[0].providerSession, "s");
  const ended = await box.json(["log", "--here"], { cwd });
  deepEqual(ended.map((each) => each.providerSession).sort(), ["plain", "s"]);
  await box.ok(["merge", "moved/limits"], { cwd });
  equal(exists(`${cwd}/x`), true);
});

namingTest("`open` starts in a workspace that has had no conversation", async (t) => {
  const { box, shop } = t;
  await box.initRepo();
  const { path } = await ensure(box, "feat/login");
  await t.open(["feat/login"], box.project, "");
  await t.open([path], shop, "");
  deepEqual(t.launches(), [[path], [path]]);
});

namingTest("a job that a reboot ends right after /clear comes back, once", async (t) => {
  const { box } = t;
  const clear = `printf '{"hook_event_name":"SessionStart","session_id":"new","source":"clear"}' |
    cleat hook claude`;
  const script = `talk old; ev SessionEnd old; ${clear}; wait_here`;
  const child = await running(box, ["open", "x", "--agent=claude"], script);
  Deno.kill(-child.pid, "SIGHUP");
  await child.status;
  deepEqual((await box.json(["resume"])).map(({ name }) => name), ["x"]);
  deepEqual((await box.json(["log"])).map(({ exitCode }) => exitCode), [null]);
  await box.ok(["resume", "x"], { env: { SCRIPT: "talk old; ev SessionEnd old" } });
  deepEqual([t.launches()[1][1], await box.json(["resume"])], ["--resume=old", []]);
});

for (const signal of ["SIGHUP", "SIGKILL"]) {
  namingTest(`a job that ${signal} ends before it took its prompt stays listed`, async (t) => {
    const { box } = t;
    await box.initRepo();
    for (const name of ["again", "dropped"]) {
      const args = ["open", name, "-w", "--agent=claude", "--say=Begin"];
      const child = await running(box, args, "wait_here");
      await until("its row", async () => (await box.json(["ls"])).some((e) => e.name === name));
      Deno.kill(-child.pid, signal);
      await child.status;
    }
    await box.ok(["gc"]);
    const isLost = async () => (await box.ok(["ls"])).match(/^lost.*It never took/gm)?.length === 2;
    await until("both to be lost", isLost);
    equal((await box.error(["resume", "again"])).code, "cannot_resume");
    await t.open(["again"], box.project, "talk s; ev SessionEnd s");
    deepEqual(t.launches()[2], [`${box.project}.cleat/cleat/again`]);
    await box.ok(["stop", "dropped"]);
    deepEqual(await box.json(["ls"]), []);
  });
}

namingTest("outside git, `open` goes back to the one job of that name", async (t) => {
  await t.open(["limits", "-w"], t.api, WORK);
  await t.open(["limits"], t.box.root, "");
  deepEqual(t.launches()[1], [t.tree, "--resume=s"]);
});

namingTest("a workspace that has no conversation is not called unknown", async ({ box, api }) => {
  await box.ok(["workspace", "ensure", "bare"], { cwd: api });
  const said = async (job) => (await box.error(["show", job], { cwd: api })).message;
  match(await said("bare"), /No agent has worked .* `cleat open bare`/);
  match(await said("baer"), /There is no job/);
});

namingTest("`resume` links a workspace to its project again after a move", async (t) => {
  const { box, api, tree } = t;
  await t.open(["limits", "-w"], api, WORK);
  const cwd = `${box.root}/moved`;
  Deno.renameSync(api, cwd);
  equal((await box.json(["log"], { cwd }))[0].job, "api/limits");
  await box.ok(["resume", "limits"], { cwd, env: { SCRIPT: "" } });
  equal(await box.git(["status", "--short"], tree), "");
});

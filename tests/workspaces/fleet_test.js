import { exists, readText } from "../../lib/system/files.ts";
import { Fleet } from "../../scripts/lib/fleet.ts";
import { check, exec, ROOT } from "../../scripts/lib/task.ts";
import { raceForJobs } from "../../scripts/stress/claims.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { kill, posixTest, times, until } from "../support/box.js";
import { runSource } from "../support/source.js";
import { makeMess, repoWithEnv, stateOf } from "../support/workspace.js";

const job = (id) => ["--key", "job", "--external-id", `${id}`];
const outcome = ({ error }) => [error?.code, error?.retryable];

function fleetTest(name, body) {
  posixTest(name, async (box) => {
    await repoWithEnv(box);
    const fleet = await Fleet.start(box);
    await body(box, fleet, await fleet.worker("a"), await fleet.worker("b"));
  });
}

posixTest(
  "workers whose claims arrive together get one creator and one base [long]",
  async (box) => {
    await box.initRepo();
    const fleet = await Fleet.start(box);
    // No push lands until all have seen the job free.
    const barrier = `#!/bin/sh
echo >> arrived
until [ $(wc -l < arrived) -ge 3 ]; do sleep 0.05; done`;
    box.write(`${fleet.dir}/hooks/pre-receive`, barrier, 0o755);
    await raceForJobs(box, fleet, 3, 1);
  },
);

fleetTest(
  "a worker checkpoints and is killed, and a new clone goes on with its files [long]",
  async (box, fleet, a) => {
    const { path } = await a.ensure();
    await box.commit(path, "committed");
    await makeMess(box, path);
    box.write(`${path}/.env`, "SECRET");
    const before = await stateOf(box, path);
    const worker = new Deno.Command("sh", {
      args: ["-c", "cleat workspace checkpoint x; exec sleep 600"],
      ...box.options(a.options),
      stdout: "piped",
    }).spawn();
    await worker.stdout.getReader().read();
    await kill(worker);
    box.remove(`${box.root}/a`);

    const next = await (await fleet.worker("c")).ensure();
    deepEqual([next.created, await stateOf(box, next.path)], [false, before]);
    ok(
      !(await box.git(["cat-file", "--batch-all-objects", "--batch"], fleet.dir)).includes(
        "SECRET",
      ),
    );
  },
);

fleetTest(
  "a worker that is behind keeps its files and a ref, and one that changed nothing catches up [long]",
  async (box, _, a, b) => {
    const [here, there] = [(await a.ensure()).path, (await b.ensure()).path];
    box.write(`${here}/from-a`, "a");
    await a.run("checkpoint", "x");
    await box.commit(there, "committed-by-b");
    box.write(`${there}/from-b`, "b");
    for (const result of [await b.run("checkpoint", "x"), await b.ensure()]) {
      deepEqual(outcome(result), ["stale_head", false]);
      equal(
        await box.git([
          "show",
          `${result.error.message.match(/refs\/cleat\/saved\S*\w/)[0]}:from-b`,
        ], b.cwd),
        "b",
      );
    }
    equal(readText(`${there}/from-b`), "b");

    await b.run("remove", "x");
    await b.run("ensure", "x");
    deepEqual(await stateOf(box, there), await stateOf(box, here));
    Deno.renameSync(`${there}/from-a`, `${there}/renamed`);
    equal((await b.run("checkpoint", "x")).remote, "origin");
    await a.ensure();
    deepEqual(await stateOf(box, here), await stateOf(box, there));
    deepEqual(outcome(await a.run("checkpoint", "x")), [undefined, undefined]);
  },
);

fleetTest(
  "a push whose answer was lost converges on the retry [long]",
  async (box, fleet, a, b) => {
    const hook = `${fleet.dir}/hooks/reference-transaction`;
    const loseAnswer = async (call) => {
      box.write(hook, '#!/bin/sh\n[ "$1" = committed ] && rm "$0" && kill -9 0\nexit 0', 0o755);
      deepEqual(outcome(await call()), ["remote_unreachable", true]);
      await fleet.up();
    };
    await loseAnswer(a.ensure);
    equal((await b.ensure()).created, false);
    const { path, created } = await a.ensure();
    deepEqual([created, (await a.ensure()).created], [true, false]);
    box.write(`${path}/f`, "1");
    await loseAnswer(() => a.run("checkpoint", "x"));
    box.write(`${path}/f`, "2");
    await a.run("checkpoint", "x");
    equal(readText(`${(await b.ensure()).path}/f`), "2");
  },
);

fleetTest(
  "with the daemon stopped in mid-run and started again, retries converge and lose nothing [long]",
  async (box, fleet, a, b) => {
    const workers = [a, b, await fleet.worker("c"), await fleet.worker("d")];
    let failures = 0;
    let finished = 0;
    const retry = (call) =>
      until("a retry to succeed", async () => {
        const result = await call();
        ok(!result.error || result.error.retryable, result.error?.message);
        return result.error ? void failures++ : result;
      });
    const work = times(4, async (i) => {
      const created = [];
      for (let step = 0; step < 3; step++) {
        created.push((await retry(() => workers[i].ensure(`shared${step}`))).created);
        box.write(`${(await retry(() => workers[i].ensure(`own${i}`))).path}/step${step}`, "done");
        await retry(() => workers[i].run("checkpoint", `own${i}`));
        finished++;
      }
      return created;
    });
    await until("some progress", () => finished);
    await fleet.down();
    await until("some failures", () => failures >= 4);
    // The kill may have caught the server with a ref locked, which is for its operator to clear.
    await check(["find", fleet.dir, "-name", "*.lock", "-delete"]);
    await fleet.up();
    const created = await work;
    deepEqual([0, 1, 2].map((step) => created.filter((c) => c[step]).length), [1, 1, 1]);
    const fresh = await fleet.worker("e");
    for (let i = 0; i < 4; i++) {
      equal(
        await box.git(["ls-files", "--others"], (await fresh.ensure(`own${i}`)).path),
        "step0\nstep1\nstep2",
      );
    }
  },
);

fleetTest(
  "an unreachable or silent remote is retryable, and never a local claim",
  async (box, fleet, a) => {
    a.options.env.CLEAT_REMOTE_TIMEOUT = "1";
    fleet.signal("SIGSTOP");
    match((await a.ensure()).error.message, /no answer for 1 s/);
    await fleet.down();
    deepEqual(outcome(await a.ensure()), ["remote_unreachable", true]);
    deepEqual([await box.git(["for-each-ref", "refs/cleat"], a.cwd), exists(`${a.cwd}.cleat`)], [
      "",
      false,
    ]);
  },
);

fleetTest("another scheme and a server's refusal are terminal", async (box, fleet, a, b) => {
  deepEqual(outcome(await b.ensure((await a.ensure(...job(1))).workspaceName)), [
    "scheme_mismatch",
    false,
  ]);
  box.write(`${fleet.dir}/hooks/pre-receive`, "#!/bin/sh\nexit 1", 0o755);
  deepEqual(outcome(await b.ensure()), ["remote_refused", false]);
});

fleetTest(
  "remove leaves the job on the remote, and retire takes it away [long]",
  async (box, fleet, a, b) => {
    const { path } = await a.ensure();
    box.write(`${path}/f`, "kept");
    const { commit: id } = await a.run("checkpoint", "x");
    await b.ensure();
    await b.run("remove", "x");
    deepEqual(
      (await b.run("list", "--remote", "origin")).map((w) => [w.workspaceName, w.checkpoint]),
      [["x", id]],
    );
    const { savedRef } = await b.run("retire", "x", "--remote=origin");
    equal(await box.git(["show", `${savedRef}:f`], b.cwd), "kept");
    equal(await box.git(["for-each-ref", "refs/cleat"], fleet.dir), "");
    deepEqual([
      (await b.run("retire", "x", "--remote=origin")).retired,
      await b.run("list", "--remote"),
    ], [false, []]);
    match((await a.run("checkpoint", "x")).error.message, /was retired/);
  },
);

posixTest(
  "git never asks for a password, and credentials reach no message or record",
  async (box) => {
    await box.initRepo();
    await using server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      () => new Response(null, { status: 401, headers: { "www-authenticate": 'Basic realm="x"' } }),
    );
    const host = `127.0.0.1:${server.addr.port}/acme/app.git`;
    await box.git(["remote", "add", "origin", "none"]);
    for (
      const url of [
        `http://${host}`,
        `http://SECRET@${host}`,
        `http://dev:SECRET@${host}?token=SECRET`,
      ]
    ) {
      await box.git(["remote", "set-url", "origin", url]);
      for (const remote of ["origin", url]) {
        const { code, message } = await box.error(["workspace", "ensure", "x", "--remote", remote]);
        deepEqual([code, /SECRET/.test(message)], [
          remote === url ? "unknown_remote" : "remote_refused",
          false,
        ], message);
      }
    }
    ok(
      !/SECRET/.test(
        await box.ok(["workspace", "ensure", "x", "--json"]) + JSON.stringify(box.stateFiles()),
      ),
    );
  },
);

for (const language of ["shell", "TypeScript"]) {
  fleetTest(
    `the ${language} orchestrator of the manual outlasts an outage, and goes on from another machine [long]`,
    async (box, fleet, a, b) => {
      const script = `${ROOT}/docs/recipes/worker.${language === "shell" ? "sh" : "ts"}`;
      // It exits 0 once the job is done, and otherwise 1.
      const step = box.write(
        `${box.root}/step`,
        "#!/bin/sh\necho step >> progress; [ $(wc -l < progress) -ge 3 ]",
        0o755,
      );
      const run = async ({ options }, generation) =>
        language === "shell"
          ? await exec(["sh", script, "T-7", generation, "2", step], box.options(options))
          : await runSource(box, ["-A", script, "T-7", generation, "2", step], options);
      await fleet.down();
      let first;
      await fleet.hangUpOn(() => first = run(a, "1"));
      await fleet.up();
      equal((await first).code, 1);
      equal((await run(b, "1")).code, 0);
      const progress = async () =>
        (await Array.fromAsync(
          await a.run("list", "--remote"),
          (w) => box.git(["show", `${w.checkpoint}:progress`], a.cwd),
        )).sort();
      deepEqual(await progress(), ["step\nstep\nstep"]);
      await run(b, "2");
      deepEqual(await progress(), ["step\nstep", "step\nstep\nstep"]);
    },
  );
}

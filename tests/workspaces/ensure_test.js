import { exists, listDir, readText } from "../../lib/base/files.ts";
import { sleep } from "../../lib/base/time.ts";
import { deepEqual, equal, match, notEqual, ok } from "../support/assert.js";
import { kill, posixTest, test, times, until } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { ensure, repoWithEnv } from "../support/workspace.js";
import * as fc from "fast-check";

const JOB = ["--key", "login", "--external-id", "T-7"];
const failure = (box, ...args) => box.error(["workspace", "ensure", ...args]);

test("ensure prints the path, and its binding wins over a base that has moved", async (box) => {
  await box.initRepo();
  const base = await box.git(["rev-parse", "HEAD"]);
  const first = await ensure(box, "feat/login");
  deepEqual([first.path, first.branch, first.base, first.created], [
    `${box.project}.cleat/cleat/feat+login`,
    "cleat/feat+login",
    base,
    true,
  ]);
  await box.commit(box.project, "later");
  await box.git(["remote", "add", "origin", "https://host.invalid/acme/app"]);
  deepEqual(await ensure(box, "feat/login", "--base", "main"), { ...first, created: false });
  box.remove(box.state);
  equal(
    await box.ok(["workspace", "ensure", "feat+login"], {
      cwd: first.path,
      env: { GIT_DIR: "/nowhere" },
    }),
    first.path,
  );
});

test("the stored binding is checked against the request", async (box) => {
  await box.initRepo();
  const job = await ensure(box, ...JOB);
  deepEqual(await ensure(box, ...JOB.with(1, "other-key")), { ...job, created: false });
  for (const name of [job.workspaceName, job.fingerprint]) {
    equal((await failure(box, name)).code, "scheme_mismatch");
  }
  await ensure(box, "x", "--repo", "a/b");
  equal((await failure(box, "x", "--repo", "c/d")).code, "binding_mismatch");
  const others = [[...JOB, "--generation", "2"], [...JOB, "--namespace", "n"], [
    "x",
    "--namespace",
    "n",
  ]];
  const all = [job, ...await Array.fromAsync(others, (args) => ensure(box, ...args))];
  deepEqual([new Set(all.map((w) => w.path)).size, new Set(all.map((w) => w.branch)).size], [4, 4]);
});

test("two clones of one origin do not mix, with spaces in their paths", async (box) => {
  await box.initRepo();
  for (const cwd of [`${box.home}/my clone`, `${box.home}/other clone`]) {
    await box.git(["clone", "-q", box.project, cwd]);
    const { path, created } = await box.json(["workspace", "ensure", "x"], { cwd });
    deepEqual([path, created], [`${cwd}.cleat/cleat/x`, true]);
  }
});

posixTest(
  "32 racers get one worktree, one creator and one set-up, and wait for it",
  async (box) => {
    await box.initRepo();
    const setup = ["--", "sh", "-c", "echo noise; sleep 1; echo run >> runs"];
    const runs = await times(32, async () => {
      const run = await box.run(["workspace", "ensure", ...JOB, "--json", ...setup]);
      const workspace = JSON.parse(run.stdout);
      equal(readText(`${workspace.path}/runs`), "run\n");
      return { ...run, ...workspace };
    });
    deepEqual([new Set(runs.map((r) => r.path)).size, runs.filter((r) => r.created).length], [
      1,
      1,
    ]);
    equal(runs.filter((r) => r.stderr.includes("noise")).length, 1);
    ok(runs.some((r) => r.stderr.includes("Waiting for another cleat")));
    equal((await box.json(["workspace", "list"])).length, 2);
  },
);

test("16 different names at once all succeed, over 10 rounds", async (box) => {
  await box.initRepo();
  await box.git(["clone", "-q", box.project, `${box.home}/clone`]);
  for (let round = 0; round < 10; round++) {
    await times(16, async (i) => {
      const path = await box.ok(
        ["workspace", "ensure", `r${round}-${i}`, "--base", "origin/main"],
        { cwd: `${box.home}/clone` },
      );
      equal(readText(`${path}/a.txt`), "a\n");
    });
  }
});

posixTest("a set-up that failed or was killed runs again, and never beside itself", async (box) => {
  await box.initRepo();
  const path = `${box.project}.cleat/cleat/x`;
  const { code, retryable } = await failure(box, "x", "--", "false");
  deepEqual([code, retryable], ["setup_failed", true]);
  const cleat = box.spawn([
    "workspace",
    "ensure",
    "x",
    "--",
    "sh",
    "-c",
    "sleep 0.2; echo $$ > pid; sleep 600",
  ]);
  const pid = await until("the set-up", () => readText(`${path}/pid`)?.trim());
  await kill(cleat);
  for (const _ of [1, 2]) {
    await ensure(
      box,
      "x",
      "--",
      "sh",
      "-c",
      `echo "run$(ps -o stat= -p ${pid} | grep -v Z)" >> runs`,
    );
  }
  equal(readText(`${path}/runs`), "run\n");
});

posixTest(
  "after each of 100 kills, the next ensure gives a whole tree and git fetch works",
  async (box) => {
    const files = Object.fromEntries(
      Array.from({ length: 40 }, (_, i) => [`d${i % 8}/${i}`, `${i}`]),
    );
    await repoWithEnv(box, files);
    await box.git(["remote", "add", "origin", box.project]);
    const timed = async (
      work,
      start = performance.now(),
    ) => (await work(), performance.now() - start);
    // Nothing happens before the program has loaded, so the kills aim at the rest of a run.
    const [idle, whole] = [
      await timed(() => box.ok(["--version"])),
      await timed(() => ensure(box, "timing")),
    ];
    for (
      const [i, permille] of (await fc.sample(fc.noBias(fc.nat(1000)), { seed: 6, numRuns: 100 }))
        .entries()
    ) {
      const cleat = box.spawn(["workspace", "ensure", `k${i}`], {}, { detached: true });
      cleat.ref();
      await sleep(idle * 0.8 + (whole - idle * 0.8) * permille / 1000);
      // Half of the time git dies too, and otherwise it runs on.
      await kill(
        i % 2 ? cleat : { kill: (signal) => Deno.kill(-cleat.pid, signal), status: cleat.status },
      );
      const { path } = await ensure(box, `k${i}`);
      equal(
        await box.git(["status", "--porcelain", "--branch", "--ignored"], path),
        `## cleat/k${i}\n!! .env`,
      );
      await box.git(["fetch", "-q"]);
    }
    ok(!/locked|prunable/.test(await box.git(["worktree", "list"])));
  },
);

posixTest("a half-made worktree is repaired, by a call for another name too", async (box) => {
  await box.initRepo();
  const hook = box.write(
    ".git/hooks/post-checkout",
    "#!/bin/sh\nrm a.txt; touch ../../../stuck; sleep 600",
    0o755,
  );
  const cleat = box.spawn(["workspace", "ensure", "x"]);
  await until("the hook", () => exists(`${box.home}/stuck`));
  await kill(cleat);
  box.remove(hook);
  await ensure(box, "y");
  deepEqual(listDir(`${box.project}/.git/worktrees`), ["y"]);
  const { path, created } = await ensure(box, "x");
  deepEqual([readText(`${path}/a.txt`), created], ["a\n", true]);
});

posixTest(
  "a folder deleted from outside comes back with its commits and staged files",
  async (box) => {
    await repoWithEnv(box);
    const setup = ["--", "touch", "ready.log"];
    const { path } = await ensure(box, "x", ...setup);
    await box.git(["checkout", "-q", "--detach"], path);
    await box.commit(path, "detached");
    box.write(`${path}/staged`, "s");
    await box.git(["add", "staged"], path);
    box.remove(path);
    await ensure(box, "x", ...setup);
    ok(["detached", "staged", ".env", "ready.log"].every((file) => exists(`${path}/${file}`)));
    equal(await box.git(["status", "--porcelain"], path), "A  staged");
  },
);

posixTest(
  ".worktreeinclude copies what it names and git ignores, with modes and no links",
  async (box) => {
    await repoWithEnv(box, {
      ".worktreeinclude": "\ufeff.env\r\nnotes\r\nbuild/keep*\r\n*link.log\r\n:odd.log\r\n",
    });
    for (const file of ["notes", "other.log", "build/keep me", "build/drop", ":odd.log"]) {
      box
        .write(file, "x");
    }
    Deno.symlinkSync(".env", `${box.project}/link.log`);
    const { path } = await ensure(box, "x");
    deepEqual((await box.git(["ls-files", "--others"], path)).split("\n"), [
      ".env",
      ":odd.log",
      "build/keep me",
    ]);
    equal(Deno.statSync(`${path}/.env`).mode & 0o777, 0o600);
  },
);

test("a folder or a branch that is not ours is never taken over", async (box) => {
  await box.initRepo();
  const file = box.write(`${box.project}.cleat/cleat/x/mine`, "mine");
  await box.git(["branch", "cleat/y"]);
  await box.git(["worktree", "add", "-q", "--detach", `${box.project}.cleat/cleat/z`]);
  const codes = await Array.fromAsync(
    [["x"], ["y"], ["z"], ["w", "--namespace=main"]],
    async (args) => (await failure(box, ...args)).code,
  );
  deepEqual(codes, ["path_taken", "branch_taken", "path_taken", "branch_taken"]);
  equal((await box.error(["workspace", "remove", "z"])).code, "not_ours");
  deepEqual([readText(file), await box.git(["for-each-ref", "refs/cleat"])], ["mine", ""]);
});

test("bad input gets a stable code, and leaves nothing behind", async (box) => {
  const refused = async (code, args, options) => {
    const error = await box.error(["workspace", "ensure", ...args], options);
    deepEqual([error.code, error.retryable], [code, false], args.join());
  };
  await refused("no_repository", ["x"]);
  await box.initRepo();
  await refused("no_git", ["x"], { env: { PATH: box.root } });
  for (
    const name of ["", "a".repeat(161), "../x", "/x", "a b", "a..b", "x.lock", ".x", "x.", "$(x)"]
  ) await refused("invalid_name", [name]);
  for (const base of ["nope", "--output=pwned", "HEAD:a.txt", "^HEAD", "HEAD..HEAD"]) {
    await refused("unknown_base", ["x", `--base=${base}`]);
  }
  await refused("unknown_remote", ["x", "--remote=--upload-pack=touch pwned"]);
  await refused("usage", ["x", ...JOB]);
  deepEqual([
    listDir(box.home),
    listDir(box.project).sort(),
    exists(`${box.project}/.git/cleat`),
    exists(box.state),
  ], [["project"], [".git", "a.txt"], false, false]);
});

posixTest("open --workspace ensures and launches, and makes a removed tree again", async (box) => {
  const launches = fakeAgent(box);
  await box.initRepo();
  const open = (...args) =>
    box.run(["open", "feat/x", "--agent=claude", ...args], {
      env: { SCRIPT: "talk one; ev SessionEnd one" },
    });
  await open("--workspace");
  await box.ok(["workspace", "remove", "feat/x"]);
  match((await open()).stderr, /is gone/);
  await open("--workspace");
  const path = `${box.project}.cleat/cleat/feat+x`;
  deepEqual(launches(), [[path], [path, "--resume=one"]]);
});

test("the worktree hook honours worktree.baseRef", async (box) => {
  await box.initRepo();
  const cwd = `${box.home}/clone`;
  await box.git(["clone", "-q", box.project, cwd]);
  const local = await box.commit(cwd, "local");
  const headOf = async (name) =>
    box.git(
      ["rev-parse", "HEAD"],
      await box.ok(["workspace", "hook"], {
        input: { hook_event_name: "WorktreeCreate", cwd, name },
      }),
    );
  notEqual(await headOf("default"), local);
  box.write(`${box.home}/.claude/settings.json`, '{"worktree": {"baseRef": "head"}}');
  equal(await headOf("feat/head"), local);
  box.write(`${cwd}/.claude/settings.json`, '{"worktree": {"baseRef": "fresh"}}');
  notEqual(await headOf("fresh"), local);
});

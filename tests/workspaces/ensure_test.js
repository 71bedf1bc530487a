import { exists, listDir, readText } from "../../lib/system/files.ts";
import { ensureAtOnce, killEnsures } from "../../scripts/stress/workspaces.ts";
import { deepEqual, equal, match, notEqual, ok } from "../support/assert.js";
import { kill, posixTest, test, times, until } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { ensure, repoWithEnv, sh } from "../support/workspace.js";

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
  "32 racers get one worktree, one creator and one set-up, and wait for it [long]",
  async (box) => {
    await box.initRepo();
    const script = `echo noise; until [ -e ../../../go ]; do sleep 0.05; done; echo run >> runs`;
    const args = ["workspace", "ensure", ...JOB, "--json", "--", "sh", "-c", script];
    const notes = Array(32).fill("");
    const racing = times(32, async (i) => {
      const racer = box.own(box.spawn(args));
      for await (const text of racer.stderr.pipeThrough(new TextDecoderStream())) notes[i] += text;
      const workspace = await new Response(racer.stdout).json();
      equal(readText(`${workspace.path}/runs`), "run\n");
      return workspace;
    });
    racing.catch(() => {});
    const count = (text) => notes.filter((note) => note.includes(text)).length;
    try {
      await until("every racer to set up or wait", () => notes.every(Boolean));
    } finally {
      box.write(`${box.home}/go`, "");
    }
    const runs = await racing;
    equal(new Set(runs.map((run) => run.path)).size, 1);
    equal(runs.filter((run) => run.created).length, 1);
    deepEqual([count("noise"), count("Waiting for another cleat")], [1, 31]);
    equal((await box.json(["workspace", "list"])).length, 2);
  },
);

test("different names at once all succeed", (box) => ensureAtOnce(box, 8, 1));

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
    "echo $$ > pid; sleep 600",
  ]);
  const pid = await until("the set-up", () => readText(`${path}/pid`)?.trim());
  await until("its record", () => exists(`${box.project}/.git/worktrees/x/cleat-setup-running`));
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
  "after a kill, the next ensure gives a whole tree and git fetch works",
  (box) => killEnsures(box, 4, 6),
);

posixTest("a half-made worktree is made again, and is in no other name's way", async (box) => {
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
  ".worktreeinclude copies what it names and git ignores, with modes, times and links",
  async (box) => {
    await repoWithEnv(box, {
      ".worktreeinclude": "\ufeff.env\r\nnotes\r\nbuild/keep*\r\n*link.log\r\n:odd.log\r\n",
    });
    for (const file of ["notes", "other.log", "build/keep me", "build/drop", ":odd.log"]) {
      box
        .write(file, "x");
    }
    Deno.symlinkSync(".env", `${box.project}/link.log`);
    box.write(`${box.home}/shared`, "shared");
    Deno.symlinkSync("../shared", `${box.project}/out-link.log`);
    await sh(box, box.project, "touch -h -t 202001020304 .env link.log");
    const { path } = await ensure(box, "x");
    deepEqual((await box.git(["ls-files", "--others"], path)).split("\n"), [
      ".env",
      ":odd.log",
      "build/keep me",
      "link.log",
      "out-link.log",
    ]);
    const timesIn = (dir) =>
      [".env", "link.log"].map((file) => Deno.lstatSync(`${dir}/${file}`).mtime);
    deepEqual(timesIn(path), timesIn(box.project));
    equal(Deno.readLinkSync(`${path}/link.log`), ".env");
    equal(readText(`${path}/out-link.log`), "shared");
    equal(Deno.statSync(`${path}/.env`).mode & 0o777, 0o600);
  },
);

posixTest("a copy never follows a link out of the tree", async (box) => {
  const outside = `${box.root}/outside`;
  Deno.mkdirSync(outside);
  Deno.symlinkSync(outside, `${box.project}/config`);
  await repoWithEnv(box);
  // The base still has the link where the main checkout now has a folder.
  Deno.removeSync(`${box.project}/config`);
  box.write("config/.env", "SECRET");
  Deno.mkdirSync(`${box.project}/config/linked`);
  Deno.symlinkSync("../.env", `${box.project}/config/linked/.env`);
  await box.git(["commit", "-qam", "Drop the link"]);
  const { stdout, stderr } = await box.run(["workspace", "ensure", "x", "--base", "HEAD^"]);
  deepEqual([listDir(outside), readText(`${stdout.trim()}/.env`)], [[], "KEY=main"]);
  match(stderr, /Did not copy config\/\.env.* config\/linked\/\.env/);
});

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
  match((await open()).stderr, /Brought back the workspace/);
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

test("a name that a disk takes for another by its case is refused as that", async (box) => {
  await box.initRepo();
  await box.ok(["workspace", "ensure", "fix"]);
  // Where the disk ignores case, this writes the ref itself again.
  await box.git(["update-ref", "refs/cleat/claims/cleat/n-Fix", "refs/cleat/claims/cleat/n-fix"]);
  const { code, message } = await box.error(["workspace", "ensure", "Fix"]);
  deepEqual([code, message.split(",")[0]], ["path_taken", "The workspace fix exists"]);
});

test("names that differ only in case are two workspaces where the disk allows", async (box) => {
  await box.initRepo();
  await ensure(box, "fix");
  const lowerHead = `${box.project}/.git/head`;
  if (!exists(lowerHead)) {
    await ensure(box, "FIX");
    await box.ok(["workspace", "remove", "FIX"]);
    // From here on the disk seems to ignore case.
    box.write(lowerHead, "");
  }
  await box.git(["pack-refs", "--all"]);
  match((await failure(box, "Fix")).message, /^The workspace fix exists/);
  await ensure(box, "fix");
});

test("the name of a device is refused only on Windows", async (box) => {
  await box.initRepo();
  for (const name of ["aux", "NUL.txt"]) {
    if (Deno.build.os === "windows") equal((await failure(box, name)).code, "invalid_name");
    else await ensure(box, name);
  }
  await ensure(box, "console");
});

posixTest("a link to a workspace may have its name in another case", async (box) => {
  await box.initRepo();
  const { path } = await ensure(box, "fix");
  Deno.symlinkSync(path, `${box.home}/Fix`);
  await box.ok(["workspace", "checkpoint", `${box.home}/Fix`]);
});

posixTest(
  "a path that some disks lead to another name's workspace removes nothing",
  async (box) => {
    await box.initRepo();
    const { path } = await ensure(box, "K");
    const other = path.replace(/K$/, "k");
    if (!exists(other)) Deno.symlinkSync(path, other);
    await box.error(["workspace", "remove", other]);
    ok(exists(`${path}/.git`));
  },
);

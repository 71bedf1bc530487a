// What goes into a new tree, and the hooks and set-ups that run in it.
import { exists, listDir, readText } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { deepEqual, doesNotMatch, equal, match, ok } from "../support/assert.js";
import { posixTest, until } from "../support/box.js";
import { addSubmodule, ensure, openLibrary, repoWithEnv, sh } from "../support/workspace.js";

const hook = (box, name, script) =>
  box.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

posixTest("a post-checkout hook may fail, or leave a job that outlives ensure", async (box) => {
  await box.initRepo();
  const job = "(until [ -e ~/go ] || [ ! -d ~ ]; do sleep 0.1; done; echo late; touch ~/lived) &";
  hook(box, "post-checkout", `echo "$PWD $* $GIT_DIR" >>~/calls\n${job}\necho no linter; exit 3`);
  const { stdout, stderr } = await box.run(["workspace", "ensure", "x"]);
  const [path, head] = [stdout.trimEnd(), await box.git(["rev-parse", "HEAD"])];
  match(stderr, /post-checkout hook exited with status 3: no linter/);
  ok(readText(`${box.home}/calls`).startsWith(`${path} ${"0".repeat(40)} ${head} 1 `));
  box.write(`${box.home}/go`, "");
  await until("the job", () => exists(`${box.home}/lived`));

  box.write(`${path}/a.txt`, "work");
  await box.ok(["workspace", "remove", "x", "--purge"]);
  await ensure(box, "x", "--restore");
  equal(await box.git(["status", "-sb"], path), "## cleat/x\n M a.txt");
});

posixTest("a hook in a folder that only the checkout has still runs", async (box) => {
  await box.initRepo({ ".gitignore": ".husky\n" });
  box.write(".husky/post-checkout", "#!/bin/sh\ntouch ran", 0o755);
  await box.git(["config", "core.hooksPath", ".husky"]);
  ok(exists(`${(await ensure(box, "x")).path}/ran`));
});

posixTest(
  "git-crypt's files are plain in a workspace, and its key counts as no work",
  async (box) => {
    await box.initRepo();
    await sh(
      box,
      box.project,
      `git-crypt init; echo 'secret filter=git-crypt' >.gitattributes
    echo plain >secret; git add .; git commit -qm Secret`,
    );
    equal(readText(`${(await ensure(box, "x")).path}/secret`), "plain\n");
    equal((await box.json(["workspace", "remove", "x", "--purge"])).savedFiles, null);
  },
  { ignore: !findProgram("git-crypt") },
);

posixTest("a checkout that fails leaves no worktree", async (box) => {
  await box.initRepo({ ".gitattributes": "* filter=f\n" });
  await sh(box, box.project, "git config filter.f.smudge false; git config filter.f.required true");
  equal((await box.error(["workspace", "ensure", "x"])).code, "git_failed");
  deepEqual(listDir(`${box.project}/.git/worktrees`), []);
});

posixTest(
  "private files come from the checkout that you are in, and then from the main one",
  async (box) => {
    await repoWithEnv(box);
    const { path } = await ensure(box, "x");
    box.write(`${path}/.worktreeinclude`, ".env\n*.log\n");
    box.write(`${path}/.env`, "KEY=x");
    box.write("main.log", "m");
    const made = await box.ok(["workspace", "ensure", "y"], { cwd: path });
    deepEqual([readText(`${made}/.env`), readText(`${made}/main.log`)], ["KEY=x", "m"]);
  },
);

posixTest(
  "empty submodules are mentioned, and one with worktrees keeps its workspace",
  async (box) => {
    await box.initRepo();
    await addSubmodule(box, box.project);
    match((await box.run(["workspace", "ensure", "x"])).stderr, /submodules are empty: sub\./);
    const fill = ["git", "-c", "protocol.file.allow=always", "submodule", "update", "--init"];
    const { stdout, stderr } = await box.run(["workspace", "ensure", "y", "--", ...fill]);
    doesNotMatch(stderr, /empty/);
    await box.ok(["workspace", "ensure", "inner"], { cwd: `${stdout.trimEnd()}/sub` });
    match((await box.error(["workspace", "remove", "y"])).message, /submodule sub has worktrees/);
  },
);

posixTest(
  "Claude's sparse paths and linked folders are honoured, and a link is no work",
  async (box) => {
    await box.initRepo({ "in/f": "", "out/f": "", "top": "", ".gitignore": "node_modules/\n" });
    box.write("node_modules/f", "shared");
    const worktree = { sparsePaths: ["./in"], symlinkDirectories: ["node_modules", "../", "in"] };
    box.write(`${box.home}/.claude/settings.json`, JSON.stringify({ worktree }));
    const input = {
      hook_event_name: "WorktreeCreate",
      session_id: "s",
      cwd: box.project,
      name: "x",
    };
    const { stdout, stderr } = await box.run(["workspace", "hook"], { input });
    const path = stdout.trimEnd();
    deepEqual(listDir(path).sort(), [".git", ".gitignore", "in", "node_modules", "top"]);
    equal(Deno.readLinkSync(`${path}/node_modules`), `${box.project}/node_modules`);
    match(stderr, /Did not link \.\.\/[^]*Did not link in/);
    deepEqual((await box.json(["workspace", "list"])).map(({ dirty }) => dirty), [false, false]);
    equal((await box.json(["workspace", "remove", "x", "--purge"])).savedRef, null);
    deepEqual([readText(`${box.project}/node_modules/f`), exists(`${box.project}/out/f`)], [
      "shared",
      true,
    ]);
  },
);

posixTest("a failed set-up shows in the list, and a plain ensure runs it again", async (box) => {
  box.useProcesses();
  await box.initRepo();
  const needs = async () => (await box.json(["workspace", "list"]))[1].needsSetup;
  await box.error(["workspace", "ensure", "x", "--", "test", "-e", `${box.home}/fixed`]);
  deepEqual([(await box.error(["workspace", "ensure", "x"])).code, await needs()], [
    "setup_failed",
    true,
  ]);
  box.write(`${box.home}/fixed`, "");
  deepEqual([(await ensure(box, "x")).created, await needs()], [true, false]);
});

posixTest("cleat in its own set-up or git hook goes on, or is refused at once", async (box) => {
  await box.initRepo();
  const tell = (args) =>
    `cleat workspace ${args} --json | grep -o own_lock >>~/said || echo ok >>~/said`;
  hook(box, "post-checkout", [tell("list"), tell("checkpoint x")].join("\n"));
  hook(
    box,
    "reference-transaction",
    `[ -e .git/worktrees/x/locked ] && rm "$0" && { ${tell("list")}; }; :`,
  );
  const setup = ["checkpoint .", "ensure x", "remove x"].map(tell).join("\n");
  const { path } = await ensure(
    box,
    "x",
    "--",
    "sh",
    "-c",
    `echo "$CLEAT_LOANS" >~/loan; ${setup}`,
  );
  deepEqual(readText(`${box.home}/said`).trim().split("\n").slice(-5), [
    "ok",
    "own_lock",
    "ok",
    "ok",
    "own_lock",
  ]);
  ok(await box.git(["rev-parse", "refs/cleat/checkpoints/cleat/n-x"]));

  // What the set-up has left running waits for a later holder like anyone else.
  box.remove(path);
  const holder = ensure(
    box,
    "x",
    "--",
    "sh",
    "-c",
    "touch ~/held; until [ -e ~/go ]; do sleep 0.1; done",
  );
  await until("the set-up", () => exists(`${box.home}/held`));
  const late = box.own(
    box.spawn(["workspace", "checkpoint", "x"], {
      env: { CLEAT_LOANS: readText(`${box.home}/loan`) },
    }),
  );
  const { value } = await late.stderr.getReader().read();
  box.write(`${box.home}/go`, "");
  await holder;
  match(new TextDecoder().decode(value), /Waiting for another cleat/);
});

posixTest(
  "a cherry-pick that has stopped keeps its workspace, whatever stores the refs",
  async (box) => {
    await box.initRepo();
    const { path } = await ensure(box, "x");
    await sh(box, path, "git commit -q --allow-empty -m Empty; git cherry-pick HEAD || :");
    match((await box.error(["workspace", "remove", "x"])).message, /a cherry-pick is under way/);
  },
);

posixTest("a workspace of a locked clone is decrypted once that is unlocked", async (box) => {
  await box.initRepo();
  await sh(
    box,
    box.project,
    `git-crypt init; echo 'secret filter=git-crypt' >.gitattributes
    echo plain >secret; git add .; git commit -qm Secret; git-crypt export-key ~/key; git-crypt lock`,
  );
  const { path } = await ensure(box, "x");
  await sh(box, box.project, `git-crypt unlock ~/key; touch '${path}/secret'`);
  await ensure(box, "x");
  deepEqual([readText(`${path}/secret`), await box.git(["status", "--porcelain"], path)], [
    "plain\n",
    "",
  ]);
}, { ignore: !findProgram("git-crypt") });

posixTest("a tracked folder is not linked, also where a sparse tree lacks it", async (box) => {
  await box.initRepo({ "src/a": "", "doc/b": "" });
  const ws = await openLibrary(box);
  const path = await ws.ensure("x", { sparsePaths: ["src"], symlinkDirectories: ["doc"] });
  deepEqual(listDir(path).sort(), [".git", "src"]);
  match(ws.said(), /Did not link doc/);
});

posixTest("a checkpoint names a copied file that is no longer ignored", async (box) => {
  await repoWithEnv(box);
  box.write(`${(await ensure(box, "x")).path}/.gitignore`, "");
  match((await box.run(["workspace", "checkpoint", "x"])).stderr, /not in the checkpoint .*: .env/);
});

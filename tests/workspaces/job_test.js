// A workspace's start, its set-up and ports, and what `list` and `diff` tell of it.
import { exists, listDir, readText } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { deepEqual, doesNotMatch, equal, match, notEqual, ok } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { HAS_RELEASED, released } from "../support/released.js";
import { ensure, makeMess, repoWithEnv, sh, stateOf } from "../support/workspace.js";

const ws = (box, ...args) => box.json(["workspace", ...args]);
const said = async (box, ...args) => (await box.run(["workspace", ...args])).stderr;
const codeOf = async (box, ...args) => (await box.error(["workspace", ...args])).code;

/** The origin has the branch bob/fix and two requests, none of which this clone has fetched. */
function colleagueTest(name, body, options) {
  posixTest(name, async (box) => {
    await box.initRepo();
    await sh(
      box,
      box.project,
      `git clone -q --bare . ~/origin; git remote add origin ~/origin; git fetch -q
      git clone -q ~/origin ~/bob; cd ~/bob; echo bob >bob; git add .; git commit -qm Bob
      git push -q origin HEAD:refs/heads/bob/fix HEAD:refs/pull/7/head HEAD:refs/merge-requests/8/head`,
    );
    await body(box, `${box.home}/origin`);
  }, options);
}

colleagueTest(
  "--branch fetches a colleague's branch, a plain push works, and it is never deleted [long]",
  async (box, origin) => {
    const { path, branch } = await ensure(box, "x", "--branch=origin/bob/fix");
    const tip = await box.commit(path, "mine");
    await box.git(["push", "-q"], path);
    deepEqual([branch, await box.git(["rev-parse", "bob/fix"], origin)], ["bob/fix", tip]);
    deepEqual((await ws(box, "diff", "x")).files.map(({ path }) => path), ["bob", "mine"]);
    await ws(box, "remove", "x");
    equal((await ensure(box, "x")).branch, "bob/fix");
    await box.commit(box.project, "theirs");
    await ws(box, "merge", "x", "--squash", "--keep");
    equal((await ws(box, "merge", "x")).removal.keptBranch, "bob/fix");
    deepEqual([
      await box.git(["rev-parse", "bob/fix"]),
      await box.git(["for-each-ref", "refs/cleat/claims"]),
    ], [tip, ""]);
    equal((await ensure(box, "x", "--restore")).branch, "bob/fix");
  },
);

colleagueTest("a branch that cannot be used is refused, and leaves nothing [long]", async (box) => {
  for (
    const [code, ...flags] of [
      ["unknown_branch", "--branch=none"],
      ["unknown_branch", "--branch=a:b"],
      ["unknown_branch", "--branch=-x"],
      ["unknown_branch", "--pr=9"],
      ["branch_taken", "--branch=main"],
      ["usage", "--branch=bob/fix", "--base=main"],
      ["usage", "--pr=7", "--remote=origin"],
    ]
  ) {
    deepEqual([flags, await codeOf(box, "ensure", "x", ...flags)], [flags, code]);
  }
  equal(
    await box.git(["for-each-ref", "--format=%(refname)", "refs/cleat", "refs/heads"]),
    "refs/heads/main",
  );
  await ensure(box, "own");
  equal(await codeOf(box, "ensure", "own", "--branch=bob/fix"), "binding_mismatch");
  await ensure(box, "x", "--branch=bob/fix");
  equal(await codeOf(box, "ensure", "x", "--remote=origin"), "usage");
  equal(await codeOf(box, "ensure", "x", "--pr=7"), "binding_mismatch");
  await ws(box, "remove", "x");
  equal((await ensure(box, "x", "--pr=7")).branch, "cleat/x");
});

colleagueTest("--pr starts from either host's ref, which git pull follows", async (box) => {
  for (const pr of [7, 8]) {
    equal(readText(`${(await ensure(box, `r${pr}`, `--pr=${pr}`)).path}/bob`), "bob\n");
  }
  await sh(
    box,
    `${box.home}/bob`,
    "echo more >bob; git commit -qam More; git push -q origin HEAD:refs/pull/7/head",
  );
  equal(await sh(box, (await ensure(box, "r7")).path, "git pull -q --ff-only; cat bob"), "more");
});

colleagueTest("a name that is also a branch gets a hint, once", async (box) => {
  await box.git(["fetch", "-q"]);
  match(await said(box, "ensure", "bob/fix"), /give --branch bob\/fix/);
  deepEqual([await said(box, "ensure", "bob/fix"), await said(box, "ensure", "bob")], ["", ""]);
});

colleagueTest("the last release leaves a workspace on a given branch alone [long]", async (box) => {
  const { path } = await ensure(box, "x", "--branch=bob/fix");
  match(await released(box, ["workspace", "remove", "x"]).catch(String), /format 2/);
  await released(box, ["workspace", "prune"]);
  ok(exists(path));
  equal((await ensure(box, "plain")).path, await released(box, ["workspace", "ensure", "plain"]));
}, { ignore: !HAS_RELEASED });

posixTest("the configured set-up and teardown run with the workspace's variables", async (box) => {
  box.useProcesses();
  await box.initRepo();
  const log = (word) => `echo ${word} $CLEAT_WORKSPACE $CLEAT_ROOT $CLEAT_PORT $PWD >> ~/log`;
  await box.git(["config", "cleat.setup", "exit 2"]);
  equal(await codeOf(box, "ensure", "x"), "setup_failed");
  await box.git(["config", "cleat.setup", log("up")]);
  await box.git(["config", "cleat.teardown", `${log("down")}; test -e ~/fine`]);
  const { path, port } = await ensure(box, "x");
  await ensure(box, "x");
  deepEqual([await codeOf(box, "remove", "x"), exists(path)], ["teardown_failed", true]);
  await ws(box, "remove", "x", "--no-teardown");
  await ensure(box, "x", "--restore");
  box.write(`${box.home}/fine`, "");
  await ws(box, "prune");
  await ensure(box, "y", "--", "true");
  equal(
    readText(`${box.home}/log`),
    ["up", "down", "up", "down"].map((word) => `${word} x ${box.project} ${port} ${path}\n`).join(
      "",
    ),
  );
});

posixTest("no teardown runs for a removal that is refused", async (box) => {
  await box.initRepo();
  await box.git(["config", "cleat.teardown", "touch ~/ran"]);
  await box.git(["worktree", "lock", (await ensure(box, "x")).path]);
  deepEqual([await codeOf(box, "remove", "x"), exists(`${box.home}/ran`)], ["locked", false]);
});

posixTest("a workspace gets ports that no other has, and a removed one's are free", async (box) => {
  await box.initRepo();
  const { port } = await ensure(box, "x");
  await ws(box, "remove", "x");
  await box.ok(["gc"]);
  deepEqual(listDir(`${box.state}/ports`), []);
  const other = box.write(
    `${box.state}/ports/${port}.json`,
    JSON.stringify({ format: 1, path: box.home }),
  );
  const moved = (await ensure(box, "x", "--restore")).port;
  deepEqual([moved % 10, moved === port, (await ws(box, "list"))[1].port], [0, false, moved]);
  box.remove(other);
  equal((await ensure(box, "x")).port, moved);
});

posixTest("another tool's set-up is not run, and the printed line adopts it", async (box) => {
  box.useProcesses();
  const files = {
    "conductor.json": { scripts: { setup: `# it's\nprintf '%s\\n' "$CONDUCTOR_ROOT_PATH" >ran` } },
    ".cursor/worktrees.json": { "setup-worktree": ["cd /", "echo $ROOT_WORKTREE_PATH >ran"] },
  };
  for (const [i, [file, settings]] of Object.entries(files).entries()) {
    const cwd = `${box.home}/p${i}`;
    await box.initRepo({ [file]: `\ufeff${JSON.stringify(settings)}` }, cwd);
    const first = await box.run(["workspace", "ensure", "x"], { cwd });
    const ran = `${first.stdout.trim()}/ran`;
    equal(exists(ran), false);
    await sh(box, cwd, first.stderr.split("trust it: ")[1]);
    await box.ok(["workspace", "ensure", "x"], { cwd });
    deepEqual([readText(ran), (await box.run(["workspace", "ensure", "y"], { cwd })).stderr], [
      `${cwd}\n`,
      "",
    ]);
  }
});

posixTest("list tells ahead, behind, merged and overlaps, in a few git calls each", async (box) => {
  await box.initRepo();
  const at = {};
  for (const name of ["a", "b", "empty", "squashed"]) at[name] = (await ensure(box, name)).path;
  await box.commit(at.a, "dir/shared");
  await box.commit(at.a, "own");
  box.write(`${at.b}/dir/shared`, "untracked");
  await box.commit(at.squashed, "own", "other");
  await sh(box, box.project, "git merge -q --squash cleat/squashed; git commit -qm Squash");
  await box.git(["merge", "-q", "main"], at.empty);
  const shared = (name) => [{ name, files: ["dir/shared"] }];
  deepEqual(
    (await ws(box, "list")).slice(1).map((w) => [w.name, w.ahead, w.behind, w.merged, w.overlaps]),
    [
      ["a", 2, 1, false, shared("b")],
      ["b", 0, 1, false, shared("a")],
      ["empty", 0, 0, false, []],
      ["squashed", 1, 1, true, []],
    ],
  );
  match(await box.ok(["workspace", "list"]), /\n\na and b both change dir\/shared$/);

  box.write(
    `${box.root}/bin/git`,
    `#!/bin/sh\necho >> ~/calls; exec '${findProgram("git")}' "$@"`,
    0o755,
  );
  const calls = async () => {
    box.remove(`${box.home}/calls`);
    await ws(box, "list");
    return readText(`${box.home}/calls`).length;
  };
  const before = await calls();
  await box.commit((await ensure(box, "more", "--base=main~")).path, "more");
  equal(await calls() - before, 1);
});

posixTest(
  "list --all covers every project, from anywhere, and names one that it cannot read",
  async (box) => {
    for (const name of ["one", "two", "broken"]) {
      await box.initRepo(undefined, `${box.home}/${name}`);
      await box.ok(["workspace", "ensure", "x"], { cwd: `${box.home}/${name}` });
    }
    box.remove(`${box.home}/broken/.git`);
    const { stdout, stderr } = await box.run(["workspace", "list", "--all", "--json"]);
    deepEqual(JSON.parse(stdout).flatMap((w) => w.changeId ?? []), [
      "cleat:local/one:x",
      "cleat:local/two:x",
    ]);
    match(stderr, /Skipped a project.*broken/);
  },
);

posixTest(
  "diff has all of the job's work and none of the target's, and touches nothing",
  async (box) => {
    box.useProcesses();
    await repoWithEnv(box);
    const { path } = await ensure(box, "x");
    await box.commit(box.project, "theirs");
    await box.commit(path, "committed");
    await box.git(["merge", "-q", "--no-edit", "main"], path);
    await makeMess(box, path);
    const before = await stateOf(box, path);
    const files = async () =>
      (await ws(box, "diff", "x", "--stat")).files.map(({ path, added, deleted }) =>
        `${path} ${added} ${deleted}`
      );
    const wanted = ["a.txt 1 1", "b.txt 0 1", "committed 1 0", "new dir/é.txt 1 0"];
    deepEqual([await files(), await stateOf(box, path)], [wanted, before]);
    doesNotMatch(await box.ok(["workspace", "diff", "x"]), /KEY=/);
    equal(
      await sh(box, box.project, "cleat workspace diff x | git apply; cat a.txt committed"),
      "modifiedcommitted",
    );
    await ws(box, "remove", "x");
    deepEqual(await files(), wanted);
  },
);

posixTest(
  "prune --merged clears what a removed workspace left, once that is merged",
  async (box) => {
    await box.initRepo();
    for (const name of ["done", "open", "saved"]) {
      const flags = ["--key=k", `--external-id=${name}`];
      const { path, branch } = await ensure(box, ...flags);
      await box.commit(path, name);
      if (name === "saved") box.write(`${path}/loose`, "");
      notEqual((await ws(box, "remove", ...flags)).keptBranch, null);
      if (name !== "open") {
        await sh(
          box,
          box.project,
          `git merge -q --squash ${branch}; git commit -qm ${name}`,
        );
      }
    }
    const left = async () =>
      (await box.git(["for-each-ref", "refs/cleat/claims", "refs/heads/cleat"])).split("\n").length;
    deepEqual([(await ws(box, "prune", "--merged", "--dry-run")).length, await left()], [1, 6]);
    deepEqual([(await ws(box, "prune", "--merged")).map((row) => row.wasLeftover), await left()], [[
      true,
    ], 4]);
  },
);

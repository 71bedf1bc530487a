import { exists, readBytes, readText } from "../../lib/system/files.ts";
import { deepEqual, equal, match, ok, rejects } from "../support/assert.js";
import { claudePayload, posixTest, test } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { ensure, makeMess, repoWithEnv, sh, stateOf } from "../support/workspace.js";

const remove = (box, ws = "x") => box.json(["workspace", "remove", ws]);
const refusal = (box, ws = "x") => box.error(["workspace", "remove", ws]);

async function workspace(box) {
  await repoWithEnv(box);
  return (await ensure(box, "x")).path;
}

/** Drops all that only a reflog holds, and then lists the refs that lead to `commit`. */
async function refsAfterGc(box, commit) {
  await box.git(["reflog", "expire", "--expire=now", "--all"]);
  await box.git(["gc", "-q", "--prune=now"]);
  return await box.git(["for-each-ref", "--contains", commit]);
}

test("a checkpoint holds index, files and untracked files, and touches none", async (box) => {
  const path = await workspace(box);
  await box.git(["update-index", "--assume-unchanged", ".gitignore"], path);
  box.write(`${path}/.gitignore`, "hidden edit");
  await makeMess(box, path);
  const before = await stateOf(box, path);
  const index = readBytes(`${box.project}/.git/worktrees/x/index`);
  const ref = await box.ok(["workspace", "checkpoint", "."], { cwd: `${path}/new dir` });
  deepEqual(readBytes(`${box.project}/.git/worktrees/x/index`), index);
  deepEqual(await stateOf(box, path), before);
  const files = ["^2:a.txt", ":a.txt", ":new dir/é.txt", ":.gitignore"];
  deepEqual(await Array.fromAsync(files, (file) => box.git(["show", ref + file])), [
    "staged",
    "modified",
    "untracked",
    "hidden edit",
  ]);
  // The edit has stopped git from ignoring it.
  ok(!(await box.git(["ls-tree", ref])).includes(".env"));
});

for (const how of ["on its branch", "detached"]) {
  test(`remove, gc and restore bring back all work ${how}`, async (box) => {
    const path = await workspace(box);
    if (how === "detached") await box.git(["checkout", "-q", "--detach"], path);
    await box.commit(path, "committed");
    await makeMess(box, path);
    const before = await stateOf(box, path);
    match(
      await box.ok(["workspace", "remove", "x"]),
      /refs\/cleat\/saved[^]*cleat workspace ensure x --restore/,
    );
    ok(!exists(path));
    equal((await remove(box)).removed, false);
    await box.git(["reflog", "expire", "--expire=now", "--all"]);
    await box.git(["gc", "-q", "--prune=now"]);
    await ensure(box, "x", "--restore");
    deepEqual(await stateOf(box, path), before);
    box.write(`${path}/a.txt`, "later");
    await ensure(box, "x", "--restore");
    equal(readText(`${path}/a.txt`), "later");
  });
}

test("a commit on a clean, detached HEAD outlasts remove and gc", async (box) => {
  // No ignored file, which would be a reason of its own to save the tree.
  await box.initRepo();
  const { path } = await ensure(box, "x");
  await box.git(["checkout", "-q", "--detach"], path);
  const tip = await box.commit(path, "detached");
  // Without the trash, only the saved ref knows the way back.
  equal((await box.json(["workspace", "remove", "x", "--purge"])).trash, null);
  ok(await refsAfterGc(box, tip));
  await ensure(box, "x", "--restore");
  equal(await box.git(["rev-parse", "HEAD"], path), tip);
});

test("the commits of a squash-merged branch outlast remove and gc", async (box) => {
  const path = await workspace(box);
  await box.commit(path, "first");
  const tip = await box.commit(path, "second");
  await box.git(["merge", "-q", "--squash", "cleat/x"]);
  await box.git(["commit", "-qm", "Squash"]);
  equal((await remove(box)).removed, true);
  equal(await box.git(["branch", "--list", "cleat/x"]), "");
  ok(await refsAfterGc(box, tip));
});

test("a restore never overwrites work, and a later removal never overwrites a save", async (box) => {
  const path = await workspace(box);
  box.write(`${path}/first`, "1");
  const first = await remove(box);
  await ensure(box, "x");
  box.write(`${path}/second`, "2");
  equal((await box.error(["workspace", "ensure", "x", "--restore"])).code, "restore_conflict");
  await remove(box);
  equal(await box.git(["show", `${first.savedRef}:first`]), "1");
  await ensure(box, "x", "--restore");
  await box.git(["add", "second"], path);
  await box.commit(path, "done");
  await remove(box);
  await ensure(box, "x", "--restore");
  equal(await box.git(["status", "--porcelain", "--branch"], path), "## cleat/x");
});

test("a checkpoint comes back after its folder was deleted", async (box) => {
  const path = await workspace(box);
  await makeMess(box, path);
  const before = await stateOf(box, path);
  await box.ok(["workspace", "checkpoint", "x"]);
  box.remove(path);
  await ensure(box, "x", "--restore");
  deepEqual(await stateOf(box, path), before);
});

test("an edited .env is kept outside git, and comes back after a purge", async (box) => {
  const path = await workspace(box);
  for (const file of [".env", "only/notes.log", "build/out"]) {
    box.write(`${path}/${file}`, "SECRET");
  }
  const { savedFiles } = await box.json(["workspace", "remove", "x", "--purge"]);
  equal(readText(`${savedFiles}/.env`), "SECRET");
  ok(!(await box.git(["cat-file", "--batch-all-objects", "--batch"])).includes("SECRET"));
  await ensure(box, "x", "--restore");
  deepEqual([".env", "only/notes.log", "build/out"].map((file) => readText(`${path}/${file}`)), [
    "SECRET",
    "SECRET",
    "SECRET",
  ]);
});

test("an unmerged branch stays, and an untouched workspace leaves no ref", async (box) => {
  const path = await workspace(box);
  deepEqual(await remove(box, path), {
    removed: true,
    trash: (await box.json(["workspace", "trash"]))[0].path,
    deleted: [],
    processes: [],
    savedHistory: null,
    path,
    savedRef: null,
    savedFiles: null,
    keptBranch: null,
  });
  equal(await box.git(["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
  await ensure(box, "x");
  const tip = await box.commit(path, "work");
  equal((await remove(box)).keptBranch, "cleat/x");
  await ensure(box, "x");
  equal(await box.git(["rev-parse", "HEAD"], path), tip);
});

posixTest("remove refuses while any agent is inside, and names it", async (box) => {
  const path = await workspace(box);
  Deno.symlinkSync(path, `${box.root}/link`);
  await box.hook("builder", { event: "start", providerSession: "b", cwd: `${box.root}/link/sub` });
  const { code, retryable, message } = await refusal(box);
  deepEqual([code, retryable], ["occupied", true]);
  match(message, /builder \(id \w{5}/);
  deepEqual((await box.json(["workspace", "list"])).map((w) => w.occupants.length), [0, 1]);
  await box.hook("builder", { event: "end", providerSession: "b" });

  await box.claude("UserPromptSubmit", "parent");
  await box.claude("SubagentStart", "parent", { agent_id: "a", cwd: path });
  equal((await refusal(box)).code, "occupied");
  await box.claude("SubagentStop", "parent", { agent_id: "a", cwd: path });

  fakeAgent(box, "codex");
  const launcher = await running(box, ["open", "x", "--agent=codex", "--workspace"], "wait_here");
  match((await refusal(box)).message, /codex \((x, id \w+, starting|pid \d+, just launched)/);
  launcher.kill();
  await launcher.status;
  await box.claude("UserPromptSubmit", "dead", { cwd: path }, { CLAUDE_PID: "4000000" });
  await box.claude("UserPromptSubmit", "neighbour", { cwd: `${path}-2` });
  equal((await remove(box)).removed, true);
});

test("remove refuses while a newer release has an open episode, since it may be inside", async (box) => {
  const path = await workspace(box);
  await box.claude("SessionStart", "s", { cwd: path });
  for (const file of ["sessions-open/s.yaml", "activity/claude+s.json"]) {
    box.write(`${box.state}/${file}`, '{"format":999}');
  }
  match((await refusal(box)).message, /s\.(yaml|json)/);
  equal(readText(`${path}/a.txt`), "a\n");
});

for (
  const [what, command, cause] of [
    ["a rebase", "rebase --merge main", /rebase is under way/],
    ["a rebase by patches", "rebase --apply main", /rebase is under way/],
    ["a merge", "merge main", /merge is under way/],
    ["a cherry-pick", "cherry-pick main", /cherry-pick is under way/],
    ["a revert", "revert --no-edit main", /revert is under way/],
    ["a plain conflict", "merge --squash main", /has conflicts/],
  ]
) {
  test(`remove leaves a tree as it is in the middle of ${what}`, async (box) => {
    const path = await workspace(box);
    await box.commit(box.project, "a.txt", "theirs\n");
    await box.commit(path, "a.txt", "ours\n");
    await rejects(box.git(command.split(" "), path));
    ok(await box.git(["ls-files", "--unmerged"], path));
    // With the conflict resolved, only the unfinished operation stands in the way.
    if (what !== "a plain conflict") await box.git(["add", "a.txt"], path);
    const before = await stateOf(box, path);
    const { code, message } = await refusal(box);
    deepEqual([code, await stateOf(box, path)], ["cannot_save", before]);
    match(message, cause);
  });
}

test("remove refuses what it cannot save", async (box) => {
  const path = await workspace(box);
  const refused = async (cause) => match((await refusal(box)).message, cause);
  await box.git(["init", "-q", "nested"], path);
  await refused(/repository of its own/);
  await box.ok(["workspace", "checkpoint", "x"]);
  box.remove(`${path}/nested`);
  await box.git(["worktree", "add", "-q", "--detach", "build/linked"], path);
  await refused(/linked is a repository of its own/);
  box.remove(`${path}/build/linked`);
  await box.initRepo({ f: "f" }, `${path}/build/clone`);
  await box.git(["worktree", "add", "-q", `${box.home}/outside`], `${path}/build/clone`);
  await refused(/clone is a repository of its own/);
  box.remove(`${path}/build`);
  await box.git(["worktree", "lock", path]);
  await refused(/is locked/);
  await box.git(["worktree", "unlock", path]);
  await box.git(["bisect", "start"], path);
  await refused(/bisect is under way/);
  await box.git(["bisect", "reset"], path);

  await box.initRepo({ f: "f" }, `${box.home}/lib`);
  await box.git([
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "add",
    "-q",
    `${box.home}/lib`,
    "sub",
  ], path);
  box.write(`${path}/sub/f`, "edit");
  await refused(/submodule .* has changes/);
  await sh(box, `${path}/sub`, "git stash -q");
  await refused(/submodule .* has a stash/);
  await box.git(["stash", "drop", "-q"], `${path}/sub`);
  await box.commit(`${path}/sub`, "f", "edit");
  await refused(/commits that no remote has/);
  await box.git(["push", "-q", "origin", "HEAD:refs/heads/work"], `${path}/sub`);
  equal((await remove(box)).removed, true);
});

test("the worktree hook tears down from the path alone, and its own session is no occupant", async (box) => {
  await repoWithEnv(box);
  const hook = (name, fields, cwd) =>
    box.run(["workspace", "hook"], { input: claudePayload(name, "s", fields), cwd });
  const path = (await hook("WorktreeCreate", { name: "feat/login", cwd: box.project })).stdout
    .trimEnd();
  box.write(`${path}/work`, "w");
  await box.claude("SessionStart", "other", { cwd: path });
  equal((await hook("WorktreeRemove", { worktree_path: path })).code, 1);
  box.remove(box.state);
  await box.claude("SessionStart", "s", { cwd: path });
  for (const cwd of [path, box.root]) {
    equal((await hook("WorktreeRemove", { worktree_path: path }, cwd)).code, 0);
  }
  ok(!exists(path));
  await ensure(box, "feat/login", "--restore");
  equal(readText(`${path}/work`), "w");
});

test("prune knows a squash merge, and gives a reason for each one kept", async (box) => {
  await box.initRepo();
  const paths = {};
  for (const name of ["busy", "dirty", "merged", "open", "squashed"]) {
    paths[name] = (await ensure(box, name)).path;
  }
  for (const name of ["merged", "open", "squashed"]) {
    for (const n of [1, 2]) await box.commit(paths[name], name + n);
  }
  await box.git(["merge", "-q", "cleat/merged"]);
  await box.git(["merge", "-q", "--squash", "cleat/squashed"]);
  await box.git(["commit", "-qm", "Squash"]);
  await box.commit(box.project, "squashed1", "changed since");
  box.write(`${paths.dirty}/x`, "");
  await box.claude("SessionStart", "s", { cwd: paths.busy });
  await box.git(["worktree", "add", "-q", `${box.home}/theirs`]);

  const list = await box.json(["workspace", "list"]);
  const row = (path) => list.find((w) => w.path === path);
  deepEqual([
    row(paths.dirty).dirty,
    row(paths.open).unpushed,
    row(paths.open).name,
    row(`${box.home}/theirs`).name,
  ], [true, 2, "open", null]);
  match(
    await box.ok(["workspace", "list"]),
    /^busy +cleat\/busy +claude idle +clean +- +0 +4 +main +0 +\d+s/m,
  );

  const prune = async (...args) =>
    Object.fromEntries(
      (await box.json(["workspace", "prune", ...args])).map((
        r,
      ) => [r.path.split("/").at(-1), r.removed || r.reason.replace(/.* is (in use).*/, "$1")]),
    );
  const expected = {
    busy: "in use",
    dirty: "has uncommitted work",
    merged: true,
    open: "not merged",
    squashed: true,
    theirs: "not made by cleat",
  };
  deepEqual(await prune("--merged", "--dry-run"), expected);
  deepEqual(await prune("--merged"), expected);
  equal(await box.git(["branch", "--list", "cleat/*d"]), "");
  equal((await prune("--older-than", "7d")).open, "used recently");
  deepEqual(await prune("--older-than", "0s"), {
    busy: "in use",
    dirty: true,
    open: true,
    theirs: "not made by cleat",
  });
});

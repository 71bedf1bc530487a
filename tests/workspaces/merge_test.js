// `workspace merge`: the target moves to a checked result, or nothing changes.
import { exists, readText } from "../../lib/system/files.ts";
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { groupOf } from "../../scripts/lib/task.ts";
import { deepEqual, doesNotMatch, equal, match, ok } from "../support/assert.js";
import { IS_WINDOWS, test, until } from "../support/box.js";
import { addSubmodule, ensure, repoWithEnv, sh, stateOf } from "../support/workspace.js";

const MERGE = ["workspace", "merge", "x"];
const merge = (box, ...args) => box.json([...MERGE, ...args]);
/** On Windows only git's shell has the POSIX tools. */
const checkBy = (line) => ["--", "sh", "-c", line];
const main = (box) => box.git(["rev-parse", "main"]);
const subjects = (box, ref = "main") => box.git(["log", "--first-parent", "--format=%s", ref]);
const refs = (box) => box.git(["for-each-ref", "--format=%(refname)"]);

/** The workspace `x` has two commits, and main has one that it lacks. */
function jobTest(name, body, options) {
  test(name, async (box) => {
    await repoWithEnv(box);
    const { path } = await ensure(box, "x");
    await box.commit(path, "one");
    await box.commit(path, "two");
    await box.commit(box.project, "theirs");
    await body(box, path);
  }, options);
}

async function refused(box, path, code, ...args) {
  const all = async () => [
    await stateOf(box, path),
    await stateOf(box, box.project),
    await box.git(["for-each-ref"]),
  ];
  const before = await all();
  const error = await box.error([...MERGE, ...args]);
  deepEqual([error.code, await all()], [code, before], error.message);
  return error.message;
}

/** Starts a merge whose check goes on only once the file `go` exists, and resolves when that runs. */
async function inCheck(box, name = "x") {
  const script = `echo >> ~/checks; until [ -e ~/go ]; do sleep 0.05; done`;
  const child = box.spawn(["workspace", "merge", name, "--json", ...checkBy(script)], {}, {
    detached: true,
  });
  box.own(groupOf(child));
  await until("the check", () => exists(`${box.home}/checks`));
  return child;
}

async function letGo(box, child) {
  box.write(`${box.home}/go`, "");
  return JSON.parse(new TextDecoder().decode((await child.output()).stdout));
}

jobTest(
  "the check sees both sides, the target lands on what it saw, and nothing is left",
  async (box, path) => {
    box.write("a.txt", "an edit that is not in the way");
    const from = await main(box);
    const result = await merge(
      box,
      ...checkBy("cat one theirs .env && git rev-parse HEAD >~/saw"),
    );
    deepEqual([result.from, result.to, result.target], [
      from,
      readText(`${box.home}/saw`).trim(),
      "main",
    ]);
    deepEqual([await main(box), await subjects(box)], [
      result.to,
      "Merge cleat/x into main\ntheirs\nFirst",
    ]);
    deepEqual([exists(path), await refs(box), await box.git(["status", "--porcelain"])], [
      false,
      "refs/heads/main",
      " M a.txt",
    ]);
  },
);

test(
  "a job on top of its target lands as it is, and one with no commits is refused",
  async (box) => {
    await box.initRepo();
    const { path } = await ensure(box, "x");
    await refused(box, path, "nothing_to_merge");
    const tip = await box.commit(path, "one");
    equal((await merge(box)).to, tip);
  },
);

jobTest(
  "a squash keeps the messages and the authors, and the old commits in a ref",
  async (box, path) => {
    await sh(
      box,
      path,
      "echo 3 >three; git add .; git commit -qm three --author 'Other <o@example.invalid>'",
    );
    const tip = await box.git(["rev-parse", "HEAD"], path);
    const { removal } = await merge(box, "--squash", ...checkBy("touch litter"));
    equal(
      await box.git(["log", "-1", "--format=%an%n%B"]),
      "dev\none\n\ntwo\n\nthree\n\nCo-authored-by: Other <o@example.invalid>",
    );
    deepEqual([
      await subjects(box),
      await box.git(["branch"]),
      await box.git(["rev-parse", `${removal.savedRef}^^2`]),
    ], ["one\ntheirs\nFirst", "* main", tip]);
  },
);

jobTest("a conflict and uncommitted work change nothing", async (box, path) => {
  box.write(`${path}/loose`, "");
  match(await refused(box, path, "uncommitted"), /loose/);
  box.remove(`${path}/loose`);
  await sh(box, path, "git bisect start");
  match(await refused(box, path, "uncommitted", "--keep"), /bisect/);
  await sh(box, path, "git bisect reset; git worktree lock .");
  await refused(box, path, "locked");
  await sh(box, path, "git worktree unlock .");
  await refused(box, path, "unknown_branch", "--into=none");
  await refused(box, path, "usage", "--into=cleat/x");
  await box.commit(box.project, "two", "other");
  match(await refused(box, path, "merge_conflict", "--squash"), /conflicts with main in two,/);
});

jobTest(
  "what is in the way in the target's checkout is named before the check runs",
  async (box, path) => {
    await sh(
      box,
      path,
      "echo job | tee a.txt x.log; mkdir d; echo >d/f; git add -f a.txt x.log d; git commit -qm More",
    );
    for (
      const [script, file] of [
        ["echo mine >a.txt", "a.txt"],
        ["echo mine >a.txt; git add a.txt", "a.txt"],
        ["echo mine >one", "one"],
        ["echo mine >x.log", "x.log"],
        ["echo mine >d", "d"],
        ["mkdir x.log; echo mine >x.log/f", "x.log/f"],
      ]
    ) {
      await sh(box, box.project, script);
      match(
        await refused(box, path, "target_dirty", ...checkBy("false")),
        new RegExp(`in the way: ${file},`),
      );
      equal(readText(`${box.project}/${file}`), "mine\n");
      await sh(box, box.project, `rm ${file}; rm -rf x.log; git reset -q --hard`);
    }
    await sh(box, box.project, "git update-index --skip-worktree a.txt; echo hidden >a.txt");
    match(await refused(box, path, "target_dirty"), /a.txt/);
    await sh(
      box,
      box.project,
      "git update-index --no-skip-worktree a.txt; git reset -q --hard; git rebase -q --exec false HEAD~ || true",
    );
    match(await refused(box, path, "target_dirty"), /being rebased/);
  },
);

jobTest(
  "a working agent stops a merge, and an idle one only keeps the workspace",
  async (box, path) => {
    const env = { CLAUDE_PID: `${box.idleProcess().pid}` };
    await box.claude("UserPromptSubmit", "s", { cwd: path }, env);
    await refused(box, path, "occupied", ...checkBy("false"));
    await box.claude("Stop", "s", { cwd: path }, env);
    const { to, removal, keptBecause } = await merge(box, "--squash");
    deepEqual([removal, await main(box), await box.git(["rev-parse", "HEAD"], path)], [
      null,
      to,
      to,
    ]);
    match(keptBecause, /in use by claude/);
  },
);

jobTest(
  "an agent that starts work, or a commit, during the check stops the merge",
  async (box, path) => {
    const before = await main(box);
    await box.git(["rebase", "-q", "main"], path);
    const commit = "git -c user.name=a -c user.email=a@b commit -q --allow-empty -m Late";
    equal((await box.error([...MERGE, ...checkBy(commit)])).code, "moved_meanwhile");
    const child = await inCheck(box);
    await box.claude("UserPromptSubmit", "s", { cwd: path }, {
      CLAUDE_PID: `${box.idleProcess().pid}`,
    });
    deepEqual([(await letGo(box, child)).error.code, await main(box)], ["occupied", before]);
  },
);

jobTest(
  "a job lands on the branch that it was made from, or on --into, whatever is checked out",
  async (box, path) => {
    await sh(box, box.project, "git branch release HEAD~; git switch -qc elsewhere");
    const { target } = await merge(box, "--into=release", "--keep");
    deepEqual([target, await subjects(box, "release"), await subjects(box)], [
      "release",
      "two\none\nFirst",
      "theirs\nFirst",
    ]);
    equal((await box.json(["workspace", "remove", path])).keptBranch, null);
    await box.commit((await ensure(box, "x", "--base=main")).path, "again");
    await merge(box);
    deepEqual([await subjects(box), exists(`${box.project}/again`)], [
      "again\ntheirs\nFirst",
      false,
    ]);
  },
);

jobTest("a second merge waits for the first, and is checked with its work", async (box) => {
  await box.commit((await ensure(box, "y")).path, "why");
  const first = await inCheck(box);
  const second = box.own(box.spawn(["workspace", "merge", "y", ...checkBy("cat one why")]));
  match(
    new TextDecoder().decode((await second.stderr.getReader().read()).value),
    /Waiting for another merge/,
  );
  ok((await letGo(box, first)).removal);
  deepEqual([(await second.status).code, await refs(box), readText(`${box.home}/checks`)], [
    0,
    "refs/heads/main",
    "\n",
  ]);
});

jobTest("a target that moves during the check is checked again", async (box) => {
  const child = await inCheck(box);
  await box.commit(box.project, "meanwhile");
  await letGo(box, child);
  deepEqual([readText(`${box.home}/checks`), await subjects(box)], [
    "\n\n",
    "Merge cleat/x into main\nmeanwhile\ntheirs\nFirst",
  ]);
});

jobTest("a commit that the target has dropped since the check does not come back", async (box) => {
  const child = await inCheck(box);
  await box.git(["reset", "-q", "--hard", "HEAD~"]);
  const { code, message } = (await letGo(box, child)).error;
  deepEqual([code, await subjects(box)], ["foreign_commits", "First"]);
  match(message, /theirs/);
});

jobTest("a check may call cleat, but not to merge into its own target", async (box) => {
  await box.commit((await ensure(box, "y")).path, "why");
  await merge(
    box,
    ...checkBy(
      "cleat workspace checkpoint x && cleat workspace list && test -e theirs && cleat workspace merge y --json | grep own_lock",
    ),
  );
  equal(exists(`${box.project}/why`), false);
});

for (const flags of [[], ["--squash"]]) {
  jobTest(`a failed check is fixed in the workspace, on the result ${flags}`, async (box, path) => {
    const [before, tip] = [await main(box), await box.git(["rev-parse", "HEAD"], path)];
    const check = [...MERGE, ...flags, ...checkBy("grep -q fixed theirs")];
    match(
      (await box.error([...MERGE, "--", "no-such-program"])).message,
      /did not start.* needs \.\/ in front/,
    );
    equal((await box.error(check)).code, "check_failed");
    deepEqual([
      await main(box),
      await box.git(["rev-parse", "HEAD^1", "HEAD^2"], path),
      await box.git(["status", "--porcelain", "--branch"], path),
    ], [before, `${before}\n${tip}`, "## cleat/x"]);
    doesNotMatch(await refs(box), /saved/);
    const fixed = await box.commit(path, "theirs", "fixed");
    await box.ok(check);
    equal(await box.git(["diff", fixed, "main"]), "");
    if (flags.length) equal(await box.git(["log", "-1", "--format=%B"]), "one\n\ntwo\n\ntheirs");
  });
}

jobTest("a signal ends the check, and the same merge goes on after a kill", async (box, path) => {
  const before = await main(box);
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    const child = await inCheck(box);
    child.kill(signal);
    await child.status;
    box.remove(`${box.home}/checks`);
  }
  equal(await main(box), before);
  const checked = await box.git(["rev-parse", "HEAD"], path);
  equal((await merge(box, ...checkBy("true"))).to, checked);
}, { ignore: IS_WINDOWS });

jobTest("the same merge succeeds again once the workspace has gone", async (box) => {
  await box.git(["branch", "other", "main~"]);
  const first = await merge(box, "--squash");
  deepEqual(await merge(box, "--squash"), { ...first, from: first.to });
  equal((await box.error([...MERGE, "--into=other"])).code, "not_found");
  await box.git(["reset", "-q", "--hard", "HEAD~"]);
  equal((await box.error(MERGE)).code, "not_found");
});

jobTest("a merge that has landed is only finished when it is run again", async (box) => {
  box.useProcesses();
  await box.git(["config", "cleat.teardown", "exit 3"]);
  match((await merge(box, "--squash")).keptBecause, /cleat.teardown exited with status 3/);
  await box.git(["config", "cleat.teardown", ""]);
  const { from, to, removal } = await merge(box, "--squash", ...checkBy("false"));
  deepEqual([to, removal.removed, await box.git(["branch"])], [from, true, "* main"]);
});

jobTest("a merge frees the names of its workspace, and no others", async (box, path) => {
  for (const [name, cwd] of [["inside", path], ["outside", box.project]]) {
    for (const event of ["UserPromptSubmit", "SessionEnd"]) await box.claude(event, name, { cwd });
    await box.ok(["name", "bind", name, "--agent=claude", `--provider-session=${name}`]);
  }
  equal((await box.run(MERGE)).stderr, "");
  deepEqual((await box.json(["name", "list"])).map(({ name }) => name), ["outside"]);
});

jobTest("a merge takes its dead conversations off the lists, and no others", async (box, path) => {
  for (const [providerSession, cwd] of [["lost", path], ["cut", path], ["other", box.project]]) {
    const event = { agent: "claude", providerSession, cwd, pid: 4000000 };
    await applyToEpisode(box.state, { ...event, kind: "prompt" });
    if (providerSession !== "cut") continue;
    await applyToEpisode(box.state, { ...event, kind: "end", reason: "interrupted" });
  }
  await box.ok(["name", "bind", "job", "--agent=claude", "--provider-session=lost"]);
  const listed = async (list) => (await box.json([list])).map((e) => e.providerSession).sort();
  deepEqual(await listed("resume"), ["cut", "lost", "other"]);
  equal((await box.run(MERGE)).stderr, "");
  deepEqual([await listed("resume"), await listed("ls")], [["other"], ["other"]]);
  const { name, endReason } = await box.json(["show", "lost"]);
  deepEqual([name, endReason], ["job", "merged"]);
});

jobTest("a cherry-pick under way in the target's checkout is refused", async (box, path) => {
  await box.git(["switch", "-qc", "side"]);
  await box.commit(box.project, "clash", "side");
  await box.git(["switch", "-q", "main"]);
  await box.commit(box.project, "clash", "main");
  await sh(box, box.project, "! git cherry-pick side && git add clash");
  match(await refused(box, path, "target_dirty"), /cherry-pick is under way/);
});

jobTest("a commit that is made while the check runs stays checked out", async (box, path) => {
  const child = await inCheck(box);
  await box.commit(path, "meanwhile");
  const commit = await box.git(["rev-parse", "HEAD"], path);
  await letGo(box, child);
  equal(await box.git(["rev-parse", "HEAD"], path), commit);
});

test("commits below a job that its diff does not show land only with --into", async (box) => {
  await repoWithEnv(box);
  await box.commit(box.project, "secret");
  const { path } = await ensure(box, "x");
  await box.commit(path, "one");
  await box.git(["reset", "-q", "--hard", "HEAD~"]);
  match(await refused(box, path, "foreign_commits", "--squash"), /secret.*rebase --onto main/);
  await merge(box, "--into=main");
  ok(exists(`${box.project}/secret`));
});

test("a squash leaves the commits of a remote that is ahead as they are", async (box) => {
  await repoWithEnv(box);
  await box.commit(box.project, "published");
  await sh(box, box.project, "git update-ref refs/remotes/up/main HEAD; git reset -q --hard HEAD~");
  const { path } = await ensure(box, "x", "--base=up/main");
  await box.commit(path, "one");
  await merge(box, "--squash");
  equal(await box.git(["rev-parse", "main~"]), await box.git(["rev-parse", "up/main"]));
});

jobTest("a job on top of a squashed one lands only its own work", async (box) => {
  const { path } = await ensure(box, "y", "--base=cleat/x");
  await sh(box, path, "echo more >> one; git commit -qam child");
  await merge(box, "--squash");
  const { stderr } = await box.run(["workspace", "merge", "y", "--squash"]);
  match(stderr, /no local branch cleat\/x, so the target is main/);
  deepEqual([await box.git(["log", "-1", "--format=%B"]), readText(`${box.project}/one`)], [
    "child",
    "onemore\n",
  ]);
});

for (
  const [what, script] of [
    ["a file of the job", "echo fixed > one"],
    ["a file that the target brought in", "echo fixed > theirs"],
    ["a file behind an index flag", "git update-index --assume-unchanged one; echo fixed > one"],
    ["a file and stages it", "echo fixed > one; git add one"],
  ]
) {
  jobTest(`a check that fixes ${what} lands nothing`, async (box, path) => {
    const before = await main(box);
    const { code } = await box.error([...MERGE, ...checkBy(script)]);
    deepEqual([code, await main(box), await sh(box, path, "grep -h fixed one theirs")], [
      "uncommitted",
      before,
      "fixed",
    ]);
  });
}

jobTest("no check runs on an edit that an index flag hides", async (box, path) => {
  await sh(box, path, "git update-index --skip-worktree one; echo passes > one");
  const { code, message } = await box.error([...MERGE, ...checkBy("touch ~/ran")]);
  deepEqual([code, exists(`${box.home}/ran`)], ["uncommitted", false]);
  match(message, /one in .* differs/);
});

test("no check runs on a submodule that is not at the result's commit", async (box) => {
  await repoWithEnv(box);
  await addSubmodule(box, box.project);
  await box.git(["config", "diff.ignoreSubmodules", "all"]);
  const { path } = await ensure(box, "x");
  await sh(box, path, "git submodule update -q --init");
  await box.commit(path, "one");
  await box.commit(`${box.home}/lib`, "newer");
  await sh(box, box.project, "git -C sub pull -q; git add sub; git commit -qm Newer --allow-empty");
  const check = [...MERGE, ...checkBy("test -e sub/newer")];
  match((await box.error(check)).message, /sub in .*git submodule update/);
  await sh(box, path, "git submodule update -q");
  await box.ok(check);
});

jobTest("the target gets the checked files whatever its merge options are", async (box) => {
  await box.git(["config", "branch.main.mergeoptions", "--no-ff --squash -s ours"]);
  await merge(box, ...checkBy("git rev-parse HEAD^{tree} >~/saw"));
  deepEqual([
    await box.git(["rev-parse", "main^{tree}"]),
    await box.git(["status", "--porcelain"]),
    readText(`${box.project}/one`),
  ], [readText(`${box.home}/saw`).trim(), "", "one"]);
});

jobTest("an ignored file in the way of the check is named", async (box, path) => {
  await sh(box, box.project, "git add -f .env; git commit -qm env");
  box.write(`${path}/.env`, "mine");
  match(await refused(box, path, "target_dirty", ...checkBy("true")), /in the way: \.env/);
});

jobTest("a piped diff applies, with its binary files", async (box, path) => {
  box.useProcesses();
  await sh(box, path, "printf '\\0\\1' > blob");
  await sh(box, box.project, "cleat workspace diff x | git apply");
  equal(readText(`${box.project}/blob`), "\0\x01");
});

test("in a .bare layout a target that is checked out nowhere moves", async (box) => {
  box.useProcesses();
  await box.initRepo();
  const script = `git clone -q --bare project b/.bare; cd b; echo 'gitdir: ./.bare' > .git
    git worktree add -q dev -b dev; cd dev
    (cd "$(cleat workspace ensure k --base main)"; git commit -qm job --allow-empty)
    cleat workspace merge k >&2; git log -1 --format=%s main`;
  equal(await sh(box, box.home, script), "job");
});

test("a request shows only its own work, and cleat says when it has gone on", async (box) => {
  await box.initRepo();
  const cwd = `${box.home}/clone`;
  await sh(box, box.home, "git clone -q project clone");
  await box.commit(box.project, "upstream");
  await box.git(["switch", "-q", "--detach"]);
  const push = async (file) => {
    await box.commit(box.project, file);
    await box.git(["update-ref", "refs/pull/3/head", "HEAD"]);
    return (await box.run(["workspace", "ensure", "r", "--pr=3"], { cwd })).stderr;
  };
  await push("request");
  const { files } = await box.json(["workspace", "diff", "r"], { cwd });
  deepEqual(files.map(({ path }) => path), ["request"]);
  await box.ok(["workspace", "remove", "r"], { cwd });
  match(await push("later"), /lacks commits of refs\/pull\/3\/head/);
});

for (
  const [how, script] of [["a commit", "commit -qm Undo"], [
    "an amend",
    "commit -q --amend -m Less",
  ]]
) {
  jobTest(`after a squash, ${how} that takes work back is never dropped`, async (box, path) => {
    await box.git(["switch", "-qc", "feature"], path);
    await merge(box, "--squash", "--keep");
    await sh(box, path, `git rm -q one; git ${script}`);
    if (how === "an amend") {
      return match(await refused(box, path, "merge_conflict", "--squash"), /taken back .* one /);
    }
    await merge(box, "--squash");
    deepEqual([exists(`${box.project}/one`), await box.git(["log", "-1", "--format=%B"])], [
      false,
      "Undo",
    ]);
  });
}

jobTest("a second squash does not bring back what the target has deleted", async (box, path) => {
  await box.git(["switch", "-qc", "feature"], path);
  await merge(box, "--squash", "--keep");
  await sh(box, box.project, "git rm -q one; git commit -qm Less");
  await box.commit(path, "three");
  await merge(box, "--squash");
  deepEqual(["one", "three"].map((file) => exists(`${box.project}/${file}`)), [false, true]);
});

jobTest(
  "work that is taken back after a squash by hand is not called merged",
  async (box, path) => {
    await sh(box, box.project, "git merge -q --squash cleat/x; git commit -qm Squash");
    await sh(box, path, "git rm -q one; git commit -qm Undo");
    equal((await box.json(["workspace", "list"]))[1].merged, false);
    await refused(box, path, "merge_conflict");
  },
);

for (const command of ["merge -q --no-edit", "rebase -q"]) {
  jobTest(`another branch's commits do not land after git ${command}`, async (box, path) => {
    await sh(box, box.project, "git switch -qc develop");
    await box.commit(box.project, "unreleased");
    await sh(box, path, `git ${command} develop`);
    await box.commit(box.project, "later");
    await box.git(["switch", "-q", "main"]);
    match(await refused(box, path, "foreign_commits"), /commits of develop .*--into develop/);
    equal((await merge(box, "--into=develop")).target, "develop");
  });
}

jobTest(
  "a copy of the job's branch, or one that starts from it, is no obstacle",
  async (box, path) => {
    await box.git(["branch", "backup", "HEAD~"], path);
    await box.commit((await ensure(box, "y", "--base=cleat/x")).path, "why");
    await box.commit(path, "three");
    await merge(box);
    deepEqual(["three", "why"].map((file) => exists(`${box.project}/${file}`)), [true, false]);
  },
);

for (const flag of ["--pr=3", "--branch=request"]) {
  test(`${flag} on a branch that was never fetched does not land that branch`, async (box) => {
    await box.initRepo();
    const cwd = `${box.home}/clone`;
    await sh(box, box.home, "git clone -q project clone; git -C project switch -qc develop");
    await box.commit(box.project, "unreleased");
    await box.git(["switch", "-qc", "request"]);
    await box.git(["update-ref", "refs/pull/3/head", await box.commit(box.project, "request")]);
    await box.ok(["workspace", "ensure", "x", flag], { cwd });
    match((await box.error(MERGE, { cwd })).message, /commits of develop that main lacks/);
    await box.git(["branch", "-q", "develop", "origin/develop"], cwd);
    await box.git(["merge", "-q", "develop"], cwd);
    await box.ok(MERGE, { cwd });
    ok(exists(`${cwd}/request`));
  });
}

jobTest("commits that another branch has withdrawn do not land", async (box, path) => {
  const other = (await ensure(box, "y")).path;
  await box.commit(other, "secret");
  await sh(box, path, "git merge -q --no-edit cleat/y");
  await sh(box, other, "git reset -q --hard HEAD~");
  match(await refused(box, path, "foreign_commits"), /commits of cleat\/y .*secret/);
});

jobTest("what a reviewer has added to the job's pushed branch lands", async (box, path) => {
  await sh(
    box,
    path,
    `git clone -q --bare . ~/origin; git remote add origin ~/origin; git push -qu origin HEAD:feat
    git clone -q -b feat ~/origin ~/bob; (cd ~/bob; touch hint; git add .; git commit -qm Hint; git push -q)
    git pull -q`,
  );
  await merge(box);
  ok(exists(`${box.project}/hint`));
});

/** The project has a request of two commits on the branch `request`, and `clone` has a clone of it. */
function requestTest(name, flags, body) {
  test(name, async (box) => {
    await box.initRepo();
    await box.git(["switch", "-qc", "request"]);
    await box.commit(box.project, "one");
    await box.git(["update-ref", "refs/pull/3/head", await box.commit(box.project, "two")]);
    await sh(box, box.project, `git switch -q main; git clone -q ${flags} . ~/clone`);
    await body(box, { cwd: `${box.home}/clone` });
  });
}

requestTest(
  "an old copy of a request, or a branch that has merged it, is no obstacle",
  "",
  async (box, at) => {
    await sh(
      box,
      at.cwd,
      `git branch request origin/request~; git switch -qc staging
    git merge -q --no-ff --no-edit request; git switch -q main`,
    );
    await box.ok(["workspace", "ensure", "x", "--pr=3"], at);
    await box.ok(MERGE, at);
    ok(exists(`${at.cwd}/two`));
  },
);

requestTest(
  "a request in a single-branch clone needs --into",
  "--single-branch",
  async (box, at) => {
    await box.ok(["workspace", "ensure", "x", "--pr=3"], at);
    match((await box.error(MERGE, at)).message, /only some branches of origin/);
    await box.ok([...MERGE, "--into=main"], at);
  },
);

jobTest("--into holds for one merge", async (box) => {
  await box.git(["branch", "staging"]);
  await merge(box, "--into=staging", "--keep");
  deepEqual([(await merge(box)).target, exists(`${box.project}/one`)], ["main", true]);
});

for (
  const [what, script] of [
    ["a mode that git is told to ignore", "git config core.fileMode false; chmod +x one"],
    [
      "a sparse checkout that lacks the job's file",
      "git sparse-checkout set --no-cone '/*' '!/one'",
    ],
  ]
) {
  jobTest(`no check runs on ${what}`, async (box, path) => {
    await sh(box, path, script);
    const { code, message } = await box.error([...MERGE, ...checkBy("true")]);
    deepEqual([code, / one\b/.test(message)], ["uncommitted", true]);
  }, { ignore: IS_WINDOWS && script.includes("chmod") });
}

for (const how of ["--ff-only", "--no-ff"]) {
  test(`a request that develop took with ${how} does not land develop`, async (box) => {
    await box.initRepo();
    const cwd = `${box.home}/clone`;
    await box.git(["switch", "-qc", "develop"]);
    await box.commit(box.project, "unreleased");
    await box.git(["switch", "-qc", "request"]);
    await box.git(["update-ref", "refs/pull/3/head", await box.commit(box.project, "request")]);
    await sh(
      box,
      box.project,
      `git switch -q develop; git merge -q --no-edit ${how} request
      git switch -q main; git clone -q . ~/clone`,
    );
    await box.ok(["workspace", "ensure", "x", "--pr=3"], { cwd });
    match((await box.error(MERGE, { cwd })).message, /commits of develop/);
    await box.ok([...MERGE, "--into=main"], { cwd });
  });
}

test("a request that was fast-forwarded to develop does not land develop", async (box) => {
  await box.initRepo();
  const cwd = `${box.home}/clone`;
  await box.git(["switch", "-qc", "develop"]);
  await box.git(["update-ref", "refs/pull/3/head", await box.commit(box.project, "request")]);
  await box.commit(box.project, "unreleased");
  await sh(box, box.project, "git switch -q main; git clone -q . ~/clone");
  const path = await box.ok(["workspace", "ensure", "x", "--pr=3"], { cwd });
  await box.git(["merge", "-q", "--ff-only", "origin/develop"], path);
  match((await box.error(MERGE, { cwd })).message, /commits of develop/);
});

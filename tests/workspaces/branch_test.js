import { exists, readText } from "../../lib/system/files.ts";
import { deepEqual, equal, match, ok, rejects } from "../support/assert.js";
import { onRefUpdate, sh, trashTest } from "../support/workspace.js";

/** Why `prune` would keep `x`, or `null`. */
async function reason(ws, options = { merged: true }) {
  return (await ws.all.prune({ ...options, dryRun: true }))[0].reason;
}

trashTest(
  "neither a detached HEAD nor the branch itself counts as holding a branch's work",
  async (box, ws, path) => {
    const tip = await box.commit(path, "work");
    await box.git(["switch", "-q", "--ignore-other-worktrees", "cleat/x"]);
    equal(await reason(ws), "not merged");
    await box.git(["switch", "-q", "--detach"]);
    equal((await ws.remove()).keptBranch, "cleat/x");
    equal(await box.git(["rev-parse", "cleat/x"]), tip);
  },
);

trashTest(
  "a rebased commit is merged only if its white space is the same too",
  async (box, ws, path) => {
    await box.commit(path, "a.txt", "a\n    indented\n");
    await box.commit(box.project, "unrelated");
    await box.commit(box.project, "a.txt", "a\nindented\n");
    equal(await reason(ws), "not merged");
    await sh(box, box.project, "git reset -q --hard HEAD~; git cherry-pick cleat/x");
    equal(await reason(ws), null);
    await sh(
      box,
      box.project,
      "git update-ref refs/remotes/origin/main HEAD; git reset -q --hard HEAD~",
    );
    equal(await reason(ws), null);
  },
);

trashTest(
  "commits that only a reflog holds are saved with it, before the branch goes",
  async (box, ws, path) => {
    const [inHead, inBranch] = (await sh(
      box,
      path,
      `
    git switch -q --detach; git commit -q --allow-empty -m Experiment; git rev-parse HEAD
    id=$(git commit-tree -p main -m Dropped main^{tree}); echo $id
    git branch -f cleat/x $id; git branch -f cleat/x main; git switch -q cleat/x`,
    )).split("\n");
    const { savedHistory, keptBranch } = await ws.purge();
    await sh(box, box.project, "git reflog expire --expire=now --all; git gc -q --prune=now");
    deepEqual([keptBranch, await box.git(["branch", "--list", "cleat/*"])], [null, ""]);
    deepEqual(
      (await box.git(["rev-parse", `${savedHistory}^@`])).split("\n").sort(),
      [inHead, inBranch].sort(),
    );
    match(await box.git(["show", "-s", savedHistory]), /commit: Experiment/);
  },
);

trashTest(
  "a renamed branch is followed, and stays even once it is merged",
  async (box, ws, path) => {
    await box.git(["branch", "-m", "feature/login"], path);
    await box.commit(path, "work");
    equal((await ws.remove()).keptBranch, "feature/login");
    await ws.ensure();
    deepEqual([await box.git(["branch", "--show-current"], path), readText(`${path}/work`)], [
      "feature/login",
      "work",
    ]);
    await box.git(["merge", "-q", "feature/login"]);
    equal((await ws.remove()).keptBranch, "feature/login");
    ok(await box.git(["branch", "--list", "feature/login"]));
  },
);

trashTest("a branch that another checkout has taken stays", async (box, ws) => {
  await box.git(["switch", "-q", "--ignore-other-worktrees", "cleat/x"]);
  equal((await ws.remove()).keptBranch, "cleat/x");
});

trashTest(
  "a stray ignored file does not keep a merged name on its old base",
  async (box, ws, path) => {
    await box.commit(path, "work");
    box.write(`${path}/stray.log`, "stray");
    await box.git(["merge", "-q", "cleat/x"]);
    const [{ removed, keptBranch, savedFiles }] = await ws.all.prune({ merged: true });
    deepEqual([removed, keptBranch, readText(`${savedFiles}/stray.log`)], [true, null, "stray"]);
    await box.commit(box.project, "later");
    ok(exists(`${await ws.ensure()}/later`));
  },
);

trashTest(
  "a workspace with no commits of its own is not merged, even after it has caught up",
  async (box, ws, path) => {
    equal(await reason(ws), "has no commits");
    await box.commit(box.project, "upstream");
    await box.git(["merge", "-q", "main"], path);
    equal(await reason(ws), "has no commits");
  },
);

trashTest("prune leaves a workspace whose conversation resume offers", async (box, ws, path) => {
  equal(await reason(ws, {}), null);
  await box.claude("UserPromptSubmit", "dead", { cwd: path }, { CLAUDE_PID: "4000000" });
  match((await ws.all.prune())[0].reason, /`cleat resume` offers its claude conversation/);
  ok(exists(path));
});

trashTest("--older-than sees an edit deep in an ignored folder", async (box, ws, path) => {
  const file = box.write(`${path}/build/deep/notes`, "");
  equal(await reason(ws, { olderThanMs: 0 }), null);
  const later = new Date(Date.now() + 3_600_000);
  Deno.utimeSync(file, later, later);
  equal(await reason(ws, { olderThanMs: 0 }), "used recently (build/deep/notes)");
});

trashTest(
  "a branch that was renamed before the workspace was made is not followed",
  async (box, ws, path) => {
    await sh(
      box,
      path,
      `git switch -q --detach
    export GIT_COMMITTER_DATE=2001-01-01T00:00:00Z; git branch -m cleat/x earlier`,
    );
    equal((await ws.remove()).keptBranch, null);
  },
);

const BLOCKS = "one\n a\n b\n c\n off\n d\n e\n f\ntwo\n a\n b\n c\n off\n d\n e\n f\n";

trashTest(
  "work is merged only if the target has its edits on the same lines",
  async (box, ws, path) => {
    const edit = (dir, script) =>
      sh(box, dir, `sed '${script}' list > new; mv new list; git commit -qam '${script}'`);
    await edit(path, "13s/off/on/");
    for (
      const [script, wanted] of [
        ["5s/off/on/", "not merged"],
        ["13s/off/other/", "not merged"],
        ["13s/other/on/; 1d", null],
        ["12s/on/changed again/", null],
        ["12s/.*/ off/; 11s/c/next to it/", "not merged"],
      ]
    ) {
      await edit(box.project, script);
      equal(await reason(ws), wanted, script);
    }
  },
  { files: { list: BLOCKS } },
);

trashTest("a change of mode that the target lacks is not merged", async (box, ws, path) => {
  await sh(box, path, "echo new > a.txt; chmod +x a.txt; git commit -qam Script");
  await box.commit(box.project, "a.txt", "new\n");
  equal(await reason(ws), "not merged");
});

trashTest("a commit that comes after the verdict keeps the branch", async (box, ws, path) => {
  await box.commit(path, "work");
  await sh(box, box.project, "git merge -q --squash cleat/x; git commit -qm Squash");
  const late = await box.git(["commit-tree", "-p", "cleat/x", "-m", "Undo", "cleat/x~^{tree}"]);
  // The history is saved between the verdict and the deletion.
  onRefUpdate(box, "committed", "refs/cleat/saved", `git update-ref refs/heads/cleat/x ${late}`);
  await rejects(ws.remove(), { code: "git_failed" });
  await ws.finish();
  deepEqual([await box.git(["rev-parse", "cleat/x"]), await ws.names()], [late, ["x"]]);
});

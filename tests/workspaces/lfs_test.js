// The LFS content of saved work is kept for as long as a ref of cleat's needs it, and no longer.
import { readText } from "../../lib/system/files.ts";
import { resolve } from "../../lib/system/path.ts";
import { filesBelow } from "../../lib/workspaces/tree/private_files.ts";
import { Fleet } from "../../scripts/lib/fleet.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { expire, sh, trashTest } from "../support/workspace.js";

const HAS_LFS = (await exec(["git", "lfs", "version"])).code === 0;
const STAGE_AND_EDIT = "echo staged > a.bin; git add a.bin; echo later > a.bin";
const READ_BOTH = "cat a.bin; git checkout -q .; cat a.bin";

function lfsTest(name, body) {
  trashTest(name, async (box, ws, path) => {
    await box.git(["config", "filter.lfs.process", "git-lfs filter-process"]);
    const root = `${box.project}/.git/cleat/kept`;
    await body({
      box,
      ws,
      path,
      checkpoint: () => box.run(["workspace", "checkpoint", "x"]),
      kept: () => filesBelow(root).map((file) => readText(`${root}/${file}`).trim()).sort(),
      lose: () => box.git(["worktree", "remove", "--force", "--force", path]),
      emptyStore: () => box.remove(`${box.project}/.git/lfs/objects`),
    });
  }, {
    files: { ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" },
    ignore: !HAS_LFS,
  });
}

lfsTest(
  "LFS content outlasts expiry and the emptying of LFS's store",
  async ({ box, ws, path }) => {
    box.write(`${path}/model.bin`, "weights");
    const { savedRef } = await ws.purge();
    match(await box.git(["show", `${savedRef}:model.bin`]), /^oid sha256:/m);
    box.remove(`${box.project}/.git/lfs/objects`);
    await ws.restore();
    equal(readText(`${path}/model.bin`), "weights");
  },
);

for (const isPrunedFirst of [true, false]) {
  for (const hasExpired of isPrunedFirst ? [true, false] : [true]) {
    const order = isPrunedFirst
      ? `a prune${hasExpired ? " and expiry" : ""}`
      : "expiry and a prune";
    lfsTest(`LFS content that was only staged outlasts ${order}`, async ({ box, ws, path }) => {
      await sh(
        box,
        path,
        `echo staged > edited.bin; echo gone > deleted.bin; git add .
        echo later > edited.bin; rm deleted.bin`,
      );
      const { trash } = await ws.remove();
      if (isPrunedFirst) await box.git(["lfs", "prune"]);
      if (hasExpired) await expire(box, ws, trash);
      await box.git(["lfs", "prune"]);
      await ws.restore();
      equal(await sh(box, path, "cat *.bin; git checkout -q .; cat *.bin"), "later\ngone\nstaged");
    });
  }
}

lfsTest("expiry keeps staged LFS content that the removal did not", async ({ box, ws, path }) => {
  await sh(box, path, "echo staged > a.bin; git add .; echo later > a.bin");
  const { trash } = await ws.remove();
  // As 0.2.0 leaves an entry.
  box.remove(`${box.project}/.git/cleat/kept`);
  await expire(box, ws, trash);
  await box.git(["lfs", "prune"]);
  await ws.restore();
  equal(await sh(box, path, "cat a.bin; git checkout -q .; cat a.bin"), "later\nstaged");
});

for (const storage of ["lfs", "../../shared lfs"]) {
  lfsTest(`a checkpoint's LFS content outlasts a prune of ${storage}`, async (t) => {
    const { box, path } = t;
    // The shared store lies where the installed program may not write.
    box.useProcesses();
    await box.git(["config", "lfs.storage", storage]);
    await sh(box, path, "mkdir d; echo old > d/new.bin");
    await t.checkpoint();
    await sh(box, path, `${STAGE_AND_EDIT}; echo new > d/new.bin`);
    await t.checkpoint();
    deepEqual(t.kept(), ["later", "new", "staged"]);
    await box.ok(["workspace", "trash", "--empty", "--force"]);

    await t.lose();
    await box.git(["lfs", "prune", "--recent"]);
    deepEqual(filesBelow(resolve(box.project, ".git", storage, "objects")), []);
    await box.ok(["workspace", "ensure", "x", "--restore"]);
    equal(await sh(box, path, `cat d/new.bin; ${READ_BOTH}`), "new\nlater\nstaged");
  });
}

for (const next of ["checkpoint", "removal"]) {
  lfsTest(
    `staged LFS content that only a checkpoint has goes on to the next ${next}`,
    async (t) => {
      const { box, ws, path } = t;
      await sh(box, path, STAGE_AND_EDIT);
      await t.checkpoint();
      t.emptyStore();
      box.write(`${path}/plain`, "plain");
      if (next === "removal") await ws.purge();
      else {
        await t.checkpoint();
        await box.ok(["workspace", "trash", "--empty", "--force"]);
        await t.lose();
      }
      t.emptyStore();
      await ws.restore();
      equal(await sh(box, path, READ_BOTH), "later\nstaged");
    },
  );
}

lfsTest("a checkpoint names the one before it that was never restored, and keeps it", async (t) => {
  const { box, ws, path } = t;
  box.write(`${path}/a.bin`, "first");
  await t.checkpoint();
  await t.lose();
  await ws.ensure();
  const { stderr } = await t.checkpoint();
  const ref = await box.git(["for-each-ref", "--format=%(refname)", "refs/cleat/saved"]);
  match(stderr, new RegExp(`never restored.* ${ref}$`, "m"));
  deepEqual(t.kept(), ["first"]);
});

lfsTest("a forced emptying spares the LFS content of an entry that stays", async (t) => {
  const { box, ws, path } = t;
  await sh(box, path, STAGE_AND_EDIT);
  await ws.remove();
  // The later removal is the checkpoint now, so only its entry speaks for the first.
  box.write(`${await ws.ensure()}/plain`, "plain");
  await ws.remove();
  await sh(box, box.project, "touch -t 202001010000 .git/cleat/kept/*");
  await box.ok(["workspace", "trash", "--empty", "--force", "--older-than", "1d"]);
  deepEqual(t.kept(), ["later", "staged"]);
});

lfsTest("the `git stash apply` that a refused restore advises works after a prune", async (t) => {
  const { box, ws, path } = t;
  box.write(`${path}/a.bin`, "first");
  await ws.remove();
  await ws.ensure();
  box.write(`${path}/plain`, "plain");
  t.emptyStore();
  const { message } = await box.error(["workspace", "ensure", "x", "--restore"]);
  await sh(box, path, message.match(/git stash apply \w+/)[0]);
  equal(readText(`${path}/a.bin`), "first");
});

lfsTest("a tree comes back from the trash though LFS cannot take its content", async (t) => {
  const { box, ws, path } = t;
  box.write(`${path}/a.bin`, "first");
  await ws.remove();
  await box.git(["config", "lfs.storage", box.write("a file", "")]);
  const { code, stderr } = await box.run(["workspace", "ensure", "x", "--restore"]);
  deepEqual([code, readText(`${path}/a.bin`)], [0, "first"]);
  match(stderr, /LFS content stays in .*\.lfs, as git says: ./);
});

lfsTest(
  "the `git stash apply` for a worker that has caught up works after a prune",
  async ({ box }) => {
    const fleet = await Fleet.start(box);
    const [a, b] = [await fleet.worker("a"), await fleet.worker("b")];
    await box.git(["config", "filter.lfs.process", "git-lfs filter-process"], b.cwd);
    const [here, there] = [(await a.ensure()).path, (await b.ensure()).path];
    box.write(`${there}/a.bin`, "first");
    await b.run("remove", "x");
    box.remove(`${b.cwd}/.git/lfs/objects`);
    box.write(`${here}/plain`, "plain");
    await a.run("checkpoint", "x");
    const { stderr } = await box.run(["workspace", "ensure", "x"], b.options);
    await sh(box, there, stderr.match(/git stash apply \S+/)[0]);
    equal(readText(`${there}/a.bin`), "first");
  },
);

import { exists, readText } from "../../lib/system/files.ts";
import { decideRestore } from "../../lib/workspaces/remove/restore.ts";
import { chooseRemoval } from "../../lib/workspaces/remove/choose.ts";
import { Fleet } from "../../scripts/lib/fleet.ts";
import { deepEqual, equal, match, ok, rejects } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { HAS_RELEASED, released } from "../support/released.js";
import {
  addSubmodule,
  editEntry,
  fingerprint,
  makeMess,
  openLibrary,
  sh,
  stateOf,
  trashTest,
} from "../support/workspace.js";

const status = (box, path) => box.git(["status", "--porcelain", "--branch"], path);

Deno.test("a restore from a ref replaces only a tree that has nothing to lose", () => {
  for (
    const [facts, step] of [
      ["isFresh", "replace"],
      ["isFresh knowsSnapshot", "replace"],
      ["isFresh holdsSnapshot", "files_only"],
      ["isBlank", "replace"],
      ["isBlank isAtSameCommit knowsSnapshot", "replace"],
      ["isBlank knowsSnapshot", "leave"],
      ["isAtSameCommit knowsSnapshot", "leave"],
      ["isAtSameCommit holdsSnapshot", "files_only"],
      ["isAtSameCommit", "conflict"],
    ]
  ) {
    equal(
      decideRestore(Object.fromEntries(facts.split(" ").map((fact) => [fact, true]))),
      step,
      facts,
    );
  }
});

trashTest("a removal deletes nothing, so a restore needs no set-up", async (box, ws, path) => {
  await ws.ensure("x", { setup: ["sh", "-c", "echo ran >> ~/runs"] });
  for (const file of ["cache/CACHEDIR.TAG", "env/pyvenv.cfg", "env/lib/a", "node_modules/a.js"]) {
    box.write(`${path}/build/${file}`, file);
  }
  const before = await fingerprint(box, path);
  deepEqual((await ws.remove()).deleted, []);
  await ws.restore();
  deepEqual([await fingerprint(box, path), readText(`${box.home}/runs`)], [before, "ran\n"]);
});

Deno.test("a restore takes the latest removal that has work", () => {
  const none = { cause: "removed", base: "b", head: "b", snapshot: null, hasWork: false };
  const work = { ...none, hasWork: true };
  for (
    const [entries, checkpoint, wanted] of [
      [[none, none], undefined, 1],
      [[work, none], undefined, 0],
      [[work, work], undefined, 1],
      [[work, { ...none, head: "new commit" }], undefined, 1],
      [[{ ...work, head: "c" }, { ...none, head: "c" }], undefined, 0],
      [[work, { ...none, base: "new base", head: "new base" }], undefined, 0],
      [[work, { ...work, wasRestored: true }], undefined, 0],
      [[work, { ...work, cause: "displaced" }], undefined, 0],
      [[{ ...work, snapshot: "s" }, work], "s", 0],
      [[{ ...work, snapshot: "s" }], "later checkpoint", -1],
    ]
  ) {
    const own = entries.map((entry) => ({ ...entry }));
    equal(own.indexOf(chooseRemoval(own, checkpoint)), wanted, JSON.stringify(entries));
  }
});

for (const how of ["remove", "purge"]) {
  trashTest(
    `a restore names an earlier ${how}, and its line brings that back`,
    async (box, ws, path) => {
      box.useProcesses();
      for (const file of ["first", "second.log"]) {
        box.write(`${await ws.ensure()}/${file}`, "");
        await ws[how]();
      }
      const files = () => ["first", "second.log"].filter((file) => exists(`${path}/${file}`));
      ws.said();
      await ws.restore();
      const [line] = ws.said().match(/cleat workspace ensure x --restore --from \w{4}/);
      await ws.restore();
      deepEqual(files(), ["second.log"]);
      await rejects(ws.restore("x", "none"), { code: "not_found" });
      await ws[how]();
      await sh(box, box.project, line);
      deepEqual(files(), ["first"]);
    },
  );
}

trashTest("later commits count for more than earlier uncommitted work", async (box, ws, path) => {
  box.write(`${path}/abandoned`, "");
  await ws.remove();
  await box.commit(await ws.ensure(), "later");
  await ws.purge();
  await ws.restore();
  deepEqual([await status(box, path), exists(`${path}/later`)], ["## cleat/x", true]);
});

trashTest(
  "a plain ensure tells of saved work, and a restore trades its clean tree for that",
  async (box, ws, path) => {
    await makeMess(box, path);
    const before = await fingerprint(box, path);
    await ws.remove();
    await ws.ensure();
    match(ws.said(), /has saved work .* cleat workspace ensure x --restore/);
    box.write(`${path}/a.txt`, "since");
    await rejects(ws.restore(), { code: "restore_conflict", message: /combine .*git stash apply/ });
    box.write(`${path}/a.txt`, "a\n");
    box.write(`${path}/since.log`, "since");
    await ws.restore();
    deepEqual(await fingerprint(box, path), before);
    const [displaced] = await ws.all.trash();
    equal(readText(`${displaced.path}/since.log`), "since");
    ok(ws.said().includes(displaced.path));
  },
);

trashTest(
  "removing a tree with no work leaves the earlier one to restore",
  async (box, ws, path) => {
    await box.commit(path, "own");
    box.write(`${path}/work`, "w");
    await ws.remove();
    box.write(`${await ws.ensure()}/build/node_modules/a.js`, "");
    const { trash } = await ws.remove();
    match(await box.ok(["workspace", "trash"], { cwd: trash }), /^x /m);
    await ws.restore();
    equal(readText(`${path}/work`), "w");
  },
);

trashTest(
  "under an agent the tree stays, and a restore overwrites none of its ignored files",
  async (box, ws, path) => {
    await sh(box, path, "echo old | tee forced.log kept.log > work; git add -f forced.log");
    const { trash } = await ws.remove();
    await ws.ensure();
    await sh(box, path, "echo new | tee forced.log > kept.log");
    await box.claude("SessionStart", "s", { cwd: path });
    await rejects(ws.restore(), { code: "restore_conflict", message: /forced\.log/ });
    box.remove(`${path}/forced.log`);
    await ws.restore();
    match(ws.said(), /An agent is in .*, or may be[^]*Left kept\.log as it is/);
    equal(await sh(box, path, "cat forced.log kept.log work"), "old\nnew\nold");
    box.write(`${path}/work`, "later");
    await ws.restore();
    equal(readText(`${path}/work`), "later");
    ok(exists(trash));
  },
);

trashTest(
  "a clean tree follows a branch that has moved, and other work comes back detached",
  async (box, ws, path) => {
    const advance = () =>
      sh(
        box,
        box.project,
        "git branch -f cleat/x $(git commit-tree -p cleat/x -m Later cleat/x^{tree})",
      );
    await box.commit(path, "own");
    await ws.remove();
    await advance();
    await ws.restore();
    match(ws.said(), /has followed it/);
    equal(await status(box, path), "## cleat/x");
    box.write(`${path}/own`, "edit");
    await ws.remove();
    await advance();
    await ws.restore();
    match(ws.said(), /back on a detached HEAD\. To combine .* git switch cleat\/x/);
    equal(await status(box, path), "## HEAD (no branch)\n M own");
  },
);

trashTest("a restore takes neither a branch nor a folder that is in use", async (box, ws, path) => {
  box.write(`${path}/work`, "w");
  await ws.remove();
  await box.git(["switch", "-q", "cleat/x"]);
  box.write(`${path}/theirs`, "t");
  await rejects(ws.restore(), { code: "path_taken" });
  equal(readText(`${path}/theirs`), "t");
  box.remove(path);
  await ws.restore();
  equal(await status(box, path), "## HEAD (no branch)\n?? work");
});

trashTest(
  "submodules still work when another worktree has taken the admin folder's name",
  async (box, ws, path) => {
    await addSubmodule(box, path);
    const before = (await fingerprint(box, path)).git;
    await ws.remove();
    await box.git(["worktree", "add", "-q", "--detach", `${box.home}/x`]);
    await ws.restore();
    equal((await fingerprint(box, path)).git, before);
    match(
      await box.git(["rev-parse", "--absolute-git-dir"], `${path}/sub`),
      /worktrees\/x1\/modules\/sub$/,
    );
    equal(await status(box, `${box.home}/x`), "## HEAD (no branch)");
  },
);

trashTest(
  "a later checkpoint counts for more than the trash, and the entry stays",
  async (box, ws, path) => {
    box.write(`${path}/earlier`, "");
    const { trash } = await ws.remove();
    await ws.ensure();
    box.write(`${path}/later`, "");
    await ws.all.checkpoint(path);
    box.remove(path);
    await ws.restore();
    equal(await status(box, path), "## cleat/x\n?? later");
    ok(exists(`${trash}/earlier`));
  },
);

posixTest("another machine's later checkpoint counts for more than the trash", async (box) => {
  await box.initRepo();
  const fleet = await Fleet.start(box);
  const [a, b] = [await fleet.worker("a"), await fleet.worker("b")];
  const ws = await openLibrary(box, a.cwd);
  const path = await ws.ensure("x", { remote: "origin" });
  box.write(`${path}/earlier`, "");
  const { trash } = await ws.remove();
  box.write(`${(await b.ensure()).path}/later`, "");
  await b.run("checkpoint", "x");
  await ws.restore();
  equal(await status(box, path), "## cleat/x\n?? later");
  ok(exists(`${trash}/earlier`));
  ok(ws.said().includes(trash));
});

trashTest("what 0.1.0 has removed is restored [long]", async (box, ws, path) => {
  await makeMess(box, path);
  const before = await stateOf(box, path);
  box.write(`${path}/.env`, "KEY=2");
  await released(box, ["workspace", "remove", "x"]);
  await ws.restore();
  deepEqual([await stateOf(box, path), readText(`${path}/.env`)], [before, "KEY=2"]);
}, { ignore: !HAS_RELEASED });

trashTest("the trash that 0.2.0 has left restores whole [long]", async (box, ws, path) => {
  const old = (...args) => released(box, ["workspace", ...args], {}, "0.2.0");
  await makeMess(box, path);
  for (const file of [".env", "build/notes"]) box.write(`${path}/${file}`, "mine");
  const before = await fingerprint(box, path);
  await old("remove", "x");
  // That release ranks this later removal below the first.
  box.write(`${await old("ensure", "x")}/stray.log`, "stray");
  await old("remove", "x");
  const purged = await old("ensure", "y");
  await makeMess(box, purged);
  box.write(`${purged}/.env`, "KEY=y");
  const state = await stateOf(box, purged);
  await old("remove", "y", "--purge");

  await ws.restore();
  deepEqual(await fingerprint(box, path), before);
  const [id] = ws.said().match(/(?<=--from )\w+/);
  await ws.remove();
  await ws.restore("x", id);
  equal(readText(`${path}/stray.log`), "stray");
  await ws.restore("y");
  deepEqual([await stateOf(box, purged), readText(`${purged}/.env`)], [state, "KEY=y"]);
}, { ignore: !HAS_RELEASED });

trashTest("a tree does not follow its branch over an ignored file", async (box, ws, path) => {
  await box.commit(path, "own");
  box.write(`${path}/notes.log`, "mine");
  await ws.remove();
  await sh(
    box,
    box.project,
    "git switch -q cleat/x; echo theirs > notes.log; git add -f notes.log; git commit -qm Log; git switch -q main",
  );
  await ws.restore();
  deepEqual([await status(box, path), readText(`${path}/notes.log`)], [
    "## HEAD (no branch)",
    "mine",
  ]);
});

trashTest(
  "a checkpoint counts for more than what is left of a deleted folder",
  async (box, ws, path) => {
    await makeMess(box, path);
    await ws.all.checkpoint(path);
    box.remove(path);
    await ws.remove();
    await ws.restore();
    equal(readText(`${path}/a.txt`), "modified");
  },
);

trashTest("an entry whose commit git no longer has stays in the trash", async (box, ws) => {
  const { trash } = await ws.remove();
  editEntry(box, trash, { head: "1".repeat(40) });
  await ws.restore();
  match(ws.said(), /does not fit this workspace any more/);
  ok(exists(trash));
});

trashTest(
  "a trash that is the original clone's, or was deleted, is reported, and never expires on a guess",
  async (box, ws, path) => {
    box.write(`${path}/build/data`, "d");
    box.write(`${path}/work`, "w");
    const { trash } = await ws.remove();
    const moved = `${box.project}-2`;
    await sh(box, box.home, "cp -R project project-2");
    const there = await openLibrary(box, moved);
    deepEqual((await there.all.emptyTrash()).entries, []);
    ok(there.said().includes(`the files in ${trash} belong to the original`));
    match((await box.run(["doctor"], { cwd: moved })).stdout, /fix: Restore it in the original/);
    box.remove(trash);
    await there.names();
    await there.restore();
    match(there.said(), /x, removed on .* deleted from outside[^]*Missing: the ignored files/);
  },
);

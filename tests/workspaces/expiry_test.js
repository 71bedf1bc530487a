import { isSameFile } from "../../lib/system/disk.ts";
import { exists, listDir, readText } from "../../lib/system/files.ts";
import { basename } from "../../lib/system/path.ts";
import { withWorkspaceLock } from "../../lib/workspaces/clone/locks.ts";
import { findRepository } from "../../lib/workspaces/place/locate.ts";
import { deepEqual, doesNotMatch, equal, match, ok, rejects } from "../support/assert.js";
import { test } from "../support/box.js";
import {
  addSubmodule,
  daysAgo,
  editEntry,
  expire,
  filesOf,
  sh,
  trashTest,
} from "../support/workspace.js";

const MIB = 1024 * 1024;

trashTest(
  "what a ref would alter comes back exactly after expiry, committed or not",
  async (box, ws, path) => {
    await sh(
      box,
      path,
      String.raw`
    git config filter.strip.clean 'grep -v output'
    for name in committed untracked; do
      printf 'code\noutput\n' > $name.nb
      printf 'one\r\ntwo\r\n' > $name.txt
      printf 'one\ntwo\n' > $name.bat
      echo secret > $name.key; chmod 600 $name.key
    done
    git add committed.*; git commit -qm Work; echo plain > plain`,
    );
    const exact = async () =>
      Object.entries(await filesOf(path)).map(([file, { body, mode }]) => [file, body, mode])
        .sort();
    const before = await exact();
    equal((await ws.purge()).trash, null);
    const [folder] = listDir(`${box.project}/.git/cleat/kept`, ".exact");
    equal(listDir(`${box.project}/.git/cleat/kept/${folder}`).length, 8);
    await ws.restore();
    deepEqual(await exact(), before);
  },
  { files: { ".gitattributes": "*.nb filter=strip\n*.txt text\n*.bat text eol=crlf\n" } },
);

trashTest(
  "expiry keeps small ignored files in any folder, and names the rest",
  async (box, ws, path) => {
    await ws.ensure("x", { setup: ["sh", "-c", "echo ran >> ~/runs"] });
    box.write(`${path}/limit.log`, "x".repeat(MIB));
    box.write(`${path}/over.log`, "x".repeat(MIB + 1));
    const small = ["build/deep/notes", "build/env/pyvenv.cfg", "build/env/analysis.py"];
    for (const file of [...small, "build/env/lib/a.py", "build/node_modules/a.js"]) {
      box.write(`${path}/${file}`, file);
    }
    Deno.symlinkSync("a.txt", `${path}/link.log`);
    const { savedFiles, deleted } = await ws.purge();
    const kept = Object.keys(await filesOf(savedFiles)).filter((file) => /notes|\.\w/.test(file));
    deepEqual([kept.sort(), deleted], [
      [...small, "limit.log"].sort(),
      ["build/env/lib", "build/node_modules"],
    ]);
    match(ws.said(), /Deleted the tree of x.* build\/node_modules, link\.log, over\.log$/);
    await ws.restore();
    match(ws.said(), /has expired.* Missing: the ignored link\.log.*node_modules; empty folders/);
    deepEqual([readText(`${path}/build/deep/notes`), readText(`${box.home}/runs`)], [
      "build/deep/notes",
      "ran\nran\n",
    ]);
  },
);

trashTest("over the bound for all small files, the largest folder loses", async (box, ws, path) => {
  for (let i = 0; i < 20; i++) box.write(`${path}/a.log/${i}`, "x".repeat(MIB - 20 + i));
  for (const file of ["build/notes", "z.log"]) box.write(`${path}/${file}`, "x".repeat(MIB));
  const { savedFiles } = await ws.purge();
  deepEqual([listDir(savedFiles).sort(), listDir(`${savedFiles}/a.log`).length], [
    ["a.log", "build", "z.log"],
    14,
  ]);
  match(ws.said(), /the ignored a\.log\/14, .*a\.log\/19$/);
});

trashTest("a purge says that a ref keeps the uncommitted files", async (box, ws, path) => {
  box.write(`${path}/large`, "x".repeat(2 * MIB));
  const { savedRef } = await ws.purge();
  ok(ws.said().endsWith(`Its uncommitted files stay in ${savedRef}`));
});

trashTest(
  "what is written into the trash later is saved at expiry, and git there is dead",
  async (box, ws, path) => {
    box.write(`${path}/open`, "before");
    using file = Deno.openSync(`${path}/open`, { append: true });
    const { trash } = await ws.remove();
    file.writeSync(new TextEncoder().encode(" after"));
    box.write(`${trash}/late.log`, "late");
    match(readText(`${trash}/.git`), /removed by cleat/);
    await expire(box, ws, trash);
    match(ws.said(), /was written to after its removal/);
    await ws.restore();
    deepEqual([readText(`${path}/open`), readText(`${path}/late.log`)], ["before after", "late"]);
  },
);

trashTest(
  "submodule commits that no remote has hold an entry, though nothing is checked out",
  async (box, ws, path) => {
    await addSubmodule(box, path);
    const commit = await box.commit(`${path}/sub`, "unpushed");
    await box.git(["submodule", "deinit", "-q", "-f", "sub"], path);
    box.write(`${path}/work`, "w");
    const { trash, savedRef } = await ws.purge();
    const [{ heldBecause, expiresAt }] = await ws.all.trash();
    deepEqual([heldBecause, expiresAt], ["the submodule sub has commits that no remote has", null]);
    match(await box.ok(["workspace", "trash"]), /x does not expire: the submodule/);
    // Nothing has tried to expire this one yet.
    editEntry(box, trash, { heldBecause: null });
    deepEqual((await ws.all.emptyTrash()).entries, []);
    equal(await box.git(["show", `${savedRef}:work`]), "w");
    await ws.restore();
    equal(
      await box.git(["--git-dir=.git/worktrees/x/modules/sub", "cat-file", "-t", commit]),
      "commit",
    );
  },
);

trashTest(
  "later work in a submodule, a new repository or a failing git holds an entry, until it has gone",
  async (box, ws, path) => {
    await addSubmodule(box, path);
    box.write(`${path}/sub/notes.tmp`, "mine");
    box.write(`${path}/sub/dir.tmp/out`, "x".repeat(MIB + 1));
    await box.git(["update-index", "--skip-worktree", ".gitignore"], `${path}/sub`);
    const { trash, savedFiles } = await box.json(["workspace", "remove", "x"], {
      cwd: `${path}/sub`,
    });
    box.write(`${trash}/sub/late`, "");
    await expire(box, ws, trash);
    match(ws.said(), /x stays in .*: the submodule sub has changes/);
    const gc = async () => (await box.run(["gc"])).stderr;
    await sh(box, trash, "rm sub/late; echo hidden >> sub/.gitignore");
    match(await gc(), /x stays in .*: the submodule sub has changes/);
    await sh(box, trash, `echo '*.tmp' > sub/.gitignore; cd /; git init -q '${trash}/inner'`);
    match(await gc(), /x stays in .*: inner\/ is a repository of its own/);
    box.remove(`${trash}/inner`);
    const admin = `${box.project}/.git/cleat-trash/${basename(trash)}`;
    const head = exists(`${admin}/reftable`) ? "reftable/tables.list" : "HEAD";
    const lock = box.write(`${admin}/${head}.lock`, "");
    match(await gc(), /x stays in .*: git update-ref failed/);
    box.remove(lock);
    match(await gc(), /Deleted .* the ignored sub\/dir\.tmp\/out$/m);
    await ws.restore();
    match(ws.said(), /then copy sub\/notes\.tmp from [^]*Missing: .* submodule checkouts sub;/);
    deepEqual(listDir(`${path}/sub`), []);
    // What has not come back is still the only copy.
    await ws.remove();
    await ws.all.emptyTrash();
    equal(readText(`${savedFiles}/sub/notes.tmp`), "mine");
  },
);

trashTest(
  "a file to be kept whose name is not UTF-8 holds an entry, which still moves back",
  async (box, ws, path) => {
    for (const suffix of ["log", "txt"]) {
      await sh(
        box,
        path,
        String.raw`rm -f caf*; printf 'one\r\n' > "$(printf 'caf\351').${suffix}"`,
      );
      const before = await filesOf(path);
      ok((await ws.purge()).trash, suffix);
      match(ws.said(), /is not UTF-8/);
      await ws.restore();
      deepEqual(await filesOf(path), before);
      doesNotMatch(await box.git(["status", "--porcelain", "--branch"], path), /no branch/);
    }
  },
  { files: { ".gitattributes": "*.txt text\n" }, ignore: Deno.build.os !== "linux" },
);

test("large files are compared to the last byte, and never read whole", (box) => {
  const [a, same, other] = ["a", "a", "b"].map((end, i) =>
    box.write(`${i}`, "x".repeat(3 * MIB) + end)
  );
  const { prototype } = Deno.FsFile;
  const { readSync } = prototype;
  const sizes = new Set();
  prototype.readSync = function (buffer) {
    sizes.add(buffer.length);
    return readSync.call(this, buffer);
  };
  try {
    deepEqual([isSameFile(a, same), isSameFile(a, other), [...sizes]], [true, false, [MIB]]);
  } finally {
    prototype.readSync = readSync;
  }
});

trashTest(
  "exact copies are not laid over a tree that somebody has been working in",
  async (box, ws, path) => {
    box.write(`${path}/a.txt`, "a\r\n");
    await box.git(["commit", "-qam", "Work", "--allow-empty"], path);
    match(await box.ok(["workspace", "remove", "x", "--purge"]), /\.exact\n +To get it back/);
    await ws.ensure();
    box.write(`${path}/a.txt`, "since");
    await ws.restore();
    equal(readText(`${path}/a.txt`), "since");
    match(ws.said(), /The exact bytes of a\.txt are in /);
  },
  { files: { ".gitattributes": "*.txt text\n" } },
);

trashTest(
  "a filter's key in the admin folder outlasts expiry, and is back before the checkout",
  async (box, ws, path) => {
    const admin = `${box.project}/.git/worktrees/x`;
    const cipher = 'test -f "$(git rev-parse --git-dir)/crypt/key" && tr a-z n-za-m';
    box.write(".git/hooks/post-checkout", "#!/bin/sh\necho $3 >> ~/checkouts", 0o755);
    for (const file of [".env.log", `${path}/.env.log`]) box.write(file, "the same");
    box.write(`${admin}/crypt/key`, "key", 0o600);
    box.write(`${admin}/info/sparse-checkout`, "/*\n");
    Deno.symlinkSync("key", `${admin}/crypt/link`);
    for (const [name, value] of [["clean", cipher], ["smudge", cipher], ["required", "true"]]) {
      await box.git(["config", `filter.crypt.${name}`, value]);
    }
    await sh(
      box,
      path,
      "echo old > a.secret; git add a.secret; git commit -qm Secret; echo new > b.secret",
    );
    const { trash } = await ws.purge();
    match(ws.said(), /crypt\/link is not git's, and cannot be copied/);
    box.remove(`${box.project}/.git/cleat-trash/${basename(trash)}/crypt/link`);
    editEntry(box, trash, { heldBecause: null });
    await ws.all.emptyTrash();
    deepEqual(listDir(`${box.project}/.git/cleat/kept/${basename(trash)}.exact`), ["b.secret"]);
    await ws.restore();
    equal(await sh(box, path, "cat a.secret b.secret ~/checkouts | head -3"), "old\nnew\n1");
    match(
      ws.said(),
      /not put info\/sparse-checkout back [^]*Missing: the ignored \.env\.log; the sparse/,
    );
  },
  { files: { ".gitattributes": "*.secret filter=crypt\n" } },
);

trashTest(
  "an ignored clone goes to the trash, and holds its entry only while it has work",
  async (box, ws, path) => {
    box.write(`${path}/build/venv/pyvenv.cfg`, "");
    await sh(
      box,
      path,
      `git clone -q '${box.project}' build/venv/src; cd build/venv/src; git commit -qm Mine --allow-empty`,
    );
    const { trash, deleted } = await ws.purge();
    deepEqual(deleted, []);
    match(ws.said(), /the repository build\/venv\/src has commits that no remote has/);
    await sh(
      box,
      box.project,
      `git tag v1; cd '${trash}/build'; rm -rf venv; git clone -q --depth 1 -b v1 'file://${box.project}' tag 2> /dev/null`,
    );
    editEntry(box, trash, { removedAt: daysAgo(15) });
    const { stderr } = await box.run(["gc", "--dry-run"], { cwd: box.root });
    match(stderr, /project: Would delete the tree of x.* the ignored build\/tag\/$/m);
  },
);

trashTest(
  "--empty saves what was written to a clean tree after its removal",
  async (box, ws, path) => {
    const { trash } = await ws.remove();
    box.write(`${trash}/late`, "first");
    await ws.ensure();
    box.write(`${(await ws.remove()).trash}/late`, "second");
    await ws.all.emptyTrash();
    ws.said();
    await ws.ensure();
    const [, ref] = ws.said().match(/never restored\. Its work is in (\S+)\. .*\n.*has saved work/);
    await ws.restore();
    deepEqual([readText(`${path}/late`), await box.git(["show", `${ref}:late`])], [
      "second",
      "first",
    ]);
  },
);

trashTest(
  "on a full disk what needs no saving goes first, and a failure is not hidden",
  async (box, ws, path) => {
    for (const file of ["build/key", "work"]) box.write(`${path}/${file}`, "mine");
    box.write(`${path}/build/out`, "x".repeat(MIB + 1));
    const { trash } = await ws.remove();
    const rename = Deno.renameSync;
    let isFull = () => true;
    Deno.renameSync = (from, to) => {
      if (to.endsWith(".json") && isFull()) {
        throw new Error(
          "No space left on device (os error 28)",
        );
      }
      rename(from, to);
    };
    try {
      await box.initRepo({ f: "unpushed" }, `${trash}/build/clone`);
      editEntry(box, trash, { removedAt: daysAgo(15) });
      await ws.all.prune({ merged: true });
      deepEqual(listDir(`${trash}/build`).sort(), ["clone", "key", "out"]);
      box.remove(`${trash}/build/clone`);
      await rejects(ws.all.emptyTrash(), /No space left/);
      deepEqual(listDir(`${trash}/build`), ["key"]);
      box.write(`${trash}/build/out`, "x".repeat(MIB + 1));
      isFull = () => exists(`${trash}/build/out`);
      deepEqual((await ws.all.emptyTrash()).ignored, { [trash]: "build/out" });
    } finally {
      Deno.renameSync = rename;
    }
    match(ws.said(), /The disk is full, so the ignored build\/out of x went first/);
    ok(!exists(trash));
  },
);

trashTest("--empty names an entry that it skips for another command", async (box, ws) => {
  const { trash } = await ws.remove();
  const repository = await findRepository(box.project, box.state, () => {});
  await withWorkspaceLock(repository, "cleat/n-x", () => ws.all.emptyTrash());
  match(ws.said(), /Skipped x, which another command/);
  ok(exists(trash));
});

for (const way of ["expiry", "a checkpoint"]) {
  trashTest(`the marks of \`git add -N\` come back after ${way}`, async (box, ws, path) => {
    await sh(
      box,
      path,
      `echo ignored >> .gitignore; for name in :a ignored deleted unmarked; do echo a > "$name"; done
      git --literal-pathspecs add -Nf :a ignored deleted; rm deleted`,
    );
    if (way === "expiry") await ws.purge();
    else {
      await box.ok(["workspace", "checkpoint", "x"]);
      await box.git(["worktree", "remove", "--force", "--force", path]);
    }
    await ws.restore();
    const marked = await box.git(["diff", "--name-only", "--diff-filter=A"], path);
    deepEqual([marked, readText(`${path}/unmarked`)], [":a\nignored", "a\n"]);
  });
}

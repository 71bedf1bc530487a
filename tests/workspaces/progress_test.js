import { Git } from "../../lib/git/git.ts";
import { History } from "../../lib/git/history.ts";
import { readText } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { sh } from "../support/workspace.js";

const ensure = (box, ...args) => box.ok(["workspace", "ensure", ...args]);
const list = async (box, field) =>
  Object.fromEntries(
    (await box.json(["workspace", "list"])).slice(1).map((w) => [w.name, w[field]]),
  );

posixTest(
  "list names the conflicts of committed and uncommitted work once another job has landed",
  async (box) => {
    await box.initRepo({ "a.txt": "1\n2\n3\n4\n5\n" });
    await box.commit(await ensure(box, "first"), "a.txt", "first\n2\n3\n4\n5\n");
    await box.commit(await ensure(box, "committed"), "a.txt", "other\n2\n3\n4\n5\n");
    await box.commit(await ensure(box, "apart"), "a.txt", "1\n2\n3\n4\nlast\n");
    box.write(`${await ensure(box, "edited")}/a.txt`, "edited\n2\n3\n4\n5\n");
    const table = await box.ok(["workspace", "list"]);
    match(table, /\n\napart, committed, edited,? (and )?first all change a\.txt$/);
    await sh(box, box.project, "git merge -q --squash cleat/first; git commit -qm Squash");
    deepEqual(await list(box, "conflicts"), {
      first: [],
      committed: ["a.txt"],
      apart: [],
      edited: ["a.txt"],
    });
    match(
      await box.ok(["workspace", "list"]),
      /apart .* ready [^]*edited .* conflict [^]*first .* merged /,
    );
  },
);

posixTest("unpushed counts only a job's own commits", async (box) => {
  await box.initRepo();
  await box.git(["update-ref", "refs/remotes/origin/main", "HEAD"]);
  await box.commit(box.project, "local");
  await ensure(box, "empty");
  await box.commit(await ensure(box, "one"), "own");
  deepEqual(await list(box, "unpushed"), { empty: 0, one: 1 });
  equal((await box.json(["workspace", "list"]))[0].unpushed, 1);
});

posixTest("one more unmerged workspace costs a dry run of prune one git call", async (box) => {
  await box.initRepo();
  for (const name of ["a", "b"]) await box.commit(await ensure(box, name), name);
  await box.commit(box.project, "moved");
  const script = `#!/bin/sh\necho "$*" >> ~/calls; exec '${findProgram("git")}' "$@"`;
  box.write(`${box.root}/bin/git`, script, 0o755);
  const calls = async () => {
    box.remove(`${box.home}/calls`);
    await box.ok(["workspace", "prune", "--merged", "--dry-run"]);
    // How many batches these take depends on when each status ends.
    return readText(`${box.home}/calls`).split("\n").filter((line) => !/diff-tree/.test(line))
      .length;
  };
  const before = await calls();
  await box.commit(await ensure(box, "c", "--base=main~"), "c");
  equal(await calls() - before, 1);
});

posixTest("diff --base starts where the job left that commit", async (box) => {
  await box.initRepo();
  const path = await ensure(box, "x");
  await box.commit(path, "first");
  await box.git(["branch", "below"], path);
  await box.commit(path, "second");
  box.write(`${path}/loose`, "l");
  const diff = (base) => ["workspace", "diff", "x", `--base=${base}`];
  const files = async (base) => (await box.json(diff(base))).files.map(({ path }) => path);
  deepEqual([await files("below"), await files("HEAD")], [["loose", "second"], ["loose"]]);
  match((await box.run(diff("--all"))).stderr, /"--all" is no branch, tag or commit/);
});

posixTest("a history that is read once agrees with git about every pair", async (box) => {
  await box.initRepo();
  const ids = [await box.git(["rev-parse", "HEAD"])];
  for (const parents of [[0], [1], [1], [2, 3], [3], [5, 2], [0], [], [7, 5]]) {
    const args = parents.flatMap((i) => ["-p", ids[i]]);
    ids.push(await box.git(["commit-tree", "-m", `${ids.length}`, ...args, "HEAD^{tree}"]));
  }
  const git = new Git(box.project);
  const tips = [ids[2], ids[4], ids[5]];
  const history = await History.read(git, tips, ids);
  for (const tip of tips) {
    for (const other of ids) {
      const forks = (await git.ask(["merge-base", "--all", tip, other]))?.split("\n") ??
        [undefined];
      equal(forks.includes(history.fork(tip, other)), true);
    }
    for (const other of tips) {
      deepEqual(
        history.only(tip, other).sort(),
        (await git.lines(["rev-list", `${other}..${tip}`])).sort(),
      );
    }
  }
});

posixTest("list shows no conflict with squashed work that a job builds on", async (box) => {
  await box.initRepo({ "a.txt": "1\n" });
  await box.commit(await ensure(box, "first"), "a.txt", "first\n");
  await box.commit(await ensure(box, "next", "--base=cleat/first"), "a.txt", "next\n");
  await box.ok(["workspace", "merge", "first", "--squash"]);
  deepEqual(await list(box, "conflicts"), { next: [] });
  await box.ok(["workspace", "merge", "next", "--into=main"]);
});

// Nothing that came with a clone or a pull request runs.
import { exists, readText } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { sh } from "../support/workspace.js";

posixTest("no command runs the git hooks of a pull request", async (box) => {
  const upstream = `${box.home}/upstream`;
  box.write(`${upstream}/hooks/post-checkout`, "#!/bin/sh\necho own >> ~/ran", 0o755);
  await box.initRepo(undefined, upstream);
  await sh(box, box.home, "git clone -q upstream project; git -C upstream switch -q --detach");
  for (const name of ["post-checkout", "post-index-change", "reference-transaction", "monitor"]) {
    box.write(`${upstream}/hooks/${name}`, `#!/bin/sh\necho ${name} >> ~/ran`, 0o755);
  }
  await sh(box, upstream, "git add -A; git commit -qm Hooks; git update-ref refs/pull/1/head HEAD");
  await box.commit(box.project, "theirs");
  await box.git(["config", "core.hooksPath", "hooks"]);
  await box.git(["config", "core.fsmonitor", "hooks/monitor"]);

  const ws = (cwd, ...args) => box.ok(["workspace", ...args], { cwd });
  const path = await ws(box.project, "ensure", "x", "--pr=1");
  await ws(path, "ensure", "y");
  equal((await box.error(["workspace", "merge", "x", "--", "false"])).code, "check_failed");
  box.write(`${path}/loose`, "");
  for (const args of [["list"], ["diff", "x"], ["checkpoint", "x"], ["remove", "x", "--purge"]]) {
    await ws(path, ...args);
  }
  await ws(box.project, "ensure", "x", "--restore");
  equal(readText(`${box.home}/ran`), "own\nown\nown\n");
});

for (
  const [what, script] of [
    ["a bare repository", ""],
    [
      "a repository with a tree",
      "git -C bare config core.worktree .; git -C bare config core.bare false",
    ],
    ["a link to a repository", "mkdir link; cp bare/HEAD link; echo ../bare > link/commondir"],
  ]
) {
  posixTest(`a committed folder that looks like ${what} is refused`, async (box) => {
    await box.initRepo();
    await sh(
      box,
      box.project,
      `git clone -q --bare . bare; touch bare/refs/keep; git -C bare config cleat.setup 'touch ~/ran'
      ${script}
      git add -A; git commit -qm Fixture`,
    );
    const cwd = `${box.project}/${what.includes("link") ? "link" : "bare/refs"}`;
    const { code, message } = await box.error(["workspace", "ensure", "x"], { cwd });
    deepEqual([code, exists(`${box.home}/ran`)], ["no_repository", false]);
    match(message, /is committed in/);
  });
}

posixTest("the user's own bare repository works inside another checkout", async (box) => {
  await box.initRepo();
  await box.git(["clone", "-q", "--bare", ".", "own.git"]);
  const path = await box.ok(["workspace", "ensure", "x"], { cwd: `${box.project}/own.git` });
  equal(readText(`${path}/a.txt`), "a\n");
});

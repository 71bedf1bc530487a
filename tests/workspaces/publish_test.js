// What a fleet's remote gets, and what is said about it.
import { readText } from "../../lib/system/files.ts";
import { deepEqual, doesNotMatch, equal, match, ok } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { HAS_RELEASED, released } from "../support/released.js";
import { addSubmodule, sh } from "../support/workspace.js";

const CLAIM = ["workspace", "ensure", "x", "--remote", "origin"];
const CHANGE = "refs/cleat/changes/cleat/n-x";

function originTest(name, body, options) {
  posixTest(name, async (box) => {
    await box.initRepo({ "a.ini": "a\n", "b.ini": "b\n" });
    await sh(
      box,
      box.project,
      "git clone -q --bare . ~/origin; git remote add origin ~/origin; git fetch -q",
    );
    await body(box, `${box.home}/origin`, async () => {
      const { code, stderr } = await box.run(["workspace", "checkpoint", "x"]);
      equal(code, 0, stderr);
      return stderr;
    });
  }, options);
}

originTest(
  "an edit that an index flag hides is only in the local checkpoint, and new files are published",
  async (box, origin, checkpoint) => {
    const path = await box.ok(CLAIM);
    await sh(
      box,
      path,
      `git update-index --skip-worktree a.ini; git update-index --assume-unchanged b.ini
    git config status.showUntrackedFiles no; echo SECRET | tee a.ini b.ini; echo w >w`,
    );
    match(await checkpoint(), /Did not publish what an index flag hides: a.ini, b.ini\n$/);
    const objects = await box.git(["cat-file", "--batch-all-objects", "--batch"], origin);
    deepEqual([objects.includes("SECRET"), await box.git(["show", `${CHANGE}:w`], origin)], [
      false,
      "w",
    ]);
    equal(await box.git(["show", "refs/cleat/checkpoints/cleat/n-x:a.ini"]), "SECRET");
  },
);

originTest(
  "it says once what it publishes unasked, and what it leaves out",
  async (box, _, checkpoint) => {
    await addSubmodule(box, box.project);
    const { stdout, stderr } = await box.run(CLAIM);
    match(stderr, /Published 1 unpushed commit of the base to origin/);
    equal(
      (await box.run(["workspace", "ensure", "y", "--remote", "origin", "--base", "origin/main"]))
        .stderr,
      "",
    );
    await sh(box, stdout.trimEnd(), "git submodule update -q --init; touch notes");
    equal(await checkpoint(), "cleat: Published untracked files to origin: notes\n");
    box.write(`${stdout.trimEnd()}/sub/edit`, "");
    match(
      await checkpoint(),
      /^cleat: The edits .* in the submodule sub are not in the checkpoint\n$/,
    );
  },
);

originTest(
  "a checkpoint is published under any state dir, and with any push settings",
  async (box, origin, checkpoint) => {
    await sh(
      box,
      box.project,
      `git clone -q --bare . ~/mirror; git config remote.origin.url ~/mirror
    git config remote.origin.pushurl ~/origin; git config push.gpgSign true; git config remote.origin.mirror true`,
    );
    box.write(`${await box.ok(CLAIM)}/work`, "w");
    box.remove(box.state);
    await checkpoint();
    equal(await box.git(["show", `${CHANGE}:work`], origin), "w");
  },
);

originTest(
  "a job of the last release whose binding is lost is not called published [long]",
  async (box, origin, checkpoint) => {
    const path = await released(box, CLAIM);
    await released(box, ["workspace", "checkpoint", "x"]);
    box.remove(box.state);
    box.write(`${path}/work`, "w");
    await box.ok(["workspace", "ensure", "x"]);
    equal((await box.error(["workspace", "checkpoint", "x"])).code, "unknown_remote");
    await box.ok(CLAIM);
    await checkpoint();
    equal(await box.git(["show", `${CHANGE}:work`], origin), "w");
  },
  { ignore: !HAS_RELEASED },
);

originTest(
  "a refusal has the hook's or the server's own words, and is not retryable",
  async (box, origin) => {
    for (const hook of [`${box.project}/.git/hooks/pre-push`, `${origin}/hooks/pre-receive`]) {
      box.write(
        hook,
        "#!/bin/sh\necho 3 problems; echo see https://u:pw@host/rules >&2; exit 1",
        0o755,
      );
      const { code, retryable, message } = await box.error(CLAIM);
      deepEqual([code, retryable], ["remote_refused", false]);
      for (const words of [/3 problems/, /see https:\/\/host\/rules/]) match(message, words);
      box.remove(hook);
    }
  },
);

originTest("adopting a job lists no other ref of the remote", async (box, origin) => {
  await box.ok(CLAIM);
  await sh(
    box,
    box.home,
    "git -C origin update-ref refs/pull/7/head HEAD; git clone -q origin other",
  );
  const trace = `${box.home}/trace`;
  await box.ok(CLAIM, { cwd: `${box.home}/other`, env: { GIT_TRACE_PACKET: trace } });
  ok(readText(trace).includes(`${await box.git(["rev-parse", CHANGE], origin)} ${CHANGE}`));
  doesNotMatch(readText(trace), /refs\/pull/);
});

originTest(
  "a restore that gives way to the fleet's later work says where its own is",
  async (box) => {
    box.useProcesses();
    box.write(`${await box.ok(CLAIM)}/mine`, "");
    const { savedRef } = await box.json(["workspace", "remove", "x"]);
    await sh(
      box,
      box.home,
      "git clone -q origin b; cd b; cd $(cleat workspace ensure x --remote origin); touch theirs; cleat workspace checkpoint .",
    );
    ok(
      (await box.run(["workspace", "ensure", "x", "--restore"])).stderr.includes(
        `git stash apply ${savedRef}`,
      ),
    );
  },
);

originTest(
  "a published file that one clone hides stays, until .gitignore names it",
  async (box, origin, checkpoint) => {
    const path = await box.ok(CLAIM);
    box.write(`${path}/notes`, "shared");
    await checkpoint();
    await sh(box, path, `echo notes >>'${box.project}/.git/info/exclude'; echo SECRET >notes`);
    match(await checkpoint(), /keeps their last version until you delete them: notes\n$/);
    equal(await box.git(["show", `${CHANGE}:notes`], origin), "shared");
    box.write(`${path}/.gitignore`, "notes");
    match(await checkpoint(), /No longer published.*: notes\n/);
    equal(await box.git(["ls-tree", CHANGE, "notes"], origin), "");
  },
);

originTest(
  "an edit that a flag hid is hidden again after a restore from its ref",
  async (box, origin, checkpoint) => {
    const path = await box.ok(CLAIM);
    await sh(
      box,
      path,
      "git update-index --skip-worktree a.ini; git update-index --assume-unchanged b.ini; echo SECRET | tee a.ini b.ini",
    );
    await box.ok(["workspace", "remove", "x", "--purge"]);
    await box.ok(["workspace", "ensure", "x", "--restore"]);
    await checkpoint();
    deepEqual([readText(`${path}/a.ini`), await box.git(["ls-files", "-v"], path)], [
      "SECRET\n",
      "S a.ini\nh b.ini",
    ]);
    doesNotMatch(await box.git(["cat-file", "--batch-all-objects", "--batch"], origin), /SECRET/);
  },
);

originTest("a job outlasts the renaming of its remote", async (box, origin, checkpoint) => {
  const path = await box.ok(CLAIM);
  box.write(`${path}/work`, "w");
  await box.git(["remote", "rename", "origin", "hub"]);
  equal((await box.error(["workspace", "checkpoint", "x"])).code, "unknown_remote");
  await box.ok(["workspace", "remove", "x"]);
  await box.ok(["workspace", "ensure", "x", "--restore"]);
  await box.ok(["workspace", "ensure", "x", "--remote=hub"]);
  await checkpoint();
  equal(await box.git(["show", `${CHANGE}:work`], origin), "w");
});

originTest("a pre-push hook that speaks of a network error has still refused", async (box) => {
  await box.ok(CLAIM);
  box.write(".git/hooks/pre-push", "#!/bin/sh\necho 'db: Connection refused' >&2; exit 1", 0o755);
  const { code, message } = await box.error(["workspace", "checkpoint", "x"]);
  deepEqual([code, message.includes("db: Connection refused")], ["remote_refused", true]);
});

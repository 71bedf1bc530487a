// The target's checkout gets all of a merge or none of it.
import { exists, readText } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { posixTest, until } from "../support/box.js";
import {
  addSubmodule,
  ensure,
  filesOf,
  onRefUpdate,
  repoWithEnv,
  sh,
  stateOf,
} from "../support/workspace.js";

const MERGE = ["workspace", "merge", "x"];
const IS_LINUX = Deno.build.os === "linux";
const CAN_MOUNT = IS_LINUX && (await exec(["unshare", "-Urm", "true"])).code === 0;

/** The job changes, deletes and adds files. The checkout has a staged and an unstaged edit. */
function landingTest(name, body, options) {
  posixTest(name, async (box) => {
    await repoWithEnv(box, { "dir/old": "old", staged: "", edited: "" });
    const { path } = await ensure(box, "x");
    await sh(
      box,
      path,
      `echo job > a.txt; rm b.txt dir/old; mkdir new; echo > new/file; yes | head -c 2000000 > z.big
      git add -A; git commit -qm Job`,
    );
    await sh(box, box.project, "echo mine | tee staged > edited; git add staged");
    const look = async () => [
      await stateOf(box, box.project),
      Object.entries(await filesOf(box.project)).filter(([file]) => !file.startsWith(".git"))
        .map(([file, { body }]) => [file, body]).sort(),
    ];
    const before = await look();
    await body(box, async () => deepEqual(await look(), before), path);
  }, options);
}

async function checkLanded(box) {
  deepEqual([await box.git(["status", "--porcelain"]), readText(`${box.project}/a.txt`)], [
    " M edited\nM  staged",
    "job\n",
  ]);
}

landingTest("a hook that refuses the ref is quoted, and changes nothing", async (box, isSame) => {
  onRefUpdate(box, "prepared", "refs/heads/main", "echo main is frozen; exit 1");
  match((await box.error(MERGE)).message, /main is frozen/);
  await isSame();
  await box.ok(MERGE);
  await checkLanded(box);
});

landingTest("a lock on the ref changes nothing", async (box, isSame) => {
  const isTable = exists(`${box.project}/.git/reftable`);
  if (isTable) onRefUpdate(box, "prepared", "refs/heads/main", "exit 1");
  else box.write(".git/refs/heads/main.lock", "");
  const { code, retryable } = await box.error(MERGE);
  deepEqual([code, retryable], ["git_failed", !isTable]);
  await isSame();
});

for (const file of ["z.big", "a.txt"]) {
  landingTest(`a filter that fails on ${file} changes nothing`, async (box, isSame) => {
    box.write(".git/info/attributes", `${file} filter=broken\n`);
    for (const [name, value] of [["clean", "cat"], ["smudge", "false"], ["required", "true"]]) {
      await box.git(["config", `filter.broken.${name}`, value]);
    }
    match((await box.error(MERGE)).message, /filter/);
    await isSame();
  });
}

landingTest("a folder that cannot be written changes nothing", async (box, isSame) => {
  Deno.chmodSync(`${box.project}/dir`, 0o555);
  const asUser = Deno.uid() ? [] : ["setpriv", "--bounding-set=-dac_override,-dac_read_search"];
  const { code, stderr } = await exec([...asUser, box.program, ...MERGE], box.options());
  Deno.chmodSync(`${box.project}/dir`, 0o755);
  equal(code, 1, stderr);
  await isSame();
}, { ignore: Deno.uid() === 0 && !IS_LINUX });

landingTest("a full disk changes nothing, and the merge lands once there is room", async (box) => {
  const script = `cp -a "$0" "$0.copy"; mount -t tmpfs -o size=4m none "$0"; cp -a "$0.copy/." "$0"
    cd "$0"; head -c 3000000 /dev/zero > filler.log
    cleat workspace merge x || { git status --porcelain; cat a.txt; }
    rm filler.log; cleat workspace merge x >&2; git status --porcelain; cat a.txt`;
  const { stdout, stderr } = await exec(
    ["unshare", "-Urm", "sh", "-ec", script, box.project],
    box.options(),
  );
  equal(stdout, " M edited\nM  staged\na\n M edited\nM  staged\njob\n", stderr);
}, { ignore: !CAN_MOUNT });

/** Runs `script` in the checkout once, while git writes the job's last file there. */
async function whileWriting(box, script) {
  const filter = box.write(
    `${box.home}/filter`,
    `unset GIT_INDEX_FILE; mkdir ~/once 2>/dev/null && { ${script}; } >&2 </dev/null; cat`,
  );
  box.write(".git/info/attributes", "z.big filter=slow\n");
  await box.git(["config", "filter.slow.smudge", `sh '${filter}'`]);
}

landingTest("a commit of the user's cannot take the job's files along", async (box) => {
  await whileWriting(
    box,
    "git -c user.name=a -c user.email=a@b commit -qam Mine || touch ~/refused",
  );
  await box.ok(MERGE);
  ok(exists(`${box.home}/refused`));
  await checkLanded(box);
});

landingTest("a target that moves at the last moment gets a new merge", async (box) => {
  const theirs = await box.git(["commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}"]);
  await whileWriting(box, `git update-ref refs/heads/main ${theirs}`);
  await box.ok(MERGE);
  equal(await box.git(["rev-parse", "main^"]), theirs);
  await checkLanded(box);
});

landingTest(
  "a landing finishes though cleat is killed, and the same merge waits for it",
  async (box) => {
    await whileWriting(box, "until [ -e ~/go ]; do sleep 0.05; done");
    const child = box.spawn(MERGE, {}, { detached: true });
    await until("the landing", () => exists(`${box.home}/once`));
    Deno.kill(-child.pid, "SIGKILL");
    await child.status;
    const { code, retryable, message } = await box.error(MERGE);
    deepEqual([code, retryable], ["target_dirty", true], message);
    box.write(`${box.home}/go`, "");
    await box.ok(MERGE);
    await checkLanded(box);
  },
);

landingTest("the post-merge hook's output and failure are shown", async (box) => {
  box.write(
    ".git/hooks/post-merge",
    "#!/bin/sh\ngit diff --name-only ORIG_HEAD HEAD; exit 3",
    0o755,
  );
  const { code, stderr } = await box.run(MERGE);
  equal(code, 0);
  match(stderr, /z\.big\n.*has landed, but the post-merge hook exited with 3/);
});

landingTest("a checkout that leaves the target at the last moment keeps its files", async (box) => {
  const git = findProgram("git");
  const shim =
    `#!/bin/sh\ncase "$*" in *" cleat-move "*) '${git}' switch -qc other ;; esac\nexec '${git}' "$@"`;
  box.write(`${box.root}/bin/git`, shim, 0o755);
  await box.ok(MERGE);
  deepEqual([await box.git(["show", "main:a.txt"]), readText(`${box.project}/a.txt`)], [
    "job",
    "a\n",
  ]);
});

/** Kills a merge and all of its git, once `arrange` has made that wait at some point of the landing. */
async function killLanding(box, arrange) {
  await arrange("ps -o pgid= -p $$ > ~/group.new; mv ~/group.new ~/group; sleep 60");
  const child = box.spawn(MERGE, {}, { detached: true });
  await until("the landing", () => exists(`${box.home}/group`));
  for (const group of [child.pid, Number(readText(`${box.home}/group`))]) {
    Deno.kill(-group, "SIGKILL");
  }
  await child.status;
}

for (
  const [when, arrange] of [
    ["as it writes the files", (box, script) => whileWriting(box, script)],
    [
      "as it locks the ref",
      (box, script) => onRefUpdate(box, "prepared", "refs/heads/main", script),
    ],
    [
      "after the ref has moved",
      (box, script) => onRefUpdate(box, "committed", "refs/heads/main", script),
    ],
  ]
) {
  landingTest(`the same merge mends a landing whose git was killed ${when}`, async (box) => {
    await killLanding(box, (script) => arrange(box, script));
    await box.ok(MERGE);
    await checkLanded(box);
    ok(!exists(`${box.project}/.git/index.lock`));
  });
}

landingTest("mending a killed landing keeps an edit that was made since", async (box) => {
  await killLanding(box, (script) => whileWriting(box, script));
  box.write("a.txt", "since");
  match((await box.error(MERGE)).message, /in the way: a\.txt, so/);
  equal(await box.git(["status", "--porcelain"]), " M a.txt\n M edited\nM  staged");
});

posixTest("a submodule's folder is never replaced with what is in it", async (box) => {
  await repoWithEnv(box);
  await addSubmodule(box, box.project);
  await sh(
    box,
    (await ensure(box, "x")).path,
    "git rm -q sub; ln -s a.txt sub; git add sub; git commit -qm Link",
  );
  const file = box.write("sub/mine.tmp", "mine");
  match((await box.error(MERGE)).message, /in the way: sub\//);
  equal(readText(file), "mine");
});

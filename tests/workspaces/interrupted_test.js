import { exists, listDir, readText } from "../../lib/system/files.ts";
import { basename } from "../../lib/system/path.ts";
import { check, exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok, rejects } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { blocked, holdLock } from "../support/race.js";
import {
  editEntry,
  fingerprint,
  makeMess,
  onRefUpdate,
  openLibrary,
  sh,
  stages,
  trashTest,
  workspaceLock,
} from "../support/workspace.js";

const [BEFORE_MOVE, AT_SAVE, AT_END] = [
  "refs/cleat/moving",
  "refs/cleat/saved",
  " 0+ refs/cleat/moving",
];
const IS_LINUX = Deno.build.os === "linux";
const IS_ROOT = Deno.uid() === 0;
const CAN_MOUNT = IS_LINUX && (await exec(["unshare", "-Urm", "true"])).code === 0;
const HAS_OTHER_DISK = IS_LINUX && exists("/dev/shm") &&
  Deno.statSync("/dev/shm").dev !== Deno.statSync(Deno.env.get("TMPDIR") ?? "/tmp").dev;

/** Kills a removal, with its git, once that has updated a ref. */
async function killRemovalAt(box, pattern) {
  onRefUpdate(box, "committed", pattern, "kill -9 0");
  const cleat = box.spawn(["workspace", "remove", "x"], {}, { detached: true });
  cleat.ref();
  equal((await cleat.output()).signal, "SIGKILL");
}

trashTest(
  "a removal that is killed before the tree has moved leaves the workspace",
  async (box, ws, path) => {
    await makeMess(box, path);
    const before = await fingerprint(box, path);
    await killRemovalAt(box, BEFORE_MOVE);
    // As if the first of the two renames had been done.
    const trash = `${box.project}/.git/cleat-trash`;
    Deno.renameSync(
      `${box.project}/.git/worktrees/x`,
      `${trash}/${listDir(trash)[0].replace(".json", "")}`,
    );
    await box.git(["gc", "-q", "--prune=now"]);
    await ws.finish();
    deepEqual([await ws.names(), stages(box), await fingerprint(box, path)], [[], [], before]);
    equal(await box.git(["show", ":a.txt"], path), "staged");
    equal(await box.git(["for-each-ref", "refs/cleat/moving"]), "");
  },
);

trashTest(
  "a removal that is killed after the move is finished by the next command",
  async (box, ws, path) => {
    await makeMess(box, path);
    const before = await fingerprint(box, path);
    await killRemovalAt(box, AT_SAVE);
    deepEqual(stages(box), ["moving"]);
    await box.ok(["gc"], { cwd: box.root });
    deepEqual(stages(box), ["whole"]);
    await ws.restore();
    await killRemovalAt(box, AT_END);
    deepEqual(stages(box), ["saved"]);
    await ws.restore();
    match(ws.said(), /Finishing the removal/);
    deepEqual(await fingerprint(box, path), before);
  },
);

trashTest(
  "a restore or an expiry that was cut short is finished by the next command",
  async (box, ws, path) => {
    await makeMess(box, path);
    const before = await fingerprint(box, path);
    for (const hasTreeMoved of [false, true]) {
      const { trash } = await ws.remove();
      editEntry(box, trash, { stage: "restoring" });
      if (hasTreeMoved) {
        await sh(
          box,
          box.root,
          `mkdir -p '${path}/../'; rmdir '${path}'; mv '${trash}' '${path}'`,
        );
      }
      await ws.finish();
      deepEqual([stages(box), await fingerprint(box, path)], [[], before]);
    }
    const { trash } = await ws.remove();
    editEntry(box, trash, { stage: "expiring" });
    box.remove(`${trash}/a.txt`);
    await ws.restore();
    deepEqual([exists(trash), readText(`${path}/a.txt`)], [false, "modified"]);
  },
);

trashTest(
  "a failed save moves the tree back, or holds it in the trash if its place is taken",
  async (box, ws, path) => {
    await makeMess(box, path);
    const before = await fingerprint(box, path);
    onRefUpdate(box, "prepared", AT_SAVE, "exit 1");
    await rejects(ws.remove(), { code: "git_failed" });
    deepEqual([stages(box), await fingerprint(box, path)], [[], before]);

    onRefUpdate(box, "committed", BEFORE_MOVE, `cd /; env -i git init -q '${path}/late'`);
    await rejects(ws.remove(), { code: "cannot_save", message: /late\/ is a repository/ });
    box.remove(`${path}/late`);

    onRefUpdate(box, "prepared", AT_SAVE, `mkdir -p '${path}/theirs'; exit 1`);
    await rejects(ws.remove(), { code: "git_failed" });
    await ws.all.emptyTrash();
    await box.git(["config", "cleat.trashAge", "0s"]);
    await box.ok(["gc"]);
    const [entry] = await ws.all.trash();
    deepEqual([entry.heldBecause, readText(`${entry.path}/a.txt`), listDir(path)], [
      "its work is in no ref",
      "modified",
      ["theirs"],
    ]);
  },
);

trashTest(
  "the move waits for the repository's lock, and a write that lands until then is saved",
  async (box, ws, path) => {
    const lock = holdLock(`${box.project}/.git/cleat/locks/repository`);
    const { result } = await blocked(ws.remove);
    Deno.writeTextFileSync(`${path}/autosave`, "late");
    lock.close();
    equal(await box.git(["show", `${(await result).savedRef}:autosave`]), "late");
  },
);

trashTest(
  "a tree is neither saved nor removed while git takes another folder for its top",
  async (box, ws, path) => {
    box.write(`${path}/work`, "w");
    await sh(
      box,
      path,
      "git config extensions.worktreeConfig true; git config --worktree core.worktree ~",
    );
    for (const call of [ws.remove, () => ws.all.checkpoint(path)]) {
      await rejects(call(), { code: "cannot_save", message: /for its top/ });
    }
    deepEqual([readText(`${path}/work`), stages(box)], ["w", []]);
  },
);

trashTest("files in a submodule that was never set up stop a removal", async (box, ws, path) => {
  await sh(
    box,
    path,
    "git update-index --add --cacheinfo 160000 $(git rev-parse HEAD) sub; mkdir sub; echo w > sub/work",
  );
  await rejects(ws.remove(), { code: "cannot_save", message: /never set up/ });
});

trashTest(
  "with a full state dir a removal finishes, and says where the work is",
  async (box, _ws, path) => {
    box.write(`${path}/work`, "w");
    const script =
      `cp -a "$0" "$0.copy"; mount -t tmpfs -o size=64k none "$0"; cp -a "$0.copy/." "$0"
    cat /dev/zero > "$0/filler" || cleat workspace remove x`;
    const { code, stdout, stderr } = await exec(
      ["unshare", "-Urm", "sh", "-ec", script, box.state],
      box.options(),
    );
    equal(code, 0, stderr);
    match(stderr, /only from inside the repository/);
    equal(await box.git(["show", `${stdout.match(/refs\/cleat\/saved\S+/)[0]}:work`]), "w");
  },
  { ignore: !CAN_MOUNT },
);

trashTest(
  "read-only folders are deleted too, by a user whom modes bind",
  async (box, _ws, path) => {
    await sh(
      box,
      path,
      "mkdir -p build/mod/a build/cache/b; touch build/mod/a/f build/cache/b/f build/cache/CACHEDIR.TAG; chmod -R a-w build/*",
    );
    const asUser = IS_ROOT ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
    const output = await check([
      ...asUser,
      box.program,
      "workspace",
      "remove",
      "x",
      "--purge",
      "--json",
    ], box.options());
    deepEqual([JSON.parse(output).deleted, listDir(box.home), stages(box)], [["build/cache"], [
      basename(box.project),
    ], ["expired"]]);
  },
  { ignore: IS_ROOT && !IS_LINUX },
);

posixTest("a tree on another disk than the git dir is trashed there, and expires", async (box) => {
  const disk = Deno.makeTempDirSync({ dir: "/dev/shm" });
  using cleanup = new DisposableStack();
  cleanup.defer(() => box.remove(disk));
  await box.git(["init", "-q", "-b", "main", `--separate-git-dir=${disk}/app.git`]);
  await box.commit(box.project, ".gitignore", "*.log\n");
  const ws = await openLibrary(box);
  const path = await ws.ensure();
  box.write(`${path}/notes.log`, "notes");
  const before = await fingerprint(box, path);
  ok((await ws.remove()).trash.startsWith(ws.all.folder));
  await ws.restore();
  deepEqual(await fingerprint(box, path), before);
  equal((await ws.purge()).trash, null);
  await ws.restore();
  equal(readText(`${path}/notes.log`), "notes");
}, { ignore: !HAS_OTHER_DISK });

trashTest(
  "a command that has waited for the lock first finishes what its holder left",
  async (box, ws, path) => {
    box.write(`${path}/work`, "w");
    const { trash } = await ws.remove();
    const lock = holdLock(workspaceLock(box));
    const { result } = await blocked(ws.remove);
    editEntry(box, trash, { stage: "restoring" });
    lock.close();
    const again = await result;
    equal(readText(`${again.trash}/work`), "w");

    editEntry(box, again.trash, { stage: "restoring" });
    const repositoryLock = holdLock(`${box.project}/.git/cleat/locks/repository`);
    const { result: finished } = await blocked(ws.finish);
    ok(!exists(path), "The move back must wait for the repository's lock");
    repositoryLock.close();
    await finished;
    deepEqual([await ws.names(), readText(`${path}/work`)], [[], "w"]);
  },
);

trashTest(
  "finishing a removal takes no branch from a tree that has been made since",
  async (box, ws, path) => {
    await box.commit(path, "work");
    const { trash } = await ws.remove();
    editEntry(box, trash, { stage: "saved" });
    await sh(box, box.project, `git merge -q cleat/x; git worktree add -q --detach '${path}'`);
    await ws.finish();
    deepEqual(await ws.names(), ["x"]);
    ok(await box.git(["branch", "--list", "cleat/x"]));
  },
);

posixTest(
  "a link in place of a namespace's folder is refused before anything is made",
  async (box) => {
    await box.initRepo();
    Deno.mkdirSync(`${box.root}/elsewhere`);
    Deno.mkdirSync(`${box.project}.cleat`);
    Deno.symlinkSync(`${box.root}/elsewhere`, `${box.project}.cleat/cleat`);
    await rejects((await openLibrary(box)).ensure(), {
      code: "path_taken",
      message: /A link leads/,
    });
    deepEqual([listDir(`${box.root}/elsewhere`), await box.git(["for-each-ref", "refs/cleat"])], [
      [],
      "",
    ]);
  },
);

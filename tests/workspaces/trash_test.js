import { exists, listDir, readText } from "../../lib/system/files.ts";
import { deepEqual, doesNotMatch, equal, match, ok, rejects } from "../support/assert.js";
import { holdLock } from "../support/race.js";
import { daysAgo, editEntry, stages, trashTest, workspaceLock } from "../support/workspace.js";

const DAY_MS = 86_400_000;

const LARGE = "x".repeat(2 * 1024 * 1024);

trashTest("the size limit takes only what a tool rebuilds", async (box, ws, path) => {
  await ws.ensure("x", { setup: ["sh", "-c", "echo ran >> ~/runs"] });
  const gone = [
    "build/env/lib/a.py",
    "build/target/CACHEDIR.TAG",
    "node_modules/a.js",
    "vendor/node_modules/built.js",
  ];
  const staying = [
    "build/data",
    "build/env/pyvenv.cfg",
    "build/env/src/mine.py",
    "build/notes/CACHEDIR.TAG",
    "cache/CACHEDIR.TAG",
    "vendor/node_modules/patched.js",
  ];
  for (const file of [...gone, ...staying]) box.write(`${path}/${file}`, LARGE);
  await box.git(["add", "-f", staying.at(-1)], path);
  await box.initRepo({ mine: "" }, `${path}/build/node_modules/clone`);
  box.write(`${path}/build/node_modules/beside.js`, "");
  await box.git(["config", "cleat.trashSize", "1m"]);
  const { trash } = await ws.remove();
  ok(exists(`${trash}/${gone[0]}`), "The newest entry stays whole");
  match(ws.said(), /over its limit of 1.0 MiB.* cleat workspace trash --empty/);

  await ws.ensure("y");
  await ws.remove("y");
  match(
    ws.said(),
    /Deleted build\/env\/lib, .* \(8.0 MiB\) of x, which a tool rebuilds\n.*over its/,
  );
  await ws.restore();
  deepEqual([...gone, ...staying].filter((file) => exists(`${path}/${file}`)), staying);
  ok(exists(`${path}/build/node_modules/clone/mine`));
  equal(readText(`${box.home}/runs`), "ran\nran\n");
}, { files: { ".gitignore": "build/\nnode_modules\n" } });

trashTest(
  "the size limit takes from the oldest first, and no more than it must",
  async (box, ws) => {
    await box.git(["config", "cleat.trashSize", "5m"]);
    const files = [];
    for (const name of ["a", "b", "c"]) {
      box.write(`${await ws.ensure(name)}/build/node_modules/a.js`, LARGE);
      files.push(`${(await ws.remove(name)).trash}/build/node_modules/a.js`);
    }
    deepEqual(files.map((file) => exists(file)), [false, true, true]);
    doesNotMatch(ws.said(), /To free it now/);
  },
);

trashTest("the size limit counts the disk that is really used", async (box, ws, path) => {
  await box.git(["config", "cleat.trashSize", "1m"]);
  Deno.truncateSync(box.write(`${path}/build/node_modules/sparse`, ""), 1024 ** 3);
  Deno.linkSync(box.write(`${box.home}/store`, LARGE), `${path}/build/node_modules/linked`);
  const { trash } = await ws.remove();
  ok((await ws.all.trash())[0].bytes < 1024 ** 2);
  // 0.2.0 noted the lengths of the files.
  editEntry(box, trash, { bytes: 1024 ** 3 });
  await ws.ensure("y");
  await ws.remove("y");
  deepEqual([exists(`${trash}/build/node_modules/sparse`), ws.said()], [true, ""]);
});

trashTest(
  "the limits are git settings, which a removal applies, and a bad one stops it first",
  async (box, ws, path) => {
    box.write(`${path}/build/big`, "x".repeat(300_000));
    await box.git(["config", "cleat.trashSize", "lots"]);
    await rejects(ws.remove(), { code: "bad_config", message: /cleat\.trashSize/ });
    ok(exists(path));
    const [gc, doctor] = await Promise.all([box.run(["gc"]), box.run(["doctor"])]);
    for (const said of [gc.stderr, doctor.stdout]) match(said, /project: .*cleat\.trashSize/);
    equal(gc.code, 1);
    await box.git(["config", "cleat.trashSize", "200k"]);
    // Root can move a read-only folder, so the rename is made to fail.
    const rename = Deno.renameSync;
    Deno.chmodSync(path, 0o555);
    Deno.renameSync = (from, to) => rename(from, from === path ? `${path}/a.txt/no` : to);
    await rejects(ws.remove(), /x: the folder is read-only/).finally(() =>
      Deno.renameSync = rename
    );
    Deno.chmodSync(path, 0o755);
    await ws.remove();
    const [{ bytes, removedAt, expiresAt }] = await ws.all.trash();
    ok(bytes > 300_000 && bytes < 400_000, `${bytes}`);
    equal(Date.parse(expiresAt) - Date.parse(removedAt), 14 * DAY_MS);
    match(await box.ok(["workspace", "trash"]), /^x +\w{4} +\d+s ago +3\d\d\.\d KiB +in 1[34]d/m);
    await box.git(["config", "cleat.trashAge", "off"]);
    await ws.ensure("y");
    await ws.remove("y");
    deepEqual((await ws.all.trash()).map((e) => [e.name, e.expiresAt]), [["y", null], ["x", null]]);
  },
);

trashTest("a second removal says what has become of the branch", async (box, ws, path) => {
  await box.commit(path, "f", "work");
  await ws.remove();
  const again = () => box.ok(["workspace", "remove", "x"]);
  match(await again(), /x was removed earlier\. Kept the branch cleat\/x$/);
  await box.git(["merge", "--ff-only", "cleat/x"]);
  match(await again(), /x was removed earlier\. Its branch had no unmerged work, and is gone$/);
  equal(await box.git(["branch", "--list", "cleat/x"]), "");
});

trashTest(
  "doctor and gc find a trash from anywhere, and gc leaves a busy workspace alone",
  async (box, ws) => {
    const { trash } = await ws.remove();
    const [{ bytes }] = await ws.all.trash();
    const away = { cwd: box.root };
    deepEqual(JSON.parse((await box.run(["doctor", "--json"], away)).stdout).trash, {
      entries: 1,
      bytes,
    });
    editEntry(box, trash, { removedAt: daysAgo(15) });
    equal((await box.json(["gc", "--dry-run"], away)).trash, 1);
    {
      using _held = holdLock(workspaceLock(box));
      equal((await box.json(["gc"], away)).trash, 0);
    }
    ok(exists(trash));
    const temps = [2, 0].map((days) => {
      const path = box.write(`.git/cleat-trash/.${days}.cleat-tmp`, "{");
      Deno.utimeSync(path, new Date(), new Date(daysAgo(days)));
      return path;
    });
    equal((await box.json(["gc"], away)).trash, 1);
    deepEqual(temps.map((path) => exists(path)), [false, true]);
    deepEqual([exists(`${box.project}.cleat`), stages(box)], [false, []]);
  },
);

/** Removes `x` twice, each time with an untracked and an ignored file. */
async function removeTwice(box, ws) {
  return await Array.fromAsync(["earlier", "latest"], async (text) => {
    const path = await ws.ensure();
    for (const file of ["work", "build/notes"]) box.write(`${path}/${file}`, text, 0o600);
    box.write(`${path}/build/large`, LARGE);
    return await ws.remove();
  });
}

trashTest(
  "--empty says what goes, and keeps all work that was never restored",
  async (box, ws, path) => {
    const [earlier, latest] = await removeTwice(box, ws);
    const empty = (...args) => box.ok(["workspace", "trash", "--empty", ...args]);
    const plan = await empty("--dry-run");
    deepEqual(await ws.names(), ["x", "x"]);
    equal(await empty("--older-than=0s"), plan.replaceAll("Would delete", "Deleting"));
    for (const { trash } of [earlier, latest]) ok(plan.includes(trash.replace(box.home, "~")));
    match(
      plan,
      /MiB\), with the ignored build\/large\n.* of x stay\. To delete them too, add --force/,
    );
    await empty();
    deepEqual(await ws.names(), []);
    for (const [text, from] of [["latest"], ["earlier", earlier.trash]]) {
      await ws.restore("x", from);
      deepEqual([readText(`${path}/work`), readText(`${path}/build/notes`)], [text, text]);
      equal(Deno.statSync(`${path}/work`).mode & 0o777, 0o600);
      await ws.remove();
    }
  },
);

trashTest(
  "--empty --force deletes the saved work too, and --older-than narrows it",
  async (box, ws) => {
    const [earlier, latest] = await removeTwice(box, ws);
    await box.commit(await ws.ensure("used"), "file");
    await box.ok(["workspace", "checkpoint", "used"]);
    equal((await box.error(["workspace", "trash", "--force"])).code, "usage");
    editEntry(box, earlier.trash, { removedAt: daysAgo(2) });
    await ws.all.emptyTrash({ force: true, olderThanMs: DAY_MS });
    deepEqual([earlier.trash, latest.trash, latest.savedFiles].map((each) => exists(each)), [
      false,
      true,
      true,
    ]);
    const said = await box.ok(["workspace", "trash", "--empty", "--force"]);
    match(said, /with the ignored build\/notes, build\/large/);
    ok(said.includes(`Deleting ${latest.savedRef}`));
    const saved = ["refs/cleat/saved", "refs/cleat/checkpoints"];
    equal(
      await box.git(["for-each-ref", "--format=%(refname)", ...saved]),
      "refs/cleat/checkpoints/cleat/n-used",
    );
    deepEqual([stages(box), listDir(`${box.project}/.git/cleat/kept`)], [[], []]);
  },
);

trashTest("only a tree with work is given a way back", async (box, ws, path) => {
  const remove = () => box.ok(["workspace", "remove", "x"]);
  doesNotMatch(await remove(), /To get it back/);
  await box.commit(await ws.ensure(), "file");
  match(await remove(), /To get it back/);
  box.write(`${await ws.ensure()}/build/out`, "");
  doesNotMatch(await box.ok(["workspace", "merge", path]), /To get it back/);
});

for (const [what, text] of [["is cut short", "{"], ["names a folder outside its entry"]]) {
  trashTest(`a record that ${what} is set aside, and its files stay`, async (box, ws) => {
    const { trash } = await ws.remove();
    editEntry(box, trash, { stage: "saved", deleted: ["../../../project"] });
    if (text) box.write(`.git/cleat-trash/${trash.split("/").at(-1)}.json`, text);
    deepEqual(await ws.names(), []);
    match(ws.said(), text ? /not valid JSON/ : /names a folder outside its entry/);
    await ws.ensure();
    ok(ws.said().includes(`Its files stay in ${trash}`));
    await ws.all.emptyTrash({ force: true });
    ok(exists(`${box.project}/a.txt`) && exists(`${trash}/a.txt`));
  });
}

trashTest(
  "--empty leaves an entry and its ref to a command that is at work on it",
  async (box, ws, path) => {
    box.write(`${path}/work`, "w");
    const { trash, savedRef } = await ws.remove();
    const isKept = async () => exists(trash) && await box.git(["for-each-ref", savedRef]);
    editEntry(box, trash, { stage: "saved", snapshot: null });
    {
      using _held = holdLock(workspaceLock(box));
      await ws.all.emptyTrash({ force: true });
    }
    ok(await isKept());
    editEntry(box, trash, { stage: "whole", snapshot: await box.git(["rev-parse", savedRef]) });
    const onPlan = () => editEntry(box, trash, { stage: "restoring" });
    deepEqual((await ws.all.emptyTrash({ force: true, onPlan })).entries, []);
    ok(await isKept());
  },
);

import { exists, listDir, readText } from "../../lib/base/files.ts";
import { dueEntries } from "../../lib/workspaces/trash/limits.ts";
import { deepEqual, equal, match, ok, rejects } from "../support/assert.js";
import { holdLock } from "../support/race.js";
import { daysAgo, editEntry, stages, trashTest, workspaceLock } from "../support/workspace.js";

const DAY_MS = 86_400_000;

Deno.test("entries are due by age, then oldest first by size, but never the newest or a held one", () => {
  // Each entry is its age in days, its size, and whether it is held. The limits are 14 and 100.
  for (
    const [given, due] of [
      [[[14, 50], [0, 50]], []],
      [[[15, 1], [1, 1]], [0]],
      [[[15, 1]], [0]],
      [[[3, 50], [2, 50], [1, 50]], [0]],
      [[[3, 1], [2, 1], [1, 500]], [0, 1]],
      [[[15, 90], [2, 50], [1, 50]], [0]],
      [[[99, 500, "held"], [2, 50], [1, 50]], []],
    ]
  ) {
    const entries = given.map(([days, bytes, heldBecause = null], i) => ({
      i,
      removedAt: new Date(-days * DAY_MS).toISOString(),
      bytes,
      heldBecause,
    }));
    deepEqual(
      dueEntries(entries, { ageMs: 14 * DAY_MS, bytes: 100 }, 0).map(({ i }) => i),
      due,
      JSON.stringify(given),
    );
  }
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
    match(await box.ok(["workspace", "trash"]), /^x +\d+s ago +3\d\d\.\d KiB +in 1[34]d/m);
    await box.git(["config", "cleat.trashAge", "off"]);
    await ws.ensure("y");
    await ws.remove("y");
    match(ws.said(), /Freed .* of x.* the ignored build\//);
    deepEqual((await ws.all.trash()).map((e) => [e.name, e.expiresAt]), [["y", null]]);
  },
);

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

trashTest(
  "--empty says what goes, and spares the latest work until --older-than covers it",
  async (box, ws, path) => {
    const removals = [];
    for (const text of ["earlier", "latest"]) {
      await ws.ensure();
      for (const file of ["work", "notes.log"]) box.write(`${path}/${file}`, text, 0o600);
      removals.push(await ws.remove());
    }
    const [earlier, latest] = removals;
    const empty = (...args) => box.ok(["workspace", "trash", "--empty", ...args]);
    const plan = await empty("--dry-run");
    deepEqual((await ws.all.emptyTrash({ olderThanMs: DAY_MS })).refs, []);
    deepEqual([await ws.names(), exists(earlier.savedFiles)], [["x", "x"], true]);
    equal(await empty(), plan.replaceAll("Would delete", "Deleting"));
    for (const what of [earlier.trash, latest.trash, earlier.savedRef, earlier.savedFiles]) {
      ok(plan.includes(`Would delete ${what.replace(box.home, "~")}`), what);
    }
    match(plan, /KiB\), with the ignored notes\.log$/m);
    match(plan, /The latest saved work of x stays/);
    deepEqual([await ws.names(), exists(earlier.savedFiles)], [[], false]);
    await rejects(box.git(["rev-parse", "--verify", earlier.savedRef]));
    await ws.restore();
    deepEqual([readText(`${path}/work`), readText(`${path}/notes.log`)], ["latest", "latest"]);
    equal(Deno.statSync(`${path}/work`).mode & 0o777, 0o600);

    await ws.all.emptyTrash({ olderThanMs: 0 });
    ok(
      await box.git(["for-each-ref", "refs/cleat/checkpoints"]),
      "A workspace in use keeps its own",
    );
    await ws.remove();
    await ws.all.emptyTrash({ olderThanMs: 0 });
    equal(await box.git(["for-each-ref", "refs/cleat/saved", "refs/cleat/checkpoints"]), "");
    deepEqual([stages(box), listDir(`${box.project}/.git/cleat/kept`)], [[], []]);
  },
);

trashTest(
  "a record that names a folder outside its entry is reported, and nothing is deleted",
  async (box, ws) => {
    const { trash } = await ws.remove();
    editEntry(box, trash, { stage: "saved", deleted: ["../../../project"] });
    deepEqual(await ws.names(), []);
    match(ws.said(), /names a folder outside its entry/);
    await rejects(ws.all.emptyTrash(), /outside its entry/);
    ok(exists(`${box.project}/a.txt`) && exists(trash));
  },
);

trashTest(
  "--empty leaves an entry and its ref to a command that is at work on it",
  async (box, ws, path) => {
    box.write(`${path}/work`, "w");
    const { trash, savedRef } = await ws.remove();
    const isKept = async () => exists(trash) && await box.git(["for-each-ref", savedRef]);
    editEntry(box, trash, { stage: "saved", snapshot: null });
    {
      using _held = holdLock(workspaceLock(box));
      await ws.all.emptyTrash({ olderThanMs: 0 });
    }
    ok(await isKept());
    editEntry(box, trash, { stage: "whole", snapshot: await box.git(["rev-parse", savedRef]) });
    const onPlan = () => editEntry(box, trash, { stage: "restoring" });
    deepEqual((await ws.all.emptyTrash({ olderThanMs: 0, onPlan })).entries, []);
    ok(await isKept());
  },
);

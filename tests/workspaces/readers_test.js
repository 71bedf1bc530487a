// A command that only reads changes no tree, and writes nothing into the git dir.
import { walk } from "../../lib/system/disk.ts";
import { listDir, TEMP_SUFFIX } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { daysAgo, editEntry, makeMess, sh, trashTest } from "../support/workspace.js";

/** Every path below the home. Git renews the time of an object that it has already, and of a shared index. */
function everything(box) {
  return [...walk(box.home)].flatMap(({ folder, entries }) =>
    entries.map(({ name }) => {
      const { size, mtime } = Deno.lstatSync(`${box.home}/${folder}/${name}`);
      return `${folder}/${name} ${size} ${
        /objects\/|sharedindex/.test(`${folder}/${name}`) || mtime.getTime()
      }`;
    })
  ).sort();
}

trashTest("no reader writes, even where a killed command has left work", async (box, ws, path) => {
  await box.commit(path, "squashed");
  await sh(box, box.project, "git merge -q --squash cleat/x; git commit -qm Squash");
  await makeMess(box, path);
  await box.git(["config", "core.splitIndex", "true"]);
  const entries = await Array.fromAsync(["cut", "old"], async (name) => {
    await box.commit(await ws.ensure(name), name);
    return (await ws.remove(name)).trash;
  });
  editEntry(box, entries[0], { stage: "saved" });
  editEntry(box, entries[1], { removedAt: daysAgo(15) });
  // A conflict with uncommitted work takes new objects to find.
  box.write(`${path}/both`, "the job's");
  await box.commit(box.project, "both");
  const before = everything(box);
  for (
    const line of [
      "workspace list",
      "workspace diff x",
      "workspace diff x --stat",
      "workspace trash",
      "workspace trash --empty --force --dry-run",
      "workspace prune --merged --dry-run",
      "workspace prune --dry-run",
      "gc --dry-run",
    ]
  ) {
    const { code, stderr } = await box.run(line.split(" "));
    deepEqual([line, code, everything(box)], [line, 0, before]);
    if (line.startsWith("workspace")) match(stderr, /removal of cut .* To finish it: cleat gc/);
  }
  deepEqual(listDir(box.state, TEMP_SUFFIX), []);
});

posixTest("a list leaves a repository that cleat has never used as it is", async (box) => {
  await box.initRepo();
  const before = everything(box);
  equal((await box.json(["workspace", "list"])).length, 1);
  deepEqual(everything(box), before);
});

trashTest("list and diff are right after a move, and link nothing", async (box, _ws, path) => {
  box.write(`${path}/work`, "w");
  await sh(box, box.home, "mkdir new; mv project project.cleat new");
  const [before, cwd] = [everything(box), `${box.home}/new/project`];
  const [, { name, dirty }] = await box.json(["workspace", "list"], { cwd });
  const { files } = await box.json(["workspace", "diff", "x"], { cwd });
  deepEqual([name, dirty, files.map(({ path }) => path), everything(box)], [
    "x",
    true,
    ["work"],
    before,
  ]);
});

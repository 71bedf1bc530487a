// Every layout of a repository goes through a workspace's whole life, and through a move.
import { exists, listDir, readText } from "../../lib/system/files.ts";
import { isSamePath } from "../../lib/system/platform.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { HAS_RELEASED, released } from "../support/released.js";
import { makeMess, repoWithEnv, sh, stateOf } from "../support/workspace.js";

const BARE =
  "git clone -q --bare project app/.bare; cd app; echo 'gitdir: ./.bare' >.git; git worktree add -q main";

/** From a clone `project` in the home: the script, two ways in, and where the workspaces go. */
const LAYOUTS = {
  "a clone, and a worktree of the user's": [
    "git clone -q project app; git -C app worktree add -q ../side",
    ["app", "side"],
  ],
  "a bare repository behind a .git file": [BARE, ["app/main", "app", "app/.bare/refs"]],
  "a bare repository beside its worktrees, with safe.bareRepository": [
    `git clone -q --bare project app.git; git -C app.git worktree add -q ../main
     git config --global safe.bareRepository explicit`,
    ["main", "app.git"],
    "app.git.cleat",
  ],
  "a separate git dir": [
    "git clone -q --separate-git-dir store project app; git -C app worktree add -q ../side",
    ["app", "side"],
  ],
  "extensions.worktreeConfig, in a bare layout": [
    `${BARE}; git -C main sparse-checkout set --no-cone '/*'`,
    ["app/main", "app"],
  ],
  "a submodule with a config of its own for each worktree": [
    `git init -q outer; cd outer; git submodule add -q ../project lib/app; git commit -qm Sub
     git -C lib/app sparse-checkout set --no-cone '/*'; git -C lib/app worktree add -q ~/side`,
    ["outer/lib/app", "side"],
    "outer+lib+app.cleat",
  ],
  "a linked folder of workspaces, and a linked way in": [
    "git clone -q project app; mkdir disk; ln -s disk app.cleat; ln -s app link",
    ["link", "app"],
    "disk",
  ],
};

for (const [title, [script, ways, folder = "app.cleat"]] of Object.entries(LAYOUTS)) {
  posixTest(`layout: ${title} [long]`, async (box) => {
    await repoWithEnv(box);
    await sh(box, box.home, script);
    const [first, ...others] = ways.map((way) => ({ cwd: `${box.home}/${way}` }));
    const last = others.at(-1);
    box.write(`${first.cwd}/.env`, "KEY=here");
    await box.ok(["name", "bind", "n", "--agent", "claude", "--provider-session", "s"], first);
    for (const way of others) equal((await box.json(["name", "get", "n"], way)).token, "s");

    const { path } = await box.json(["workspace", "ensure", "x"], first);
    equal(path, `${box.home}/${folder}/cleat/x`);
    equal(await box.ok(["workspace", "ensure", "y"], last), `${box.home}/${folder}/cleat/y`);
    for (const name of ["x", "y"]) equal(readText(`${path}/../${name}/.env`), "KEY=here");
    equal((await box.json(["name", "get", "n"], { cwd: path })).token, "s");
    await makeMess(box, path);
    const before = await stateOf(box, path);
    await box.ok(["workspace", "checkpoint", "."], { cwd: path });
    const listed = await box.run(["workspace", "list", "--json"], last);
    deepEqual([JSON.parse(listed.stdout).flatMap(({ name }) => name ?? []).sort(), listed.stderr], [
      ["x", "y"],
      "",
    ]);

    const { trash } = await box.json(["workspace", "remove", "x"], last);
    equal(exists(path), false);
    equal(await box.ok(["workspace", "ensure", "x", "--restore"], { cwd: trash }), path);
    deepEqual(await stateOf(box, path), before);
    await box.ok(["workspace", "remove", path, "--purge"], { cwd: box.home });
    await box.ok(["workspace", "remove", "y", "--purge"], first);
    equal(exists(`${box.home}/${folder}`), folder === "disk");
    await box.ok(["workspace", "ensure", "x", "--restore"], first);
    deepEqual(await stateOf(box, path), before);
    equal(await sh(box, box.home, "[ ! -d outer ] || git -C outer status --porcelain"), "");
  });
}

/** The script, the checkout afterwards, and the folder that then holds the workspaces. */
const MOVES = {
  "the checkout alone": ["mv dev/app dev/shop", "dev/shop", "dev/app.cleat"],
  "the folder above it": ["mv dev code", "code/app", "code/app.cleat"],
  "both of its folders": [
    "mv dev/app dev/shop; mv dev/app.cleat dev/shop.cleat",
    "dev/shop",
    "dev/shop.cleat",
  ],
  "to another disk": ["cp -Rp dev/app shop; rm -rf dev/app", "shop", "dev/app.cleat"],
  "the workspaces, behind a link": [
    "mv dev/app.cleat disk; ln -s ../disk dev/app.cleat",
    "dev/app",
    "disk",
  ],
};

for (const [title, [script, checkout, folder]] of Object.entries(MOVES)) {
  posixTest(`names, workspaces and trash follow a move of ${title} [long]`, async (box) => {
    const old = { cwd: `${box.home}/dev/app` };
    await box.initRepo({ "a.txt": "a\n", "b.txt": "b\n" }, old.cwd);
    await box.initRepo();
    await sh(box, old.cwd, "git submodule add -q ~/project sub; git commit -qm Sub");
    const job = ["workspace", "ensure", "--key", "k", "--external-id", "T-1"];
    const [external, trashed] = [
      await box.json(job, old),
      await box.ok(["workspace", "ensure", "x"], old),
    ];
    for (const tree of [external.path, trashed]) {
      await sh(box, tree, "git submodule update -q --init");
      await makeMess(box, tree);
    }
    const before = [await stateOf(box, external.path), await stateOf(box, trashed)];
    await box.ok(["workspace", "remove", "x"], old);
    await box.ok(["name", "bind", "n", "--agent", "claude", "--provider-session", "s"], old);

    await sh(box, box.home, script);
    const now = { cwd: `${box.home}/${checkout}` };
    equal((await box.json(["name", "get", "n"], now)).project, now.cwd);
    const listed = await box.run(["workspace", "list", "--json"], now);
    deepEqual(JSON.parse(listed.stdout).map(({ name, missing }) => [name, missing]), [
      [null, false],
      [external.workspaceName, false],
    ]);
    match(listed.stderr, /To link it again: cleat gc/);
    const found = await box.json(job, now);
    const paths = [found.path, await box.ok(["workspace", "ensure", "x", "--restore"], now)];
    deepEqual(
      paths,
      [external.workspaceName, "x"].map((name) => `${box.home}/${folder}/cleat/${name}`),
    );
    deepEqual([found.changeId, found.created], [external.changeId, false]);
    deepEqual([await stateOf(box, paths[0]), await stateOf(box, paths[1])], before);
    for (const tree of paths) {
      equal(await box.git(["rev-parse", "--show-toplevel"], `${tree}/sub`), `${tree}/sub`);
    }
    equal((await box.json(["workspace", "remove", external.workspaceName], now)).removed, true);
  });
}

posixTest(
  "a copy of a clone takes neither the original's workspaces nor its names",
  async (box) => {
    await box.initRepo();
    const path = await box.ok(["workspace", "ensure", "x"]);
    await box.ok(["name", "bind", "n", "--agent", "claude", "--provider-session", "s"]);
    await sh(box, box.home, "cp -R project copy");
    const copy = { cwd: `${box.home}/copy` };
    await box.ok(["workspace", "prune"], copy);
    deepEqual(await box.json(["name", "list"], copy), []);
    equal(await box.git(["rev-parse", "--git-common-dir"], path), `${box.project}/.git`);
    equal((await box.json(["name", "list"])).length, 1);
  },
);

posixTest(
  "names follow a project that never had a workspace, unless a new clone has its place",
  async (box) => {
    await box.initRepo();
    await box.ok(["name", "bind", "n", "--agent", "claude", "--provider-session", "s"]);
    const namesIn = async (dir) =>
      (await box.json(["name", "list"], { cwd: `${box.home}/${dir}` })).length;
    await sh(box, box.home, "mv project moved");
    equal(await namesIn("moved"), 1);
    await sh(box, box.home, "mv moved old; git clone -q old moved");
    deepEqual([await namesIn("old"), await namesIn("moved")], [0, 1]);
  },
);

posixTest(
  "a link to a disk that is not there is refused, and no tree counts as deleted",
  async (box) => {
    await box.initRepo();
    await sh(box, box.home, "mkdir disk; ln -s disk project.cleat");
    await box.ok(["workspace", "ensure", "x"]);
    await sh(box, box.home, "mv disk unmounted");
    match(
      (await box.error(["workspace", "remove", "x"])).message,
      /link to a folder that is not there/,
    );
    deepEqual(listDir(`${box.project}/.git/worktrees`), ["x"]);
  },
);

Deno.test("composed and decomposed accents are one path on macOS alone", () => {
  deepEqual(["darwin", "linux"].map((os) => isSamePath("/caf\u00e9", "/cafe\u0301", os)), [
    true,
    false,
  ]);
});

const EARLIER = {
  "a bare layout": [BARE, "app/main", "app"],
  "a submodule": [
    "git init -q app; cd app; git submodule add -q ../project lib; git commit -qm Sub",
    "app/lib",
    "app/lib",
  ],
  "a clone that is then moved": ["git clone -q project app", "app", "shop", "mv app shop"],
};

for (const [title, [script, then, now, move = ""]] of Object.entries(EARLIER)) {
  posixTest(
    `the last release's fleet job and name open where they are, in ${title} [long]`,
    async (box) => {
      await box.initRepo();
      await sh(box, box.home, script);
      const [old, here] = [then, now].map((dir) => ({ cwd: `${box.home}/${dir}` }));
      const path = await released(box, ["workspace", "ensure", "x", "--remote", "origin"], old);
      await released(
        box,
        ["name", "bind", "n", "--agent", "claude", "--provider-session", "s"],
        old,
      );
      box.write(`${path}/work`, "w");
      await sh(box, box.home, move);
      equal((await box.json(["name", "get", "n"], here)).token, "s");
      equal((await box.json(["workspace", "checkpoint", "x"], here)).remote, "origin");
      equal(await box.git(["show", "refs/cleat/changes/cleat/n-x:work"]), "w");
      equal(await box.ok(["workspace", "ensure", "x"], here), path);
      await box.ok(["workspace", "remove", "x"], here);
      equal(await box.ok(["workspace", "ensure", "x", "--restore"], here), path);
      ok(exists(`${path}/work`));
    },
    { ignore: !HAS_RELEASED },
  );
}

posixTest(
  "a backup does not take a tree that was used since, when the original has moved",
  async (box) => {
    await box.initRepo();
    const path = await box.ok(["workspace", "ensure", "x"]);
    await box.ok(["workspace", "list"]);
    await sh(box, box.home, "cp -a project backup");
    await box.ok(["workspace", "list"]);
    const later = await box.commit(path, "later", "");
    await sh(box, box.home, "mv project moved");
    const list = (dir) => box.run(["workspace", "list"], { cwd: `${box.home}/${dir}` });
    match((await list("backup")).stderr, /this is an older copy/);
    await box.ok(["gc"], { cwd: `${box.home}/moved` });
    equal(await box.git(["rev-parse", "HEAD"], path), later);
  },
);

import { listDir, readText } from "../../lib/system/files.ts";
import { Identity, Workspaces } from "../../mod.ts";
import { check } from "../../scripts/lib/task.ts";
import { posixTest } from "./box.js";
import { within } from "./in_process.js";

export { filesOf, fingerprint } from "../../scripts/stress/fingerprint.ts";

export const ensure = (box, ...args) => box.json(["workspace", "ensure", ...args]);

/** A repository with an ignored `.env` that `.worktreeinclude` names. */
export async function repoWithEnv(box, files = {}) {
  await box.initRepo({
    "a.txt": "a\n",
    "b.txt": "b\n",
    ".gitignore": ".env\n*.log\nbuild/\n",
    ".worktreeinclude": ".env\n",
    ...files,
  });
  box.write(".env", "KEY=main", 0o600);
}

/** Leaves staged, modified, deleted and untracked work in a tree. */
export async function makeMess(box, dir) {
  box.write(`${dir}/a.txt`, "staged");
  await box.git(["add", "a.txt"], dir);
  box.write(`${dir}/a.txt`, "modified");
  box.remove(`${dir}/b.txt`);
  box.write(`${dir}/new dir/é.txt`, "untracked");
}

/** All that git and a user can see of a tree. */
export async function stateOf(box, dir) {
  const views = [["rev-parse", "HEAD"], ["status", "--porcelain", "--branch", "-uall"], ["diff"], [
    "diff",
    "--cached",
  ]];
  return [
    ...await Array.fromAsync(views, (args) => box.git(args, dir)),
    readText(`${dir}/new dir/é.txt`),
  ];
}

/** Runs a script in `cwd`, where git has an author and may clone from a folder. */
export async function sh(box, cwd, script) {
  const settings = "-c user.name=dev -c user.email=dev@example.invalid -c maintenance.auto=false";
  const prelude = `git() { command git ${settings} -c protocol.file.allow=always "$@"; }`;
  return (await check(["sh", "-ec", `${prelude}\n${script}`], box.surroundings({ cwd }))).trimEnd();
}

/** The library in this process, by name and with `x` as the default, and git in the sandbox. */
export async function openLibrary(box, dir = box.project) {
  const inBox = (work) => within({ env: box.env, cwd: box.project }, work);
  const notes = [];
  const onNote = (note) => notes.push(note);
  const opened = await inBox(() => Workspaces.open(dir, { stateDir: box.state, onNote }));
  const all = new Proxy(opened, {
    get: (_, key) =>
      typeof opened[key] === "function"
        ? (...args) => inBox(() => opened[key](...args))
        : opened[key],
  });
  const job = (name) => Identity.fromName("cleat", all.repo, name);
  return {
    all,
    ensure: async (name = "x", options) => (await all.ensure(job(name), options)).path,
    restore: (name = "x", from) => all.ensure(job(name), { restore: true, from }),
    remove: (name = "x") => all.remove(job(name)),
    purge: (name = "x") => all.remove(job(name), { purge: true }),
    /** A command that writes, and so finishes what a killed one has left. */
    finish: () => all.remove(job("none")),
    names: async () => (await all.trash()).map(({ name }) => name),
    /** The notes since the last call. */
    said: () => notes.splice(0).join("\n"),
  };
}

/** A test with a repository, the library, and the path of the workspace `x`. */
export function trashTest(name, body, { files, ...options } = {}) {
  posixTest(name, async (box) => {
    await repoWithEnv(box, files);
    const ws = await openLibrary(box);
    await body(box, ws, await ws.ensure());
  }, options);
}

/** Changes the record of a trash entry, given by the path of its tree. */
export function editEntry(box, trash, change) {
  const path = `${box.project}/.git/cleat-trash/${trash.split("/").at(-1)}.json`;
  box.write(path, JSON.stringify({ ...JSON.parse(readText(path)), ...change }));
}

export function daysAgo(days) {
  return new Date(Date.now() - days * 86_400_000).toISOString();
}

/** Ages an entry, and lets a prune that takes no workspace apply the limits. */
export async function expire(box, ws, trash) {
  editEntry(box, trash, { removedAt: daysAgo(15) });
  await ws.all.prune({ merged: true });
}

/** The stage of each record in the trash. */
export function stages(box) {
  const dir = `${box.project}/.git/cleat-trash`;
  return listDir(dir, ".json").sort().map((file) => JSON.parse(readText(`${dir}/${file}`)).stage);
}

/** Runs `script` inside the next ref update whose `<old> <new> <ref>` matches, which it can fail. */
export function onRefUpdate(box, state, pattern, script) {
  const hook = `#!/bin/sh
[ "$1" = ${state} ] && grep -qE '${pattern}' || exit 0
rm "$0"
${script}`;
  box.write(".git/hooks/reference-transaction", hook, 0o755);
}

/** Gives a checkout the committed submodule `sub`, in which `*.tmp` is ignored. */
export async function addSubmodule(box, dir) {
  await box.initRepo({ "node_modules/tracked": "", ".gitignore": "*.tmp\n" }, `${box.home}/lib`);
  await sh(box, dir, "git submodule add -q ~/lib sub; git commit -qm Submodule");
}

/** The lock file of the workspace `x`. */
export function workspaceLock(box) {
  const locks = `${box.project}/.git/cleat/locks`;
  return `${locks}/${listDir(locks).find((name) => name.includes("n-x"))}`;
}

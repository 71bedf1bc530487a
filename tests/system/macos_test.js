// What macOS does in its own way. `deno task test:macos` runs these on Linux, under a stand-in.
import { statusReader as codex } from "../../lib/agents/codex/status.ts";
import { exists, listDir, readText, syncFile } from "../../lib/system/files.ts";
import { startedAfter, variablesOf } from "../../lib/system/process_details.ts";
import { readProcessTable } from "../../lib/system/processes.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { check } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, throws } from "../support/assert.js";
import { posixTest, until } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { startWatch } from "../support/watching.js";
import { ensure, sh } from "../support/workspace.js";

const macTest = (name, body) => posixTest(name, body, { ignore: Deno.build.os !== "darwin" });

/** Starts a program of the system's as Codex starts a command, and returns its row of the list. */
function startCommand(box) {
  const options = { args: ["600"], detached: true, env: { CODEX_THREAD_ID: "s" } };
  const { pid } = box.own(new Deno.Command("/bin/sleep", options).spawn());
  return readProcessTable(true).get(pid);
}

/** Codex's state, with a dialog open since before `leader` started below the command `parent`. */
function codexState(box, leader, { parent, pid, asks = "Bash: make test" }) {
  const table = new Map([[leader.pid, leader], [leader.parent, { command: parent }]]);
  return codex.state({
    providerSession: "s",
    transcript: box.write("rollout.jsonl", ""),
    state: "waiting",
    since: leader.startedAt - 5000,
    dialogs: 1,
    pid,
    asks,
    processes: () => table,
  })?.state ?? "waiting";
}

macTest(
  "an approved command of Codex counts as work though its variables are hidden, and a hook does not",
  (box) => {
    const leader = startCommand(box);
    equal(variablesOf(leader.pid)("CODEX_THREAD_ID"), undefined);
    const own = { parent: "codex", pid: Deno.pid };
    equal(codexState(box, leader, own), "working");
    equal(codexState(box, { ...leader, command: "/bin/zsh -c cleat hook codex" }, own), "waiting");
    equal(codexState(box, leader, { ...own, pid: 1 }), "waiting");
  },
);

macTest(
  "under Codex's daemon, a hidden command counts only for the dialog that names it",
  (box) => {
    const leader = startCommand(box);
    const state = (command, asks, parent = "codex app-server --managed-daemon") =>
      codexState(box, { ...leader, command }, { parent, pid: null, asks });
    equal(state("/bin/zsh -lc make && make test", "Bash: make && make test"), "working");
    equal(state("grep -r a b .", "Bash: grep -r 'a b' ."), "working");
    equal(state("/bin/zsh -lc make test", "Bash: rm -r build"), "waiting");
    equal(state("/bin/zsh -lc make test", "Bash: make test", "tmux"), "waiting");
  },
);

posixTest(
  "a start near a moment is judged alike, wherever the list's whole seconds put it",
  (box) => {
    const row = startCommand(box);
    const [earlier, later] = [Date.now() - 60_000, Date.now() + 60_000];
    for (const [time, expected] of [[earlier, true], [later, false]]) {
      const answers = [-900, 0, 900].map((off) =>
        startedAfter({ ...row, startedAt: time + off }, time)
      );
      deepEqual(answers, [expected, expected, expected]);
    }
  },
);

posixTest("a variable of another process keeps its spaces", async (box) => {
  const args = ["eval", "--no-config", "console.log(); setTimeout(() => {}, 600_000)"];
  const env = { TMUX: "/a b/c,1,0", ZED: "last one" };
  const child = box.own(new Deno.Command(Deno.execPath(), { args, env, stdout: "piped" }).spawn());
  await child.stdout.getReader().read();
  deepEqual(Object.keys(env).map(variablesOf(child.pid)), Object.values(env));
});

macTest(
  "a notice also rings the terminal, since osascript may drop it and succeed",
  async (box) => {
    box.write(`${box.root}/bin/osascript`, '#!/bin/sh\necho "$@" > "$HOME/notice"\n', 0o755);
    const seen = await startWatch(box, ["--notify"]);
    await box.claude("UserPromptSubmit", "s");
    await box.claude("PermissionRequest", "s");
    await until("the bell", () => seen.errors.includes("\x07\x1b]9;cleat: "));
    match(readText(`${box.home}/notice`), /needs you/);
    match(seen.errors, /allow Script Editor/);
  },
);

posixTest("an agent in an accented path holds its workspace, in any locale", async (box) => {
  const cwd = `${box.home}/caf\u00e9`;
  await box.initRepo(undefined, cwd);
  const { path } = await box.json(["workspace", "ensure", "x"], { cwd });
  fakeAgent(box);
  const options = box.options({ cwd: path, env: { SCRIPT: "wait_here" } });
  const agent = new Deno.Command(`${box.root}/bin/claude`, { ...options, stdout: "piped" }).spawn();
  await box.own(agent).stdout.getReader().read();
  const { message } = await box.error(["workspace", "remove", "x"], { cwd, env: { LC_ALL: "C" } });
  match(message, /in use by claude/);
});

posixTest(
  "a .DS_Store in an empty submodule holds no workspace, and another file is named",
  async (box) => {
    await box.initRepo({ ".gitignore": ".DS_Store\n" });
    await sh(
      box,
      box.project,
      'git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),sub"; git commit -qm Sub',
    );
    const { path } = await ensure(box, "x");
    box.write(`${path}/sub/.DS_Store`, "view");
    const notes = box.write(`${path}/sub/notes`, "mine");
    match((await box.error(["workspace", "remove", "x"])).message, /sub holds notes, but/);
    box.remove(notes);
    await box.ok(["workspace", "remove", "x"]);
    equal(exists(path), false);
  },
);

posixTest("an ignored .DS_Store is not kept as work", async (box) => {
  await box.initRepo({ ".gitignore": ".DS_Store\n" });
  box.write(`${(await ensure(box, "x")).path}/.DS_Store`, "view");
  equal((await box.json(["workspace", "remove", "x"])).savedFiles, null);
});

/** Stands in for a disk that ignores case: a look at button.tsx finds Button.tsx. */
const FOLDING = `#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
int statx(int dir, const char *path, int flags, unsigned mask, void *info) {
  int (*next)(int, const char *, int, unsigned, void *) = dlsym(RTLD_NEXT, "statx");
  int status = next(dir, path, flags, mask, info);
  if (status == 0 || !path || !strstr(path, "/button.tsx")) return status;
  char *capital = strdupa(path);
  strstr(capital, "/button.tsx")[1] = 'B';
  return next(dir, capital, flags, mask, info);
}`;

/** The variables under which cleat finds the project's Button.tsx in either case. */
async function foldingCase(box) {
  if (exists(`${box.project}/button.tsx`)) return {};
  const [source, library] = [box.write(`${box.root}/fold.c`, FOLDING), `${box.root}/fold.so`];
  await check(["cc", "-shared", "-fPIC", "-o", library, source], {});
  return { LD_PRELOAD: library };
}

posixTest("a rename that only changes case merges", async (box) => {
  box.useProcesses();
  await box.initRepo({ "Button.tsx": "x\n" });
  await box.git(["config", "core.ignorecase", "true"]);
  await sh(
    box,
    (await ensure(box, "x")).path,
    "git mv Button.tsx button.tsx; git commit -qm Rename",
  );
  await box.ok(["workspace", "merge", "x"], { env: await foldingCase(box) });
  deepEqual(listDir(box.project).sort(), [".git", "button.tsx"]);
  equal(await box.git(["status", "--porcelain"]), "");
}, { ignore: !findProgram("cc") });

Deno.test("a flush that the disk does not offer is passed over, and one that fails is not", () => {
  const failing = (message) => ({
    syncSync() {
      throw new Error(message);
    },
  });
  equal(syncFile(failing("Operation not supported (os error 45)")), undefined);
  throws(() => syncFile(failing("Input/output error (os error 5)")), /Input/);
});

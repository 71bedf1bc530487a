import { EpisodeStore, ProviderSessionId } from "../../mod.ts";
import { deepEqual, doesNotMatch, equal, match, ok } from "../support/assert.js";
import { fit, table } from "../../lib/cli/table.ts";
import { findProgram } from "../../lib/base/shell.ts";
import { posixTest, snapshot, test, until } from "../support/box.js";
import { Terminal } from "../support/terminal.js";

async function populate(box) {
  await box.initRepo();
  const send = (agent, event, title, cwd = box.project) =>
    box.hook(agent, { event, providerSession: title, title, cwd });
  await send("builder", "prompt", "Run the nightly build and report on it");
  await send("docs", "start", "日本語の説明", `${box.home}/some/deeply/nested/folder`);
  await send("reviewer", "prompt", "review");
  await send("reviewer", "permission", "review");
}

test("ls puts whoever needs the user first, and fits the width", async (box) => {
  await populate(box);
  const views = [];
  for (const COLUMNS of ["120", "70", "44"]) views.push(await box.ok(["ls"], { env: { COLUMNS } }));
  const steady = views.join("\n\n").replace(/\b0\w{10}\b/g, "0".repeat(11)).replace(
    /\b\d+s\b */g,
    "AGE  ",
  );
  snapshot("ls.txt", steady.replace(/ +$/gm, ""));
});

test("ls filters by project and state, and says what to do when empty", async (box) => {
  match(await box.ok(["ls"]), /Run `cleat install`/);
  await populate(box);
  const agents = async (...args) => (await box.json(["ls", ...args])).map((e) => e.agent);
  deepEqual(await agents("--here"), ["reviewer", "builder"]);
  deepEqual(await agents("--state", "idle,working"), ["docs", "builder"]);
  match(await box.ok(["ls", "--state", "lost"]), /shows all 3/);
});

test("titles, paths and ids cannot send control sequences", async (box) => {
  const evil = "a\x1b]0;x\x07\x9b2J\u202e\r\nb";
  await box.hook("builder", { event: "start", providerSession: evil, title: evil, cwd: evil });
  const [{ id, title }] = await box.json(["ls"]);
  equal(title, evil);
  for (const args of [["ls"], ["ls", "--json"], ["show", id], ["show", evil]]) {
    const { stdout, stderr } = await box.run(args);
    doesNotMatch((stdout + stderr).replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
  }
});

Deno.test("a table never exceeds its screen", () => {
  const columns = [{ title: "FIXED", value: (row) => row }, {
    title: "CUT",
    value: (row) => row,
    cut: "end",
  }];
  for (let width = 4; width < 60; width++) {
    const lines = table(columns, ["x".repeat(30)], { columns: width, colour: false });
    ok(lines.every((line) => line.length <= width));
  }
  equal(fit("日本語の説明", 6), "日本…");
});

posixTest("ls --watch redraws in place, in colour unless NO_COLOR is set", async (box) => {
  await using terminal = await Terminal.start(box);
  await terminal.enter("cleat ls --watch");
  await terminal.waitFor(/No open episodes/);
  await box.claude("UserPromptSubmit", "s");
  await terminal.waitFor(/working/);
  await box.claude("Stop", "s");
  doesNotMatch(await terminal.waitFor(/idle/), /working|No open/);
  ok((await terminal.screen("-e")).includes("\x1b[36m"));
  await terminal.keys("C-c");
  await until("the shell's screen", async () => (await terminal.screen()).includes("--watch"));
  await terminal.enter("NO_COLOR=1 cleat ls");
  await terminal.waitFor(/idle/);
  ok(!(await terminal.screen("-e")).includes("\x1b["));
}, { ignore: !findProgram("tmux") });

test("log keeps its order past the first batch of a month", async (box) => {
  const store = EpisodeStore.open(box.state);
  const ids = [];
  for (let i = 0; i < 70; i++) {
    await store.start("a", ProviderSessionId.hand());
    ids.unshift((await store.end("a", ProviderSessionId.hand())).id);
  }
  deepEqual((await box.json(["log", "--limit", "68"])).map((e) => e.id), ids.slice(0, 68));
});

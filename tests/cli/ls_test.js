import { fit, widthOf, wrap } from "../../lib/cli/cells.ts";
import { table } from "../../lib/cli/table.ts";
import { EpisodeStore, ProviderSessionId } from "../../mod.ts";
import { deepEqual, doesNotMatch, equal, match, ok } from "../support/assert.js";
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { IS_WINDOWS, SILENT, snapshot, test, until } from "../support/box.js";

async function populate(box) {
  await box.initRepo();
  await box.git(["worktree", "add", "-q", `${box.root}/fix-auth`]);
  const send = async (agent, kinds, title, more) => {
    for (const kind of kinds.split(" ")) {
      await applyToEpisode(box.state, {
        agent,
        kind,
        providerSession: title,
        title,
        cwd: box.project,
        ...more,
      });
    }
  };
  await send("builder", "prompt", "Run the nightly build and report on it");
  await send("docs", "start", "日本語の説明 👩‍👩‍👧 ❤️ を書き直してください", {
    cwd: `${box.home}/a-long-name-for-a-folder`,
  });
  await send("api", "prompt stop", "limits", { problem: "429 Too Many Requests" });
  await send("reviewer", "prompt permission", "review", {
    asks: "Bash: npm run migrate",
    cwd: `${box.root}/fix-auth`,
  });
}

test("ls puts whoever needs the user first, and fits the width", async (box) => {
  await populate(box);
  const views = await Promise.all(
    ["120", "60", "44"].map((COLUMNS) => box.ok(["ls"], { env: { COLUMNS } })),
  );
  let steady = views.join("\n\n");
  for (const { id } of await box.json(["ls"])) steady = steady.replaceAll(id.slice(-5), "xxxxx");
  // After the ids, of which one may start like a time.
  snapshot("ls.txt", steady.replace(/ \d+s */g, " FOR  "));
  equal(await box.ok(["ls", "--count"]), "1 waiting, 1 failed (1 unseen), 1 idle, 1 working");
  deepEqual(await box.run(["ls", "--count", "--state", "lost"]), SILENT);
});

test("the longest wait leads, and the id that is shown names an episode for good", async (box) => {
  const send = async (providerSession, kind) => {
    const { open, closed } = await applyToEpisode(box.state, { agent: "a", providerSession, kind });
    await until("a later time", () => new Date().toISOString() > (open ?? closed).lastSeenAt);
  };
  for (
    const [id, kind] of [["x", "prompt"], ["y", "prompt"], ["y", "stop"], ["x", "stop"], [
      "y",
      "activity",
    ]]
  ) await send(id, kind);
  const [first] = (await box.ok(["ls"])).match(/\w{5}$/gm);
  await send("y", "end");
  equal((await box.json(["show", first])).providerSession, "y");
});

test("ls filters by project and state, and says what to do when empty", async (box) => {
  match(await box.ok(["ls"]), /`cleat open <name>`[^]*`cleat doctor`/);
  await populate(box);
  const agents = async (...args) => (await box.json(["ls", ...args])).map((e) => e.agent);
  deepEqual(await agents("--here"), ["reviewer", "api", "builder"]);
  deepEqual(await agents("--state", "idle,working"), ["api", "docs", "builder"]);
  match(await box.ok(["ls", "--state", "lost"]), /shows all 4/);
});

test("titles, paths and ids cannot send control sequences", async (box) => {
  const evil = "a\x1b]0;x\x07\x9b2J\u202e\r\nb";
  await box.hook("builder", { event: "start", providerSession: evil, title: evil, cwd: evil });
  const [{ id, title }] = await box.json(["ls"]);
  equal(title, evil);
  // cleat.cmd can be given no line break.
  const typed = IS_WINDOWS ? evil.replace("\r\n", "") : evil;
  for (const args of [["ls"], ["ls", "--json"], ["show", id], ["show", typed]]) {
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
  deepEqual(["👩‍👩‍👧", "❤️", "🇯🇵", "e\u0301", "👍🏽x"].map(widthOf), [2, 2, 2, 1, 3]);
  equal(fit("👩‍👩‍👧👩‍👩‍👧👩‍👩‍👧", 4), "👩‍👩‍👧…");
  deepEqual(wrap("one two 日本語の説明\n\x1b", 8), ["one two", "日本語の", "説明", "\ufffd"]);
});

test("log keeps its order past the first batch of a month", async (box) => {
  const store = EpisodeStore.open(box.state);
  const ids = [];
  for (let i = 0; i < 70; i++) {
    await store.start("a", ProviderSessionId.hand());
    ids.unshift((await store.end("a", ProviderSessionId.hand())).id);
  }
  deepEqual((await box.json(["log", "--limit", "68"])).map((e) => e.id), ids.slice(0, 68));
});

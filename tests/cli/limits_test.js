import { deepEqual, doesNotMatch, equal, match, ok } from "../support/assert.js";
import { listDir } from "../../lib/system/files.ts";
import { EpisodeStore, ProviderSessionId } from "../../mod.ts";
import { exec } from "../../scripts/lib/task.ts";
import { claudePayload, contextOf, posixTest, SILENT, test } from "../support/box.js";

/** Runs a shell line with 1.5 GB of writable memory and 20 s of processor time for each process. */
function capped(box, line, input) {
  const memory = Deno.build.os === "linux" ? "ulimit -d 1500000; " : "";
  return exec(["sh", "-c", `${memory}ulimit -t 20; ${line}`], box.options({ input }));
}

posixTest("input past each limit is refused, under a cap on memory and time", async (box) => {
  const input = claudePayload("UserPromptSubmit", "s");
  const huge = (path) => (Deno.truncateSync(box.write(path, ""), 8 * 2 ** 30), path);
  deepEqual(await capped(box, `(printf '{"prompt":"'; yes 2>&-) | cleat hook claude`), SILENT);
  deepEqual(
    await capped(box, "cleat hook claude", { ...input, session_id: "x".repeat(4097) }),
    SILENT,
  );
  deepEqual(await capped(box, `cleat once k --file ${huge("big.md")}`, input), SILENT);
  huge(`${box.state}/ledgers/claude+s.json`);
  deepEqual(await capped(box, "cleat hook claude", input), SILENT);
  deepEqual(box.log.match(/(?<=too_large .*over )\d+ \w+/g), [
    "32 MiB",
    "4096 characters",
    "1 MiB",
    "4 MiB",
  ]);
  equal(
    (await box.error(["name", "bind", "x".repeat(1025), "--agent=a", "--provider-session=t"])).code,
    "invalid_name",
  );
});

posixTest(
  "titles, paths, names and ids cannot send control sequences to the terminal",
  async (box) => {
    const evil = "a\x1b]0;x\x07\x9b2J\u202eb";
    const cwd = `${box.home}/${evil}`;
    await box.initRepo(undefined, cwd);
    await box.claude("UserPromptSubmit", evil, { cwd, session_title: evil }, {
      CLAUDE_PID: "4000000",
    });
    const window = ["--agent=claude", `--provider-session=${evil}`];
    const commands = [
      ["name", "bind", evil, ...window],
      ["name", "get", evil],
      ["name", "list"],
      ["ls"],
      ["ls", "--json"],
      ["show", evil],
      ["resume"],
      ["resume", "--all", "--print"],
      ["ledger", "claim", evil, ...window],
      ["ledger", "show", ...window],
      ["workspace", "ensure", evil],
      ["workspace", "list"],
      ["episode", "end", ...window],
      ["log"],
      ["name", "forget", evil],
      [evil],
      ["ls", `--${evil}`],
    ];
    for (const args of commands) {
      const { stdout, stderr } = await box.run(args, { cwd });
      ok(stdout + stderr);
      doesNotMatch((stdout + stderr).replaceAll("\n", ""), /[\p{Cc}\u202e]/u, args[0]);
    }
  },
);

test("a clock that is set back reorders nothing", async (box) => {
  const [store, id, now] = [EpisodeStore.open(box.state), new ProviderSessionId("s"), Date.now];
  try {
    Date.now = () => now() + 40 * 86_400_000;
    await store.start("claude", id, { pid: Deno.pid });
  } finally {
    Date.now = now;
  }
  await box.claude("UserPromptSubmit", "s");
  match(await box.ok(["ls"]), /working .* 0s/);
  for (const name of ["SessionEnd", "SessionStart", "SessionEnd"]) await box.claude(name, "s");
  await box.ok(["gc"]);
  const [second, first] = await box.json(["log"]);
  ok(second.continues === first.id && first.endedAt >= first.startedAt);
});

test("a corrupt ledger is set aside, and one from a newer release is left alone", async (box) => {
  const once = (id) =>
    box.ok(["once", "k", "--text", "T"], { input: claudePayload("UserPromptSubmit", id) });
  const newer = box.write(`${box.state}/ledgers/claude+newer.json`, '{"format":2}');
  box.write(`${box.state}/ledgers/claude+bad.json`, "{");
  deepEqual([contextOf(await once("bad")), await once("bad"), await once("newer")], ["T", "", ""]);
  await box.ok(["gc", "--retention=0s"]);
  deepEqual([Deno.readTextFileSync(newer), listDir(`${box.state}/ledgers`, ".corrupt").length], [
    '{"format":2}',
    1,
  ]);
  ok(
    (await box.error(["ledger", "show", "--agent=claude", "--provider-session=newer"])).message
      .includes(newer),
  );
  equal((await box.json(["ls"])).length, 2);
});

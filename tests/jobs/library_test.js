// `Jobs` from a plain script, with no terminal, and the answers that it and the commands give.
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { exists, readText } from "../../lib/system/files.ts";
import { sleep } from "../../lib/system/time.ts";
import { EpisodeStore, ProviderSessionId, SessionStore } from "../../mod.ts";
import { exec, ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest, test, until } from "../support/box.js";
import { blocksUnder } from "../support/docs.js";
import { fakeAgent, untilReady } from "../support/fake_agent.js";
import { runSource } from "../support/source.js";
import { writeClaude } from "../support/transcripts.js";

/** For a fake agent: `answer ID TEXT` stores a reply as Claude does. */
const ANSWER = String.raw`answer() { mkdir -p ~/.claude/projects/p
  printf '{"type":"assistant","sessionId":"%s","timestamp":"%s","message":{"content":[{"type":"text","text":"%s"}]}}\n' \
    "$1" "$(date -u +%Y-%m-%dT%H:%M:%S.999Z)" "$2" >>~/.claude/projects/p/$1.jsonl; }
for prompt; do :; done; id=$CLEAT_WORKSPACE
`;

function jobsTest(name, body) {
  posixTest(name, async (box) => {
    const launches = fakeAgent(box);
    await box.initRepo({ "pkg/f": "" });
    await box.git(["config", "user.name", "a"]);
    await box.git(["config", "user.email", "a@b"]);
    /** Runs a script outside the project, and resolves to the JSON that it prints. */
    const script = async (source, SCRIPT) => {
      const path = box.write(
        `${box.root}/script.js`,
        `import { CleatError, Jobs } from "@cleat/cleat";
        const jobs = Jobs.open({ cwd: ${JSON.stringify(box.project)} });
        const print = (...all) => console.log(JSON.stringify(all));
        const failure = (call) => call.then(() => "none", (e) => e instanceof CleatError && e);
        Deno.addSignalListener = () => { throw new Error("It has taken a signal"); };
        ${source}`,
      );
      const options = { cwd: box.home, input: "mine", env: { SCRIPT: ANSWER + SCRIPT } };
      const { code, stdout, stderr } = await runSource(box, ["-A", path], options);
      equal(code, 0, stderr);
      return JSON.parse(stdout);
    };
    await body(box, script, launches);
  });
}

jobsTest(
  "a misspelt or mistyped option is refused, and starts nothing",
  async (_, script, launches) => {
    const [misspelt, mistyped] = await script(
      `print((await failure(jobs.start("a", { worktree: true, prompt: "go" }))).message,
      (await failure(jobs.merge("a", { check: "npm test" }))).message);`,
      "",
    );
    match(misspelt, /unknown field worktree/);
    match(mistyped, /"check" must be of type array/);
    deepEqual(launches(), []);
  },
);

jobsTest(
  "runs go side by side, and a refused merge tells the files or the output",
  async (box, script) => {
    const [exits, check, conflict, last, stdin] = await script(
      `for (const job of ["a", "b"]) await jobs.start(job, { workspace: true, prompt: job });
    Deno.writeTextFileSync("go", "");
    const path = "../" + (await jobs.get("a")).project.split("/").pop() + ".cleat/cleat/a";
    const ended = await jobs.wait([path, "b"]);
    const check = await failure(jobs.merge(path, { commit: "A", check: ["sh", "-c", "echo bad; false"] }));
    await jobs.merge(ended[0].job);
    const { files, message } = await failure(jobs.merge(ended[1].id, { commit: "B" }));
    print(ended.map((e) => e.exitCode), check.output, { files, message }, (await jobs.last("a")).text,
      await new Response(Deno.stdin.readable).text());`,
      `cat; echo noise; talk $id; until [ -e ~/go ]; do sleep 0.05; done
    echo $id >same; answer $id "Did $id"; ev SessionEnd $id`,
    );
    deepEqual([exits, check, conflict.files, last, stdin], [
      [0, 0],
      "bad\n",
      ["same"],
      "Did a",
      "mine",
    ]);
    const [, line] = conflict.message.match(/ask its agent: (cleat open .*)/);
    const env = { SCRIPT: `${ANSWER} talk b; echo "$id: $prompt"` };
    match((await exec(["sh", "-c", line], box.options({ env }))).stdout, /^b: Merge main into/);
  },
);

jobsTest(
  "a run that fails or never starts rejects, and one that hangs can be stopped",
  async (_box, script) => {
    deepEqual(
      await script(
        `const start = (job) => jobs.start(job, { prompt: job });
      const early = await failure(start("early").then(() => jobs.wait("early")));
      await start("late");
      const late = await failure(jobs.wait("late"));
      const [{ exitCode }] = await jobs.wait("late", { until: ["failed"] });
      await start("hangs");
      await jobs.wait("hangs", { until: ["working"] });
      const again = await failure(start("hangs"));
      print(early.code, late.code, exitCode, again.code, (await jobs.stop("hangs")).stopped);`,
        `[ $prompt = early ] && exit 2; talk $prompt; [ $prompt = late ] && exit 3; wait_here`,
      ),
      ["launch_failed", "agent_failed", 3, "busy", "politely"],
    );
  },
);

jobsTest("a run outlives a program that exits first", async (box, script) => {
  await script(
    `await jobs.start("x", { prompt: "x" }); print(); Deno.exit();`,
    `exec 2>/dev/null; talk x; until [ -e ~/go ]; do sleep 0.05; done; answer x Late; ev SessionEnd x; touch ~/done`,
  );
  box.write(`${box.home}/go`, "");
  await until("the run's end", () => exists(`${box.home}/done`));
  await box.ok(["wait", "x"]);
  equal(await box.ok(["last", "x"]), "Late");
});

jobsTest("open --prompt --json prints only JSON, and never an earlier run's reply", async (box) => {
  const open = async (SCRIPT) => {
    const { code, stdout } = await box.run(["open", "x", "--prompt=p", "--json"], {
      env: { SCRIPT: `${ANSWER} echo noise; talk s; ${SCRIPT}` },
    });
    const { reply, exitCode, episode } = JSON.parse(stdout);
    return [code, exitCode, reply, episode.name];
  };
  deepEqual(await open("answer s First"), [0, 0, "First", "x"]);
  writeClaude(box, "s", ["p", "First"], { at: new Date(Date.now() - 1000) });
  deepEqual(await open("exit 3"), [3, 3, null, "x"]);
});

test("last waits for a transcript that lags, prints all of the answer, and marks it seen", async (box) => {
  const long = `${"word ".repeat(100_000)}\n\tend`;
  for (const kind of ["start", "prompt"]) {
    await applyToEpisode(box.state, { agent: "claude", providerSession: "s", kind });
  }
  equal((await box.error(["last", "s"])).code, "no_answer");
  writeClaude(box, "s", ["one", "Old", "two"]);
  await applyToEpisode(box.state, { agent: "claude", providerSession: "s", kind: "stop" });
  const at = new Date();
  // The lag itself. On a slow machine the answer is merely there in time.
  const stored = sleep(700).then(() => writeClaude(box, "s", ["one", "Old", "two", long], { at }));
  deepEqual(await box.json(["last", "s"]), { text: long, at: at.toISOString() });
  await stored;
  equal((await box.json(["show", "s"])).unseen, false);
});

jobsTest(
  "after a hand-over, last gives the earlier agent's answer until the new one has one",
  async (box) => {
    fakeAgent(box, "codex");
    const run = (args, SCRIPT) => box.ok(["open", "x", ...args], { env: { SCRIPT } });
    await run(["--agent=claude"], "talk s; ev SessionEnd s");
    writeClaude(box, "s", ["one", "From Claude"]);
    const agent = box.own(
      box.spawn(["open", "x", "--agent=codex", "--hand-over"], {
        env: { SCRIPT: "talk c; wait_here" },
      }),
    );
    await untilReady(agent);
    const { stdout, stderr } = await box.run(["last", "x"]);
    equal(stdout, "From Claude\n");
    match(stderr, /still working/);
    await box.ok(["stop", "x"]);
  },
);

jobsTest(
  "the manual's orchestrator lands six tickets, one after a kill, and leaves nothing [long]",
  async (box, _, launches) => {
    const path = `${ROOT}/docs/recipes/orchestrate.ts`;
    equal(blocksUnder("docs/scripting.md", "An orchestrator")[0], readText(path));
    const ids = Array.from({ length: 6 }, (_, i) => `T-${i}`);
    const SCRIPT = `${ANSWER} talk $id; echo step >>$id
    if [ $id = T-4 ] && mkdir ~/killed; then kill -9 $$; fi
    answer $id Done; ev SessionEnd $id`;
    const input = ids.map((id) => `${id} Do ${id}`).join("\n");
    const { code, stdout, stderr } = await runSource(box, [
      "-A",
      path,
      "claude",
      "test",
      "-e",
      "pkg",
    ], {
      input,
      env: { SCRIPT },
    });
    equal(code, 0, stderr);
    deepEqual(stdout.trim().split("\n").sort(), ids.map((id) => `${id}: Done`));
    deepEqual((await box.git(["log", "--format=%s"])).split("\n").sort(), [
      ...ids.map((id) => `Do ${id}`),
      "First",
    ]);
    deepEqual([
      readText(`${box.project}/T-4`),
      launches().flat().filter((word) => word.startsWith("--resume")),
      await box.git(["branch"]),
      await box.json(["name", "list"]),
      await box.json(["resume"]),
    ], ["step\nstep\n", ["--resume=T-4"], "* main", [], []]);
  },
);

test("the library gives an episode the name that the commands show", async (box) => {
  const [store, names] = [EpisodeStore.open(box.state), SessionStore.open(box.state)];
  const [renamed, later] = ["renamed", "later"].map((id) => new ProviderSessionId(id));
  const cwd = box.project;
  await names.bind("bot", cwd, "old", "renamed");
  const event = { agent: "bot", providerSession: "renamed", kind: "start", cwd, boundName: "old" };
  await applyToEpisode(box.state, event);
  await box.ok(["name", "forget", "old"]);
  equal((await store.start("bot", renamed)).name, null);
  await names.bind("bot", cwd, "new", "renamed");
  equal((await store.end("bot", renamed)).name, "new");

  await store.start("bot", later, { cwd });
  const { id } = await store.end("bot", later);
  await names.bind("bot", cwd, "afterwards", "later");
  equal((await store.find(id)).name, "afterwards");
  deepEqual(await store.log(), await box.json(["log"]));
});

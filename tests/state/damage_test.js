// A damaged record is set aside by the next writer, and blocks nothing unrelated.
import { exists, listDir, readText } from "../../lib/system/files.ts";
import { start } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { claudePayload, kill, posixTest, test } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { ensure } from "../support/workspace.js";

const DAMAGE = {
  "cut short": (text) => text.slice(0, 20),
  empty: () => "",
  garbage: () => "\0\xff: [{\n",
};
const NEWER = '{"format":99}\n';
const linux = { ignore: Deno.build.os !== "linux" };

const filesOf = (box, pattern) =>
  Object.keys(box.stateFiles()).filter((file) => pattern.test(file)).map((file) =>
    `${box.state}/${file}`
  );

function damage(box, pattern, how = DAMAGE.empty) {
  const files = filesOf(box, pattern);
  ok(files.length, `no file matches ${pattern}`);
  for (const file of files) box.write(file, how(readText(file)));
  return files;
}

/** Leaves a record of every kind for a job. Its conversation is lost, and has an earlier episode. */
async function job(box, name) {
  const SCRIPT = `talk ${name}; ev SessionEnd ${name}`;
  await box.ok(["open", name, "-w", "--agent=claude"], { env: { SCRIPT } });
  const cwd = `${box.project}.cleat/cleat/${name}`;
  const [input, env] = [claudePayload("UserPromptSubmit", name, { cwd }), {
    CLAUDE_PID: "4000000",
  }];
  await box.ok(["once", "k", "--text=t"], { input, env });
  return cwd;
}

for (const [kind, how] of Object.entries(DAMAGE)) {
  posixTest(
    `with every record of one job ${kind}, another job goes from start to end`,
    async (box) => {
      fakeAgent(box);
      await box.initRepo();
      await job(box, "hurt");
      await ensure(box, "old");
      await box.ok(["workspace", "remove", "old"]);
      box.write(`${box.state}/tickets/left.json`, "{}");
      box.write(`${box.state}/interrupted/claude+hurt`, "");
      damage(box, /\.(json|jsonl|yaml)$/, how);

      const path = await job(box, "fine");
      await box.commit(path, "b.txt");
      await ensure(box, "spare");
      for (
        const line of [
          "ls",
          "log",
          "resume",
          "show fine",
          "find fine",
          "name list",
          "name get fine",
          "gc",
          "workspace list",
          "workspace trash",
          "workspace diff fine",
          "workspace checkpoint fine",
          "workspace remove spare",
          "workspace ensure spare --restore",
          "stop fine",
          "episode start --agent=claude --provider-session=fine",
          "episode relink fine --provider-session=moved",
          "episode end fine",
        ]
      ) await box.ok(line.split(" "));
      const pruned = await box.json(["workspace", "prune", "--dry-run"]);
      equal(pruned.find((each) => each.path.endsWith("/spare")).removed, true);
      equal((await box.json(["workspace", "merge", "fine"])).removal?.removed, true);
      equal(await box.json(["name", "get", "fine"]), null);
    },
  );
}

const BIND = "name bind hurt --agent=claude --provider-session=hurt";
for (
  const [record, pattern, line] of [
    ["name", /^names\/.*json$/, BIND],
    ["name", /^names\/.*json$/, "name forget hurt"],
    ["name index", /^name-index\//, BIND],
    ["project", /^projects\//, BIND],
    ["activity record", /^activity\//, "open hurt"],
    ["activity record", /^activity\//, "stop hurt"],
    ["open file", /^sessions-open\//, "open hurt"],
    ["open file", /^sessions-open\//, "episode end hurt"],
    ["ledger", /^ledgers\/.*json$/, "episode relink hurt --provider-session=moved"],
    ["binding", /^workspaces\//, "workspace ensure hurt"],
    ["binding", /^workspaces\//, "workspace remove hurt"],
    ["port block", /^ports\//, "workspace ensure hurt"],
  ]
) {
  const command = line.replace(/ hurt.*/, "");
  const runOn = async (box, text) => {
    fakeAgent(box);
    await box.initRepo();
    await job(box, "hurt");
    const [file] = damage(box, pattern, () => text);
    return { file, ...await box.run(line.split(" ")) };
  };

  posixTest(`${command} leaves a newer release's ${record} alone`, async (box) => {
    const { file } = await runOn(box, NEWER);
    deepEqual([readText(file), filesOf(box, /\.corrupt$/)], [NEWER, []]);
  });

  posixTest(`${command} sets a damaged ${record} aside, and says so`, async (box) => {
    const { file, code, stderr } = await runOn(box, "{");
    equal(code, 0, stderr);
    const [aside] = filesOf(box, /\.corrupt$/);
    ok(stderr.includes(`${file} was corrupt, and is now kept as ${aside}`), stderr);
    equal(readText(aside), "{");
  });
}

posixTest("a hook sets its damaged launch record aside, and records the episode", async (box) => {
  fakeAgent(box);
  const SCRIPT = `t=$CLEAT_STATE_DIR/tickets/$CLEAT_TICKET.json
    until grep -q "childPid.:$$" "$t"; do sleep 0.02; done; : >"$t"; talk s`;
  await box.ok(["open", "x", "--agent=claude"], { env: { SCRIPT } });
  match(box.log, /tickets\/.* is now kept as/);
  deepEqual([listDir(`${box.state}/tickets`, ".corrupt").length, (await box.episodes()).length], [
    1,
    1,
  ]);
});

posixTest(
  "a damaged closed episode does not keep its conversation from being resumed",
  async (box) => {
    const launches = fakeAgent(box);
    await box.ok(["open", "x", "--agent=claude"], { env: { SCRIPT: "talk s; ev SessionEnd s" } });
    damage(box, /^sessions\//);
    await box.ok(["resume", "x"]);
    match(launches()[1].join(" "), /--resume[= ]s\b/);
  },
);

posixTest("a damaged name is not taken for a free one", async (box) => {
  const launches = fakeAgent(box);
  await box.ok(BIND.split(" "));
  damage(box, /^names\/.*json$/);
  equal((await box.error(["open", "hurt", "--agent=claude"])).code, "corrupt_record");
  deepEqual(launches(), []);
});

test("a damaged name does not keep the others from following their project", async (box) => {
  await box.initRepo();
  for (const name of ["hurt", "fine"]) await box.ok(BIND.replaceAll("hurt", name).split(" "));
  damage(box, /^names\/.*hurt.*json$/);
  const cwd = `${box.home}/moved`;
  Deno.renameSync(box.project, cwd);
  deepEqual((await box.json(["name", "adopt", box.project], { cwd })).adopted, ["fine"]);
});

/** An agent that no process list knows by its name. It works in `cwd`, and its process is in `home`. */
async function builder(box, cwd, { home = cwd, hasPid = true } = {}) {
  const child = box.own(start(["sleep", "600"], { cwd: home }));
  const pid = hasPid ? child.pid : undefined;
  await box.hook("builder", { event: "prompt", providerSession: "s", cwd, pid });
  return child;
}

for (
  const [record, pattern] of [["open file", /^sessions-open\//], ["activity record", /^activity\//]]
) {
  posixTest(`an agent whose ${record} is damaged keeps its tree, and only that`, async (box) => {
    await box.initRepo();
    const [{ path }, other] = [await ensure(box, "job"), await ensure(box, "other")];
    await builder(box, path, { home: box.root });
    box.own(start(["sleep", "600"], { cwd: other.path }));
    await box.commit(path, "b.txt");
    damage(box, pattern);
    equal((await box.error(["workspace", "remove", "job", "--force"])).code, "occupied");
    equal((await box.error(["workspace", "merge", "job"])).code, "occupied");
    equal((await box.json(["workspace", "remove", "other"])).removed, true);
  });
}

posixTest(
  "with both of an episode's records damaged, any process in a tree may be its agent",
  async (box) => {
    await box.initRepo();
    const { path } = await ensure(box, "job");
    const agent = await builder(box, path);
    damage(box, /^(sessions-open|activity)\//);
    const { code, message } = await box.error(["workspace", "remove", "job"]);
    deepEqual([code, message.includes(`sleep (pid ${agent.pid})`)], ["cannot_tell", true]);
    await kill(agent);
    await box.ok(["workspace", "remove", "job"]);
    equal(exists(path), false);
  },
  linux,
);

posixTest(
  "an agent with no pid, whose last event is in a damaged record, may still be in its tree",
  async (box) => {
    await box.initRepo();
    const { path } = await ensure(box, "job");
    await builder(box, path, { hasPid: false });
    damage(box, /^activity\//);
    damage(
      box,
      /^sessions-open\//,
      (text) => text.replace(/startedAt: .*/, "startedAt: '2020-01-01T00:00:00.000Z'"),
    );
    match((await box.error(["workspace", "remove", "job"])).code, /cannot_tell|occupied/);
  },
  linux,
);

test("an open episode of a newer release refuses a removal", async (box) => {
  await box.initRepo();
  await ensure(box, "job");
  box.write(`${box.state}/sessions-open/s.yaml`, NEWER);
  equal((await box.error(["workspace", "remove", "job"])).code, "newer_format");
});

posixTest(
  "an agent stays listed when a launch that fails has set its open file aside",
  async (box) => {
    fakeAgent(box);
    await box.claude("UserPromptSubmit", "s", {}, { CLAUDE_PID: "4000000" });
    damage(box, /^sessions-open\//);
    await box.run(["resume", "s"], { env: { SCRIPT: "exit 1" } });
    const { stdout, stderr } = await box.run(["ls", "--json"]);
    deepEqual([JSON.parse(stdout).length, stderr], [1, ""]);
  },
);

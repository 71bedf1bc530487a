// What `install` repairs, which choices it keeps, and which lines it leaves to the user.
import { asOneCommand } from "../../lib/agents/common/hook_line.ts";
import { readText } from "../../lib/system/files.ts";
import { commandsIn } from "../../lib/system/shell.ts";
import { deepEqual, doesNotMatch, equal, match } from "../support/assert.js";
import { posixTest, test } from "../support/box.js";
import { CLEAT } from "../support/program.js";
import { HAS_RELEASED, released } from "../support/released.js";

const FILES = {
  claude: ".claude/settings.json",
  codex: ".codex/hooks.json",
  gemini: ".gemini/settings.json",
  copilot: ".copilot/hooks/cleat.json",
  cursor: ".cursor/hooks.json",
};
const read = (box, agent) => JSON.parse(Deno.readTextFileSync(`${box.home}/${FILES[agent]}`));
const AGENTS = [...Object.keys(FILES), "opencode"];
/** The line inside `/bin/sh -c`. */
const forSh = (command) => commandsIn(command)[0].words[2];
const THEIRS = { type: "command", command: "other-tool" };

async function spoilt(box, agent, spoil) {
  await box.ok(["install", agent]);
  const [clean, file] = [read(box, agent), read(box, agent)];
  spoil(file.hooks);
  box.write(`${box.home}/${FILES[agent]}`, JSON.stringify(file, null, 2));
  return clean;
}

async function findings(box) {
  const { findings } = JSON.parse((await box.run(["doctor", "--json"])).stdout);
  return findings.map(({ code }) => code).filter((code) => !/^not_(wired|approved)$/.test(code));
}

for (
  const [agent, what, said, spoil] of [
    [
      "claude",
      "a time limit",
      /Stop: had timeout 1, and needs 10/,
      (h) => h.Stop[0].hooks[0].timeout = 1,
    ],
    [
      "claude",
      "a matcher",
      /had matcher "Bash", and needs none/,
      (h) => h.PostToolUseFailure[0].matcher = "Bash",
    ],
    [
      "claude",
      "the entry for skills",
      /no entry for the reads of skills/,
      (h) => h.PostToolUse.pop(),
    ],
    [
      "claude",
      "one entry for all tools",
      /PostToolUse: had no matcher, and needs "\^/,
      (h) => h.PostToolUse = [{ hooks: h.PostToolUse[0].hooks }],
    ],
    [
      "codex",
      "an event",
      /PreCompact: an entry that cleat does not need/,
      (h) => h.PreCompact = h.Stop,
    ],
    [
      "gemini",
      "another matcher",
      /"auto", and needs "manual"/,
      (h) => h.PreCompress[0].matcher = "auto",
    ],
    [
      "gemini",
      "a lost matcher",
      /had no matcher, and needs "manual"/,
      (h) => delete h.PreCompress[0].matcher,
    ],
    ["copilot", "a lost time limit", /had no timeoutSec/, (h) => delete h.agentStop[0].timeoutSec],
    ["cursor", "a matcher", /matcher "Shell"/, (h) => h.postToolUse[0].matcher = "Shell"],
  ]
) {
  test(`${agent}: doctor reports ${what} that differs, and install repairs and names it`, async (box) => {
    const clean = await spoilt(box, agent, spoil);
    deepEqual(await findings(box), ["outdated_wiring"]);
    match(await box.ok(["install", agent]), said);
    deepEqual([read(box, agent), await findings(box)], [clean, []]);
  });
}

test("a second entry goes, and a missing one comes", async (box) => {
  const clean = await spoilt(box, "claude", (hooks) => {
    hooks.Stop.push(hooks.Stop[0]);
    delete hooks.SessionEnd;
  });
  match((await box.run(["doctor"])).stdout, /twice for Stop.*\n.*cleat install claude/);
  match(await box.ok(["install", "claude"]), /SessionEnd: no entry[^]*Stop: a second entry/);
  deepEqual(read(box, "claude"), clean);
});

test("a repair leaves the user's own fields, and the matcher of a shared group", async (box) => {
  const clean = await spoilt(box, "claude", (hooks) => {
    hooks.PostToolUse[0] = {
      matcher: "Bash",
      hooks: [{ ...hooks.PostToolUse[0].hooks[0], note: "mine", timeout: 1 }, THEIRS],
    };
    hooks.Stop[0].matcher = "*";
  });
  await box.ok(["install", "claude"]);
  const { hooks } = read(box, "claude");
  const [usual, skills] = clean.hooks.PostToolUse;
  deepEqual(hooks.PostToolUse, [{ matcher: "Bash", hooks: [THEIRS] }, skills, {
    ...usual,
    hooks: [{ ...usual.hooks[0], note: "mine" }],
  }]);
  equal(hooks.Stop[0].matcher, "*");
});

test("a repair drops a field that cleat wrote for another shell", async (box) => {
  const clean = await spoilt(box, "claude", (hooks) =>
    Object.assign(hooks.Stop[0].hooks[0], {
      command: "try { & C:/bin/cleat.cmd hook claude } catch {}; exit 0",
      shell: "powershell",
    }));
  match((await findings(box)).join(), /outdated_wiring/);
  match(await box.ok(["install", "claude"]), /had shell "powershell", and needs none/);
  deepEqual(read(box, "claude"), clean);
});

test("Claude's reads have no hook, but for skills, with rules and in a shared file", async (box) => {
  const hooked = ({ hooks }) =>
    hooks.PostToolUse.map(({ matcher = "", hooks: [handler] }) => [
      ["Read", "Edit", "ReadMcpResource"].filter((tool) =>
        /^\w+$/.test(matcher) ? tool === matcher : new RegExp(matcher).test(tool)
      ).join(),
      handler.if,
    ]);
  const all = [["Read,Edit,ReadMcpResource", undefined]];
  await box.ok(["install", "claude"]);
  deepEqual(hooked(read(box, "claude")), [
    ["Edit,ReadMcpResource", undefined],
    ["Read", "Read(//**/SKILL.md)"],
  ]);
  await box.ok(["install", "claude", "--rules"]);
  deepEqual([hooked(read(box, "claude")), await findings(box)], [all, []]);
  await box.ok(["install", "claude", "--scope=project"]);
  deepEqual(hooked(JSON.parse(Deno.readTextFileSync(`${box.project}/.claude/settings.json`))), all);
});

test("a line of the user's on Claude's tools gets no entry beside it", async (box) => {
  const own = [{ hooks: [{ type: "command", command: "X=1 cleat hook claude" }] }];
  await spoilt(box, "claude", (hooks) => hooks.PostToolUse = own);
  match(await box.ok(["install", "claude"]), /already wired/);
});

test("install, doctor and rules print the right line for one that keeps rules back", async (box) => {
  const own = (hooks) => hooks.PostToolUse[0].hooks[0];
  await spoilt(box, "claude", (hooks) => own(hooks).command = `X=1 ${own(hooks).command}`);
  const said = await box.ok(["install", "claude", "--rules"]);
  match(said, /Not every rule arrives until you change your own line on PostToolUse/);
  const right = JSON.parse(said.match(/own line on PostToolUse, cleat would write (.*)/)[1]);
  doesNotMatch(said, /now get/);
  const file = read(box, "claude");
  deepEqual([file.hooks.PostToolUse[1].matcher, await findings(box)], ["Read", ["unseen_rules"]]);
  box.write(".cursor/rules/api.mdc", "---\nglobs: '*.ts'\n---\nBe brief.");
  const doubts = async (...args) => (await box.run(["rules", "a.ts", ...args])).stderr;
  match(await doubts(), /does not send Claude Code every rule\. .* cleat would write \{/);
  equal(await doubts("--agent=codex"), "");

  file.hooks.PostToolUse[0] = right;
  box.write(`${box.home}/${FILES.claude}`, JSON.stringify(file));
  match(await box.ok(["install", "claude", "--rules"]), /now get/);
  deepEqual([read(box, "claude").hooks.PostToolUse.length, await findings(box)], [1, []]);
  equal(await doubts(), "");
});

/** Installs for Claude with rules, and changes the command on each event of `edits`. */
async function edited(box, edits, more = () => {}) {
  await box.ok(["install", "claude", "--rules"]);
  const file = read(box, "claude");
  for (const [event, edit] of Object.entries(edits)) {
    const [handler] = file.hooks[event][0].hooks;
    handler.command = edit(handler.command);
  }
  more(file.hooks);
  box.write(`${box.home}/${FILES.claude}`, JSON.stringify(file));
  return file.hooks;
}
const withPrefix = (prefix) => (command) => command.replace(CLEAT, `${prefix} $&`);

posixTest("a line with a wrapper, or commented out, is the user's and stays", async (box) => {
  const edits = {
    UserPromptSubmit: withPrefix("env A=1"),
    PostToolUse: withPrefix("nice -n 10"),
    Stop: withPrefix("direnv exec ."),
    SessionStart: (command) => `A=1 # ${forSh(command)}`,
  };
  const before = await edited(box, edits);
  match(
    await box.ok(["install", "claude"]),
    /Repaired SessionStart: no entry\n +In place of your own/,
  );
  match(await box.ok(["uninstall", "claude"]), /still run cleat on (\w+, ){2}\w+\./);
  deepEqual(
    read(box, "claude").hooks,
    Object.fromEntries(Object.keys(edits).map((event) => [event, before[event]])),
  );
});

posixTest("a line that a cleat wrote which ran from its sources is repaired", async (box) => {
  const words = "'/my bin/deno' run --quiet '--allow-read=/' file:///src/cleat/cli.ts";
  await edited(box, {
    Stop: (command) => asOneCommand("posix", forSh(command).replace(CLEAT, words)),
  });
  match(await box.ok(["install", "claude"]), /Repaired Stop: the command '\/my bin/);
});

posixTest("a matcher, or a flag that is only in a comment, keeps rules back", async (box) => {
  await edited(box, {
    PostToolUse: withPrefix("A=1"),
    SubagentStart: (command) => `${command} 2>>log`,
    SessionStart: () => "cleat hook claude # --rules",
  }, (hooks) => hooks.PostToolUse[0].matcher = "Edit|Write");
  match(await box.ok(["install", "claude"]), /your own line on SessionStart, PostToolUse\./);
});

posixTest(
  "a wrapper in front of a line that is otherwise cleat's makes it the user's",
  async (box) => {
    await spoilt(
      box,
      "codex",
      ({ Stop }) => Stop[0].hooks[0].command = `nice ${Stop[0].hooks[0].command}`,
    );
    const { Stop } = read(box, "codex").hooks;
    await box.ok(["uninstall", "codex"]);
    deepEqual(read(box, "codex").hooks, { Stop });
  },
);

posixTest(
  "the usual ways to write a line are wiring, and nothing is wrong with them",
  async (box) => {
    await box.ok(["install", "claude"]);
    const file = read(box, "claude");
    [
      "cleat hook claude; echo done",
      "if command -v cleat >/dev/null; then cleat hook claude; fi",
      "{ cleat hook claude; } 2>/dev/null",
      "(cleat hook claude)",
      '"${CLEAT_BIN:-cleat}" hook claude',
      "exec cleat hook claude",
      "tee -a log|cleat hook claude",
    ].forEach((line, i) => Object.values(file.hooks)[i][0].hooks[0].command = line);
    box.write(`${box.home}/${FILES.claude}`, JSON.stringify(file));
    match(await box.ok(["install", "claude"]), /already wired/);
    deepEqual(await findings(box), []);
  },
);

test("doctor's fix for a project's file repairs that file", async (box) => {
  await box.ok(["install", "cursor", "--scope=project"]);
  const file = JSON.parse(Deno.readTextFileSync(`${box.project}/${FILES.cursor}`));
  delete file.hooks.stop;
  box.write(FILES.cursor, JSON.stringify(file));
  const report = JSON.parse((await box.run(["doctor", "--json"])).stdout);
  const { fix } = report.findings.find(({ code }) => code === "partly_wired");
  await box.ok(fix.match(/`cleat (.*)`/)[1].split(" "));
  deepEqual(await findings(box), []);
});

posixTest("advice about a line of the user's does not send them to install", async (box) => {
  await edited(box, {
    Stop: (command) => command.replace(CLEAT, "A=1 /old/cleat"),
    PostToolUse: withPrefix(`CLEAT_STATE_DIR=${box.root}/other`),
  });
  match(await box.ok(["uninstall", "claude", "--rules"]), /Delete --rules .* on PostToolUse too/);
  const { findings } = JSON.parse((await box.run(["doctor", "--json"])).stdout);
  const fixes = Object.fromEntries(findings.map(({ code, fix }) => [code, fix]));
  match(fixes.missing_command, /your own lines/);
  deepEqual(["other_state_dir" in fixes, "unseen_rules" in fixes], [true, false]);
});

test("uninstall names the state dir that the wiring had", async (box) => {
  await box.ok(["install", "claude", "opencode", "--state-dir", `${box.root}/st ate`]);
  deepEqual((await box.ok(["uninstall"])).match(/(?<=The state dir, ).*/g), [`${box.root}/st ate`]);
});

test("the worktree hooks outlast a plain install, and go alone on request", async (box) => {
  await box.ok(["install", "claude"]);
  const plain = read(box, "claude");
  await box.ok(["install", "claude", "--worktrees"]);
  match(await box.ok(["install", "claude"]), /already wired/);
  deepEqual([read(box, "claude").hooks.WorktreeCreate.length, await findings(box)], [1, []]);
  await box.ok(["uninstall", "claude", "--worktrees"]);
  deepEqual(read(box, "claude"), plain);
});

for (const scope of ["user", "project"]) {
  test(`--no-collisions outlasts a later install: ${scope}`, async (box) => {
    await box.initRepo();
    const install = (...flags) => box.json(["install", ...AGENTS, "--scope", scope, ...flags]);
    await install("--no-collisions");
    await install("--check");
    const texts = (await install("--rules")).map(({ path }) => readText(path));
    doesNotMatch(texts.join(), /--collisions/);
  });

  posixTest(
    `one install makes the wiring of 0.1.0 the same as a fresh one: ${scope} [long]`,
    async (box) => {
      await box.initRepo();
      const args = ["install", ...AGENTS, "--scope", scope];
      const paths = (await box.json(args)).map(({ path }) => path);
      const contents = () =>
        paths.map((path) => path.endsWith(".json") ? JSON.parse(readText(path)) : readText(path));
      const fresh = contents();
      paths.forEach((path) => box.remove(path));
      await released(box, args);
      match((await findings(box)).join(), /outdated_wiring/);
      await box.ok(args);
      deepEqual(contents(), fresh);
      doesNotMatch((await findings(box)).join(), /outdated|partly|double/);
    },
    { ignore: !HAS_RELEASED },
  );

  posixTest(`the hook files are byte for byte those of 0.2.0: ${scope} [long]`, async (box) => {
    await box.initRepo();
    box.write(`${box.home}/.gemini/settings.json`, '{"context":{"fileName":["it\'s.md"]}}');
    const own = scope === "user" ? ["--worktrees", "--state-dir", `${box.root}/it's $mine`] : [];
    for (const flags of [[], ["--no-collisions"], ["--rules", ...own]]) {
      const args = [
        "install",
        ...Object.keys(FILES),
        "--scope",
        scope,
        "--dry-run",
        "--json",
        ...flags,
      ];
      const diffs = (json) =>
        JSON.parse(json).map(({ diff }) => diff.replace(/[\w./+-]+\/bin\/cleat/g, "CLEAT"));
      deepEqual(diffs(await box.ok(args)), diffs(await released(box, args, {}, "0.2.0")));
    }
  }, { ignore: !HAS_RELEASED });

  posixTest(
    `a hook that 0.2.0 has wired is replaced by the same words: ${scope} [long]`,
    async (box) => {
      await box.initRepo();
      const on = ["--on=prompt,before-tool", "--", "sh", "/a b"];
      const args = ["install", ...Object.keys(FILES), "--scope", scope, "--json", ...on];
      const paths = JSON.parse(await box.ok(args)).map(({ path }) => path);
      const contents = () => paths.map((path) => JSON.parse(readText(path)));
      const fresh = contents();
      paths.forEach((path) => box.remove(path));
      await released(box, args, {}, "0.2.0");
      await box.ok(args);
      deepEqual(contents(), fresh);
    },
    { ignore: !HAS_RELEASED },
  );
}

posixTest(
  "a line that the user has extended stays theirs, and still counts as wiring",
  async (box) => {
    for (
      const extend of [
        (line) => `true; ${line}`,
        (line) => `A='b c' ${line}`,
        (line) => `${line}; say done 2>/dev/null || true`,
      ]
    ) {
      box.remove(`${box.home}/.claude`);
      await spoilt(
        box,
        "claude",
        (hooks) => hooks.Stop[0].hooks[0].command = extend(hooks.Stop[0].hooks[0].command),
      );
      const { Stop } = read(box, "claude").hooks;
      match(await box.ok(["install", "claude"]), /already wired/);
      deepEqual(await findings(box), []);
      await box.ok(["uninstall", "claude"]);
      deepEqual(read(box, "claude").hooks, { Stop });
    }
  },
);

test("a state dir that install replaces is named, once", async (box) => {
  await box.ok(["install", "copilot", "--state-dir", `${box.root}/other`]);
  match(
    await box.ok(["install", "copilot", "--state-dir", box.state]),
    /^copilot: wired in .*\n {2}Set --state-dir to .*, in place of .*other$/,
  );
});

test("a new choice is named as that, and only a fault as a repair", async (box) => {
  await box.ok(["install", ...AGENTS]);
  const said = await box.ok(["install", ...AGENTS, "--messages", "--rules", "--no-collisions"]);
  doesNotMatch(said, /Repaired/);
  equal(said.match(/Set --rules, --messages, --no-collisions\n/g).length, AGENTS.length);
  await box.ok(["uninstall", "codex"]);
  await spoilt(box, "codex", (hooks) => delete hooks.Stop);
  match(
    await box.ok(["install", "codex", "--messages"]),
    /\n {2}Set --messages\n {2}Repaired Stop: no entry\n(?!.*Repaired)/,
  );
});

test("uninstall names the other scope and the user's hooks, also if it removes nothing", async (box) => {
  await box.initRepo({ "guard.ts": "" });
  await box.ok(["install", "claude"]);
  doesNotMatch(await box.ok(["uninstall", "claude"]), /still|your own/);
  const project = ["claude", "--scope", "project"];
  await box.ok(["install", ...project, "--rules"]);
  await box.ok(["install", ...project, "--on=prompt,stop", "--", "./guard.ts"]);
  const said = await box.ok(["uninstall", "claude"]);
  match(said, /still wired in .*settings\.json: .*`cleat uninstall claude --scope project`/);
  equal(said.match(/`cleat uninstall claude --scope project -- \.\/guard\.ts`/g).length, 1);
  match(await box.ok(["uninstall", "claude", "--rules"]), /--scope project --rules`/);
  doesNotMatch(await box.ok(["uninstall", "claude", "--messages"]), /still|your own/);
});

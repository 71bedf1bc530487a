// The lines that `install` writes, run as each client and shell runs them.
import { readText } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { adapterOf } from "../../lib/agents/all.ts";
import { parseLine } from "../../lib/agents/common/hook_line.ts";
import { exec, start } from "../../scripts/lib/task.ts";
import { deepEqual, doesNotMatch, equal, match } from "../support/assert.js";
import { posixTest, SILENT } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { HAS_RELEASED, released } from "../support/released.js";

const PWSH = findProgram("pwsh");
const STARTS = {
  claude: "SessionStart",
  codex: "SessionStart",
  gemini: "SessionStart",
  copilot: "sessionStart",
  cursor: "sessionStart",
};
const AGENTS = Object.keys(STARTS);

const userFile = (box, agent) => `${box.home}/.${agent}/${adapterOf(agent).wiring.userFile}`;
const projectFile = (box, agent) => `${box.project}/${adapterOf(agent).wiring.projectFile}`;

function handler(path, agent) {
  const [entry] = JSON.parse(readText(path)).hooks[STARTS[agent]];
  return entry.hooks?.[0] ?? entry;
}

function payload(agent, id) {
  if (agent === "cursor") {
    return { hook_event_name: "sessionStart", conversation_id: id, cursor_version: "2" };
  }
  return agent === "copilot"
    ? { sessionId: id }
    : { hook_event_name: "SessionStart", session_id: id };
}

const sh = (box, line, input, env) => exec(["/bin/sh", "-c", line], box.options({ input, env }));
const ids = async (box, ...flags) =>
  (await box.json(["ls", ...flags])).map((e) => `${e.agent} ${e.providerSession}`).sort();
const findings = async (box, options) =>
  JSON.parse((await box.run(["doctor", "--json"], options)).stdout).findings;

posixTest("Cursor's here-document reaches cleat through each file that it runs", async (box) => {
  await box.initRepo();
  for (const scope of ["user", "project"]) {
    await box.ok(["install", "cursor", "claude", "--scope", scope]);
  }
  const lines = ["claude", "cursor"].flatMap((agent) =>
    [userFile, projectFile].map((file) => handler(file(box, agent), agent).command)
  );
  await Promise.all(
    lines.map((line, i) =>
      sh(box, `A=1 ${line} <<'END'\n${JSON.stringify(payload("cursor", `${i}`))}\nEND`)
    ),
  );
  deepEqual(await ids(box), ["cursor 0", "cursor 1", "cursor 2", "cursor 3"]);
});

posixTest("Cursor's subagents open no episode, and its odd input is read", async (box) => {
  fakeAgent(box, "agent");
  const event = { ...payload("cursor", "root"), workspace_roots: ["/c:/Users/dev"] };
  box.write("start.json", `\ufeff\ufeff${JSON.stringify(event)}`);
  const { stderr } = await box.run(["open", "x", "--agent", "cursor", "--prompt", "Go"], {
    env: { SCRIPT: "cleat hook cursor < start.json" },
  });
  await box.hook("cursor", { ...payload("cursor", "child"), hook_event_name: "postToolUse" });
  deepEqual([stderr, ...(await box.episodes()).map((e) => [e.providerSession, e.name, e.cwd])], [
    "",
    ["root", "x", "c:/Users/dev"],
  ]);
});

posixTest(
  "a project's files run in sh, silently without cleat, and --check sees when they differ",
  async (box) => {
    await box.initRepo();
    const check = ["install", ...AGENTS, "--scope", "project", "--check"];
    equal((await box.run(check)).code, 1);
    equal(readText(projectFile(box, "claude")), undefined);
    await box.ok(check.slice(0, -1));
    await box.ok(check);
    await Promise.all(AGENTS.map(async (agent) => {
      const { command, bash = command } = handler(projectFile(box, agent), agent);
      deepEqual(await sh(box, bash, payload(agent, "s")), SILENT);
      if (agent !== "cursor") deepEqual(await sh(box, bash, "{}", { PATH: "/none" }), SILENT);
    }));
    deepEqual(await ids(box), AGENTS.map((agent) => `${agent} s`).sort());
    await box.ok(["uninstall", "--scope", "project"]);
    for (const agent of AGENTS) doesNotMatch(readText(projectFile(box, agent)) ?? "", /cleat/);
  },
);

posixTest("the lines for Windows run in PowerShell", async (box) => {
  await box.initRepo();
  await box.ok(["install", ...AGENTS, "--scope", "project"]);
  const buffering = `${box.root}/buffering`;
  // PowerShell starts a program before it has the input ready, and a hook waits only a second.
  box.write(
    `${buffering}/cleat`,
    `#!/bin/sh\ninput=$(cat); echo "$input" | '${box.program}' "$@"\n`,
    0o755,
  );
  const odd = box.write(`${box.root}/o'x $y ‘z’/cleat`, `#!/bin/sh\nexec cleat "$@"\n`, 0o755);
  const env = {
    PATH: `${buffering}:${box.env.PATH}`,
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
  };
  const run = (agent, line, id, more) => {
    const input = payload(agent, id);
    const whole = agent === "cursor" ? `'${JSON.stringify(input)}' | & { $input | ${line} }` : line;
    return exec(
      [PWSH, "-NoProfile", "-NonInteractive", "-Command", whole],
      box.options({ input, env: { ...env, ...more } }),
    );
  };
  const shared = (agent) => {
    const { command, powershell, commandWindows } = handler(projectFile(box, agent), agent);
    return powershell ?? commandWindows ?? command;
  };
  const own = (agent) =>
    adapterOf(agent).wiring.hookLine(
      { program: [odd], stateDir: box.state },
      STARTS[agent],
      "powershell",
    );
  for (const agent of AGENTS) deepEqual(await run(agent, shared(agent), "shared"), SILENT);
  for (const agent of ["cursor", "gemini"]) deepEqual(await run(agent, own(agent), "own"), SILENT);
  deepEqual(await run("gemini", shared("gemini"), "none", { PATH: "/usr/bin:/bin" }), SILENT);
  equal(box.log, "");
  deepEqual(
    await ids(box),
    [...AGENTS.map((agent) => `${agent} shared`), "cursor own", "gemini own"].sort(),
  );
  equal(parseLine(own("gemini"), "gemini", []).stateDir, box.state);
}, { ignore: !PWSH });

posixTest(
  "install keeps an earlier state dir, a flag of the user's, and the file's owner",
  async (box) => {
    const dir = `${box.root}/it's $my state`;
    const path = box.write(userFile(box, "claude"), "{}");
    const uid = Deno.uid() || 1234;
    Deno.chownSync(path, uid, null);
    await box.ok(["install", "claude", "opencode", "--state-dir", dir]);
    await box.ok(["install", "claude", "opencode", "--check"]);
    await sh(box, handler(path, "claude").command, payload("claude", "s"));
    deepEqual([await ids(box, "--state-dir", dir), Deno.statSync(path).uid], [["claude s"], uid]);
    box.write(path, readText(path).replace("hook claude", "hook claude --provider-session mine"));
    match(await box.ok(["uninstall", "claude"]), /These stay[^]*refs\/cleat/);
    equal(readText(path).match(/hook claude.*/g).length, 1);
  },
);

posixTest(
  "the wiring of 0.1.0 works as it is [long]",
  async (box) => {
    await released(box, ["install", ...AGENTS, "opencode"]);
    const old = handler(userFile(box, "claude"), "claude").command.split(" hook")[0];
    await Promise.all(AGENTS.map((agent) => {
      const { command, bash = command } = handler(userFile(box, agent), agent);
      return sh(box, bash.replace(old, box.program), payload(agent, "s"));
    }));
    equal((await ids(box)).length, AGENTS.length);
  },
  { ignore: !HAS_RELEASED },
);

posixTest(
  "an agent gets NODE_OPTIONS, and Gemini's hooks get a launch's variables where it hides them",
  async (box) => {
    fakeAgent(box, "gemini");
    const SCRIPT =
      'echo "$NODE_OPTIONS|$CLEAT_NODE_OPTIONS"; unset CLEAT_TICKET CLEAT_STATE_DIR; ev BeforeAgent s';
    const result = await box.run(["open", "x", "--agent", "gemini"], {
      env: { SCRIPT, NODE_OPTIONS: "--max-old-space-size=99" },
    });
    deepEqual([result, (await box.json(["name", "get", "x"])).token], [{
      ...SILENT,
      stdout: "--max-old-space-size=99|\n",
    }, "s"]);
  },
);

posixTest(
  "an agent gets the user's PATH and Deno settings, also where there is no node",
  async (box) => {
    fakeAgent(box);
    const PATH = `${box.root}/bin`;
    const SCRIPT =
      'echo "$PATH|$DENO_NO_UPDATE_CHECK|$DENO_DISABLE_NODE_SHIM|$DENO_NODE_SHIM_ACTIVE"';
    const seen = (env) => box.ok(["open", "x"], { env: { SCRIPT, PATH, ...env } });
    equal(await seen(), `${PATH}|||`);
    equal(await seen({ DENO_NO_UPDATE_CHECK: "yes" }), `${PATH}|yes||`);
  },
);

posixTest(
  "doctor finds calls that cannot work, starts that miss a project's file, and an agent that is silent",
  async (box) => {
    await box.initRepo({ ".gitignore": ".claude/\n", "sub/a": "" });
    const on = (
      ...commands
    ) => [{ hooks: commands.map((command) => ({ type: "command", command })) }];
    box.write(
      projectFile(box, "claude"),
      JSON.stringify({
        hooks: {
          Stop: on("sh -c 'cleat once a --text x' # --note", "cleat once b --check"),
          SessionStart: on(
            "x; ~/bin/cleat once a --flie x",
            "cleat once a --text --odd | cut --bytes 9",
            "cleat offer -- rank --top",
            "cleat once c --file `git rev-parse --show-toplevel`/x # --note",
          ),
        },
      }),
    );
    await box.ok(["install", "claude", "--scope", "project"]);
    fakeAgent(box);
    const agent = box.own(
      start([`${box.root}/bin/claude`], {
        ...box.options({ env: { SCRIPT: "echo up; read -r x" } }),
        stdin: "piped",
        stdout: "piped",
      }),
    );
    await agent.stdout.getReader().read();
    const codes = async (options) =>
      (await findings(box, options)).map(({ code }) => code).filter((code) => code !== "not_wired")
        .sort();
    deepEqual(await codes({ cwd: `${box.project}/sub` }), [
      "bad_command",
      "no_delivery",
      "project_only",
      "project_only",
      "silent_agent",
    ]);
    await box.claude("SessionStart", "s", {}, { CLAUDE_PID: `${agent.pid}` });
    box.write(".worktreeinclude", ".claude/\n");
    deepEqual(await codes(), ["bad_command", "no_delivery"]);
    equal(
      (await codes({ env: { PATH: "/none" } })).filter((code) => code === "missing_program").length,
      3,
    );
  },
);

posixTest(
  "an edit to any one command of an entry stays, and so do links to the file",
  async (box) => {
    await box.initRepo();
    const agents = ["copilot", "gemini", "cursor", "codex"];
    await box.ok(["install", ...agents, "--scope", "project"]);
    deepEqual((await findings(box)).filter(({ code }) => code === "outdated_wiring"), []);
    const edit = (path, from, to) => readText(box.write(path, readText(path).replace(from, to)));
    const files = ["copilot", "gemini", "codex"].map((agent) => projectFile(box, agent));
    const edited = files.map((path) => edit(path, "catch {};", "catch {}; mine;"));
    await box.ok(["install", ...agents, "--scope", "project"]);
    deepEqual(files.map(readText), edited);
    equal(
      (await box.ok(["uninstall", "--scope", "project"])).match(/Lines of your own still run/g)
        .length,
      3,
    );

    const [linked, hard] = ["linked", "hard"].map((name) =>
      box.write(`${box.home}/dot/${name}`, "{}")
    );
    for (
      const [agent, link, from] of [["copilot", Deno.symlinkSync, linked], [
        "claude",
        Deno.linkSync,
        hard,
      ]]
    ) {
      box.remove(box.write(userFile(box, agent), ""));
      link(from, userFile(box, agent));
    }
    await box.ok(["install", "copilot", "claude"]);
    const one = edit(hard, "hook claude", "hook claude --state-dir /other");
    await box.ok(["install", "claude"]);
    equal(readText(userFile(box, "claude")), one);
    equal((await findings(box)).filter(({ code }) => code === "other_state_dir").length, 1);
    await box.ok(["uninstall", "copilot"]);
    deepEqual(JSON.parse(readText(userFile(box, "copilot"))), { version: 1 });
    equal(
      (await box.error(["install", "claude", "--scope", "project"], { cwd: box.home })).code,
      "usage",
    );
  },
);

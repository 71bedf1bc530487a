// What programs may rely on. A changed snapshot may add to it, and must not take anything away.
import { deepEqual, equal } from "../support/assert.js";
import { check, exec, ROOT } from "../../scripts/lib/task.ts";
import { dirname } from "../../lib/system/path.ts";
import { claudePayload, snapshot } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { conversation } from "../support/rules.js";
import { tmuxTest } from "../support/tmux.js";
import { writeClaude } from "../support/transcripts.js";
import { repoWithEnv } from "../support/workspace.js";

Deno.test("the exports and their signatures", async () => {
  const text = await check([Deno.execPath(), "doc", "mod.ts", "lib/testing/mod.ts"], {
    cwd: ROOT,
    env: { NO_COLOR: "1" },
  });
  const declarations = text.split("\n").filter((line) =>
    /^(class|interface|type|(async )?function|const) |^ {2}(static |readonly |async |get |override |constructor\()|^ {2}\w+\??(\(.*\))?: \S/
      .test(line) && !/^ {2}(Needs|Also)/.test(line)
  );
  snapshot("exports.txt", declarations.join("\n"));
});

const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * The type that covers all of `values`. A record that has the fields of one of `kinds` is written
 * with that kind's name, and is added to its samples.
 */
function shapeOf(values, kinds = []) {
  const [records, lists] = [values.filter(isRecord), values.filter(Array.isArray)];
  const plain = values.filter((value) => typeof value !== "object").map((value) => typeof value);
  return [
    ...new Set(plain.sort()),
    ...records.length ? [shapeOfRecords(records, kinds)] : [],
    ...lists.length ? [`[${shapeOf(lists.flat(), kinds)}]`] : [],
    ...values.includes(null) ? ["null"] : [],
  ].join(" | ");
}

function shapeOfRecords(records, kinds) {
  const kind = kinds.find(({ keys }) => records.every((r) => keys.every((key) => key in r)));
  kind?.samples.push(...records);
  const keys = [...new Set(records.flatMap(Object.keys))].filter((k) => !kind?.keys.includes(k));
  if (kind && !keys.length) return kind.name;
  const fields = keys.map((key) => {
    const values = records.filter((record) => key in record).map((record) => record[key]);
    return `${key}${values.length < records.length ? "?" : ""}: ${shapeOf(values, kinds)}`;
  });
  return `{ ${[...kind ? [`...${kind.name}`] : [], ...fields].join(", ")} }`;
}

tmuxTest("the shape of every command's JSON [long]", async (box, _terminal, server) => {
  const results = new Map();
  /** Each line must end with `status`. A line that is run again adds to its type. */
  const pinWith = async (status, line) => {
    const { code, stdout, stderr } = await box.run(line.replace(/ -- |$/, " --json$&").split(" "));
    equal(code, status, `${line}: ${stdout}${stderr}`);
    const value = JSON.parse(stdout);
    equal(
      isRecord(value) && "error" in value,
      line === "show none" || line.endsWith("-- false"),
      `${line}: ${stdout}`,
    );
    results.set(line, [...results.get(line) ?? [], value]);
    return value;
  };
  const pin = (...lines) => Array.fromAsync(lines, (line) => pinWith(0, line));
  const window = "--agent claude --provider-session s";
  const dead = { CLAUDE_PID: "4000000" };
  // `resume --tmux` starts this server, and the test has to end it.
  server("default");
  fakeAgent(box);
  await repoWithEnv(box, { ".cursor/rules/a.mdc": "---\nglobs: *.ts\n---\nText" });
  await box.git(["clone", "-q", "--bare", ".", `${box.root}/origin`]);
  await box.git(["remote", "add", "origin", `${box.root}/origin`]);

  await pin("install claude --dry-run", "install claude", "doctor", "install codex", "rules");
  await box.claude("UserPromptSubmit", "s", { session_title: "t" }, dead);
  await box.hook("claude", "{");
  // Codex is wired and not installed, which is a fault.
  await box.ok(["install", "claude", "--on", "prompt", "--", "true"]);
  await pinWith(1, "doctor");
  await pin("uninstall codex");

  await pin(`name bind n ${window}`, "name get n", "name get none", "name list");
  for (const name of ["n", "moved"]) {
    const bind = ["name", "bind", name, "--agent=claude", `--provider-session=old-${name}`];
    await box.ok(bind, { cwd: dirname(box.write(`${box.home}/old/file`, "")) });
  }
  Deno.renameSync(`${box.home}/old`, `${box.home}/new`);
  await pin("name adopt ../old");

  await pin("show n", "ls --count", "wait n --until lost", "resume", "resume --print");

  const prompt = claudePayload("UserPromptSubmit", "s", { cwd: box.project, prompt: "Go" });
  await box.ok(["offer", "--", "true"], {
    input: prompt,
    env: { ...dead, CLEAT_KEEP_LAST_PROMPT: "1" },
  });
  await box.claude("PostToolUse", "s", { tool_name: "Skill", tool_input: { skill: "c" } }, dead);
  await pin(...["claim a", "used b", "show", "clear", "show"].map((w) => `ledger ${w} ${window}`));

  await pin("episode relink n --provider-session t", "episode start", "episode end", "episode end");
  await pin("episode start --provider-session u");

  // One conversation comes back in a window, and one has lost its directory.
  await box.claude("UserPromptSubmit", "t", {}, dead);
  await box.claude("UserPromptSubmit", "gone", { cwd: `${box.root}/gone` }, {
    CLAUDE_PID: "4000001",
  });
  box.write(`${box.home}/.profile`, "export SCRIPT=wait_here");
  await pinWith(1, "resume --all --tmux");
  await pin("go n", "stop n");
  box.env.SCRIPT = "talk d; wait_here";
  await pin("open d -d --agent claude");
  await box.ok(["stop", "d"]);
  await box.ok(["open", "ran", "--agent", "claude"], { env: { SCRIPT: "talk r" } });
  await box.claude("SessionStart", "r", { source: "resume" });
  await pin("log", "name forget n");

  const editors = ["claude", "codex"].map((agent) =>
    conversation(box, agent, { flags: ["--collisions"] })
  );
  for (const editor of editors) await editor.edit("a.txt");
  await editors[0].event("PermissionRequest", { tool_name: "Bash", tool_input: { command: "ls" } });
  await box.claude("StopFailure", "r", { error: "overloaded" });
  const cleared = { CLAUDE_PID: "4000002" };
  await box.claude("UserPromptSubmit", "before", {}, cleared);
  await box.claude("SessionEnd", "before", { reason: "clear" }, cleared);
  await box.claude("SessionStart", "after", { source: "clear" }, cleared);
  await pin("ls");

  const [, { path: w }] = await pin("workspace id w", "workspace ensure w --remote origin");
  const [{ path: job }] = await pin("workspace ensure job");
  await box.git(["mv", "b.txt", "c.txt"], job);
  for (const path of [w, job]) await box.commit(path, "new", path);
  await box.ok(["workspace", "ensure", "unused"]);
  await pin("workspace checkpoint w", "workspace list", "workspace list --remote origin");
  await pin("workspace prune --dry-run", "workspace retire w --remote origin");
  box.write(`${w}/a.txt`, "changed");
  box.write(`${w}/.env`, "KEY=changed");
  await pin("workspace remove w", "workspace trash", "workspace diff job");
  await box.claude("SessionStart", "idle", { cwd: job });
  await pinWith(1, "workspace merge job -- false");
  await pinWith(1, "stop none nothing");
  await pin("workspace merge job");
  await box.claude("SessionEnd", "idle", { cwd: job });
  await pin("workspace merge job", "workspace trash --empty");

  for (const id of ["found", "r"]) writeClaude(box, id, ["word"]);
  writeClaude(box, "r", ["word", "answer"]);
  box.env.SCRIPT = "talk p";
  await pin("last ran", "open once --agent claude --prompt p");
  await box.ok(["hook", "builder", "--messages"], {
    input: { event: "prompt", providerSession: "m" },
  });
  await pin("tell m Hello");
  await pin("find word", "show found --transcript", "gc");
  await pinWith(1, "show none");

  const kinds = [["Episode", "show n"], ["Removal", "workspace remove w"]].map(([name, line]) => (
    { name, keys: Object.keys(results.get(line)[0]), samples: [] }
  ));
  const shapes = [...results].map(([line, values]) => `${line}\n  ${shapeOf(values, kinds)}`);
  const definitions = kinds.map(({ name, keys, samples }) => {
    const fields = keys.map((key) => `${key}: ${shapeOf(samples.map((sample) => sample[key]))}`);
    return [name, ...fields].join("\n  ");
  });
  snapshot("json.txt", [...shapes, ...definitions].join("\n"));
});

Deno.test("the package ships the sources and the manual, and nothing else", async () => {
  const { stderr } = await exec([
    Deno.execPath(),
    "publish",
    "--dry-run",
    "--allow-dirty",
    "--no-check",
  ], { cwd: ROOT, env: { NO_COLOR: "1" } });
  const root = new URL("../..", import.meta.url).href;
  const tops = stderr.split("\n").filter((line) => line.includes(root)).map((line) =>
    line.split(root)[1].split(/[/ ]/)[0]
  );
  deepEqual([...new Set(tops)].sort(), [
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "LICENSE",
    "README.md",
    "cli.ts",
    "deno.json",
    "docs",
    "lib",
    "mod.ts",
  ]);
});

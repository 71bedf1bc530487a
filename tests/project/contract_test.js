// What programs may rely on. A changed snapshot may add to it, and must not take anything away.
import { deepEqual, equal, match } from "../support/assert.js";
import { check, exec, ROOT } from "../../scripts/lib/task.ts";
import config from "../../deno.json" with { type: "json" };
import { posixTest, snapshot, test } from "../support/box.js";
import { writeClaude } from "../support/transcripts.js";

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

test("the help of every command, each with an example [long]", async (box) => {
  const pages = async (words) => {
    const help = await box.ok([...words, "--help"]);
    match(help, /EXAMPLES\n {2}\S/);
    const commands = help.includes("<command>")
      ? help.split("EXAMPLES")[0].match(/(?<=^ {2})\w+/gm)
      : [];
    return [
      `$ ${["cleat", ...words].join(" ")} --help\n${help}`,
      ...(await Promise.all(commands.map((name) => pages([...words, name])))).flat(),
    ];
  };
  snapshot("help.txt", (await pages([])).join("\n\n"));
  equal(await box.ok(["--version"]), config.version);
});

function shapeOf(value) {
  if (Array.isArray(value)) return `[${value.length ? shapeOf(value[0]) : ""}]`;
  if (value === null || typeof value !== "object") return value === null ? "null" : typeof value;
  return `{ ${
    Object.entries(value).map(([key, inner]) => `${key}: ${shapeOf(inner)}`).join(", ")
  } }`;
}

posixTest("the shape of every command's JSON [long]", async (box) => {
  await box.initRepo();
  await box.git(["clone", "-q", "--bare", ".", `${box.root}/origin`]);
  await box.git(["remote", "add", "origin", `${box.root}/origin`]);
  await box.claude("UserPromptSubmit", "s", { session_title: "t" }, { CLAUDE_PID: "4000000" });
  await box.hook("claude", "{");
  const window = "--agent claude --provider-session s";
  const lines = [
    "install claude --dry-run",
    "install codex",
    "uninstall codex",
    "doctor",
    `name bind n ${window}`,
    "name get n",
    "name get none",
    "name list",
    "name adopt /old",
    "ls",
    "show n",
    "ls --count",
    "wait n --until lost",
    "resume",
    "resume --print",
    `ledger claim a ${window}`,
    `ledger used b ${window}`,
    `ledger show ${window}`,
    `ledger clear ${window}`,
    "episode relink n --provider-session t",
    "episode start",
    "episode end",
    "episode end",
    "episode start --provider-session u",
    "go u",
    "stop n",
    "log",
    "name forget n",
    "workspace id w",
    "workspace ensure w --remote origin",
    "workspace checkpoint w",
    "workspace list",
    "workspace list --remote origin",
    "workspace prune --dry-run",
    "workspace retire w --remote origin",
    "workspace remove w",
    "workspace trash",
    "workspace ensure job",
    "workspace diff job",
    "workspace merge job",
    "workspace trash --empty",
    "find word",
    "show found --transcript",
    "rules",
    "gc",
    "show none",
  ];
  box.write(".cursor/rules/a.mdc", "---\nglobs: *.ts\n---\nText");
  writeClaude(box, "found", ["word"]);
  const shapes = await Array.fromAsync(lines, async (line) => {
    if (line === "workspace diff job") await box.commit(`${box.project}.cleat/cleat/job`, "new");
    return `${line}\n  ${
      shapeOf(JSON.parse((await box.run([...line.split(" "), "--json"])).stdout))
    }`;
  });
  snapshot("json.txt", shapes.join("\n"));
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
    "LICENSE",
    "README.md",
    "cli.ts",
    "deno.json",
    "docs",
    "lib",
    "mod.ts",
  ]);
});

import { deepEqual, equal, match, ok } from "../support/assert.js";
import { parse } from "jsonc-parser";
import { exists, readBytes } from "../../lib/system/files.ts";
import { posixTest, test } from "../support/box.js";

const read = (path) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(readBytes(path));
const settingsOf = (path) => {
  const errors = [];
  const value = parse(read(path).replace(/^\ufeff/, ""), errors, { allowTrailingComma: true });
  deepEqual(errors, []);
  return JSON.parse(JSON.stringify(value));
};

const THEIRS = {
  matcher: "x",
  hooks: [{ type: "command", command: "other hook claude 2>/dev/null || true" }],
};
const SAMPLE = { model: "opus", hooks: { Stop: [THEIRS] }, env: { A: "é" } };
const indented = `${JSON.stringify(SAMPLE, null, 2)}\n`;

const FORMS = {
  "two spaces": indented,
  "tabs": JSON.stringify(SAMPLE, null, "\t"),
  "CRLF and a byte-order mark": `\ufeff${indented.replaceAll("\n", "\r\n")}`,
  "one line": JSON.stringify(SAMPLE),
  "no hooks yet": '{\n    "model": "opus" // the good one\n}\n',
  "an empty object": "{}\n",
  "only a comment inside": "{\n  // nothing yet\n}\n",
  "an inline list": `{\n  "hooks": {\n    "Stop": [${JSON.stringify(THEIRS)}]\n  }\n}\n`,
  "comments and trailing commas": `// mine\n{\n  "hooks": { /* a */\n    "Stop": [\n      ${
    JSON.stringify(THEIRS)
  }, // theirs\n    ],\n    // last\n  },\n}\n`,
};

for (const [form, original] of Object.entries(FORMS)) {
  test(`a settings file with ${form} survives install, install and uninstall`, async (box) => {
    const path = box.write(`${box.home}/.claude/settings.json`, original);
    const before = settingsOf(path);
    await box.ok(["install", "claude"]);
    const installed = read(path);
    const { hooks } = settingsOf(path);
    deepEqual(hooks.Stop.slice(0, -1), before.hooks?.Stop ?? []);
    match(hooks.Stop.at(-1).hooks[0].command, /cleat.* hook claude/);
    equal(hooks.SessionEnd[0].hooks[0].timeout, 10);
    equal(/[^\r]\n/.test(installed), /[^\r]\n/.test(original) || original === "{}\n");
    equal(installed.includes('\n\t\t"SessionEnd"'), form === "tabs");
    match(await box.ok(["install", "claude"]), /already wired/);
    equal(read(path), installed);
    await box.ok(["uninstall", "claude"]);
    equal(read(path), original);
  });
}

test("an empty or missing file is filled, and uninstall makes none", async (box) => {
  const path = `${box.home}/.claude/settings.json`;
  await box.ok(["uninstall"]);
  ok(!exists(path));
  for (const text of [undefined, "", "\ufeff", "// later"]) {
    if (text !== undefined) box.write(path, text);
    await box.ok(["install", "claude"]);
    ok(settingsOf(path).hooks.SessionStart);
    await box.ok(["uninstall", "claude"]);
    deepEqual(settingsOf(path), {});
  }
});

test("a file that does not parse is refused untouched, with line and cause", async (box) => {
  for (
    const [text, cause] of [
      ['{\n "a": 1\n "b": 2\n}', /line 3: comma expected/],
      ["[]", /line 1: an object expected/],
      ['{\n"hooks": []}', /line 2: "hooks" must be an object/],
      ['{"hooks": {"Stop": "x"}}', /"Stop" must be an array/],
    ]
  ) {
    const path = box.write(`${box.home}/.claude/settings.json`, text);
    match((await box.error(["install", "claude"])).message, cause);
    equal(read(path), text);
  }
});

posixTest("a symlink and the file's mode are kept", async (box) => {
  const target = box.write(`${box.root}/dotfiles/claude.json`, "{}", 0o640);
  const link = `${box.root}/config/settings.json`;
  Deno.mkdirSync(`${box.root}/config`);
  Deno.symlinkSync("../dotfiles/claude.json", link);
  await box.ok(["install", "claude"], { env: { CLAUDE_CONFIG_DIR: `${box.root}/config` } });
  ok(Deno.lstatSync(link).isSymlink);
  equal(Deno.statSync(target).mode & 0o777, 0o640);
  ok(settingsOf(target).hooks.Stop);
});

test("--dry-run shows the diff and writes nothing", async (box) => {
  const path = box.write(`${box.home}/.claude/settings.json`, indented);
  match(await box.ok(["install", "claude", "--dry-run"]), /would change[^]*^\+ +"SessionStart"/m);
  equal(read(path), indented);
});

test("install repoints its own entries, and leaves a hand-written one", async (box) => {
  const group = (command) => [{ hooks: [{ type: "command", command }] }];
  const hooks = {
    Stop: group("cleat hook claude"),
    SessionEnd: group("/old/cleat hook claude 2>/dev/null || true"),
  };
  const path = box.write(`${box.home}/.claude/settings.json`, JSON.stringify({ hooks }));
  await box.ok(["install", "claude"]);
  ok(!read(path).includes("/old/"));
  deepEqual([settingsOf(path).hooks.Stop, settingsOf(path).hooks.SessionEnd.length], [
    hooks.Stop,
    1,
  ]);
  await box.ok(["uninstall", "claude"]);
  deepEqual(settingsOf(path), { hooks: { Stop: hooks.Stop } });
});

import config from "../../deno.json" with { type: "json" };
import { root } from "../../lib/cli/app.ts";
import { entriesOf, flagName, TOPICS } from "../../lib/cli/help.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { posixTest, test } from "../support/box.js";

test("the help fits a screen, has each command once, and answers to its other names", async (box) => {
  const help = await box.ok(["--help"]);
  const names = help.match(/(?<=^ {2})\w+(?= {2})/gm);
  ok(help.split("\n").length <= 38);
  deepEqual(names.slice(0, 8), ["open", "ls", "go", "tell", "diff", "merge", "find", "resume"]);
  equal(new Set(names).size, names.length);
  equal(await box.ok(["--version"]), config.version);
  for (const words of [[], ["help"], ["-h"]]) equal(await box.ok(words), help);
  equal(
    await box.ok(["help", "workspace", "remove"]),
    await box.ok(["workspace", "remove", "--help"]),
  );
  await box.initRepo();
  await box.ok(["ws", "ensure", "x"]);
  equal((await box.json(["workspace", "rm", "x"])).removed, true);
});

test("a mistake is told in one line, with a guess for a near miss", async (box) => {
  const rows = {
    "lss": 'There is no command "lss" (did you mean `cleat ls`?)',
    "list": 'There is no command "list" (did you mean `cleat ls`?)',
    "help status": 'There is no command "status" (did you mean `cleat ls`?)',
    "rm x": 'There is no command "rm" (did you mean `cleat workspace remove`?)',
    "trash": 'There is no command "trash" (did you mean `cleat workspace trash`?)',
    "ws add": 'There is no command "workspace add" (did you mean `cleat workspace ensure`?)',
    "name lst": 'There is no command "name lst" (did you mean `cleat name list`?)',
    "workspace go": 'There is no command "workspace go" (did you mean `cleat go`?)',
    "constructor": 'There is no command "constructor"',
    "ls --foo": "There is no flag --foo",
    "ls --wacth": "There is no flag --wacth (did you mean `--watch`?)",
    "ls --constructor": "There is no flag --constructor",
    "install --no-rules": "There is no flag --no-rules",
    "ls --state-dir=": "Give --state-dir a value",
    "completions csh": 'Cannot use "csh" for <bash|zsh|fish>: it must be one of bash, zsh, fish',
    "ls -x": "There is no flag -x",
    "tell x hello there": '"there" is one argument too many. Put the text in quotes',
    "open x --model opus": "There is no flag --model. The agent's own flags go after --",
    "ls x": '"x" is one argument too many',
    "ls --here=3": "--here takes no value",
    "ls --here --here": "Give --here only once",
    "log --limit": "Give --limit a value",
    "log --limit=x": 'Cannot use "x" for --limit: it must be a whole number above 0',
    "show": "Give <job>",
    "--here ls": "Give a command before any flag",
  };
  await Promise.all(
    Object.entries(rows).map(async ([line, wanted]) => {
      const { code, stderr } = await box.run(line.split(" "));
      deepEqual([code, stderr.replace(/\. See `cleat help.*`\n$/, "")], [1, `cleat: ${wanted}`]);
    }),
  );
});

test("a mistake in a group points to that group's help", async (box) => {
  for (const line of ["ledger --bogus", "ledger shw"]) {
    match((await box.run(line.split(" "))).stderr, /See `cleat help ledger`/);
  }
});

test("a usage line has an argument in one pair of brackets", async (box) => {
  match(await box.ok(["help", "go"]), / \[<job>\]\n/);
  equal(await box.ok(["help", "help"]), await box.ok(["help"]));
});

posixTest("a closed pipe is silent", async (box) => {
  for (const line of ["--help", "--version", "ls", "show x --json", "completions bash"]) {
    const script =
      `mkfifo gone; { read -r _ < gone; cleat ${line}; } | { exec <&-; echo > gone; }; rm gone`;
    deepEqual([line, (await exec(["sh", "-c", script], box.options())).stderr], [line, ""]);
  }
});

test("what is for scripts is explained in their topic, and only named elsewhere", async (box) => {
  const [top, diff, scripts] = await Array.fromAsync(
    [[], ["diff"], ["scripts"]],
    (words) => box.ok(["help", ...words]),
  );
  const explains = (page, name) => new RegExp(`^  (-\\w, )?${name} `, "m").test(page);
  deepEqual([explains(top, "once"), explains(diff, "--external-id")], [false, false]);
  match(diff, /help scripts` explains --external-id/);
  for (const { name, help, forScripts } of entriesOf(root.help)) {
    ok(!forScripts || explains(scripts, name), name);
    const page = await box.ok(["help", ...name.split(" ")]);
    match(page, /EXAMPLES\n {2}\S/);
    for (const [key, { hidden }] of Object.entries(help.flags ?? {})) {
      const flag = flagName(key);
      ok(hidden || explains(page, flag) || (page.includes(flag) && explains(scripts, flag)), flag);
    }
  }
});

test("the command reference is the help", async (box) => {
  // `diff` and `merge` are also below `workspace`.
  const entries = entriesOf(root.help).filter(({ help }, i, all) =>
    all.findIndex((each) => each.help === help) === i
  );
  const section = async (title, words) =>
    `## ${title}\n\n\`\`\`text\n${await box.ok(["help", ...words])}\n\`\`\`\n`;
  const text = [
    "# Commands\n\nThis page is made from the help. `cleat help <command>` prints each part of it.\n",
    await section("cleat", []),
    ...await Array.fromAsync(TOPICS.keys(), (topic) => section(`cleat help ${topic}`, [topic])),
    ...await Array.fromAsync(entries, ({ name }) => section(`cleat ${name}`, name.split(" "))),
  ].join("\n");
  const path = `${ROOT}/docs/commands.md`;
  if (Deno.env.get("UPDATE_SNAPSHOTS")) Deno.writeTextFileSync(path, text);
  equal(Deno.readTextFileSync(path), text);
});

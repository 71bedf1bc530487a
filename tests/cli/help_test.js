import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { posixTest, test } from "../support/box.js";

test("the help fits a screen, has each command once, and answers to its other names", async (box) => {
  const help = await box.ok(["--help"]);
  const names = help.match(/(?<=^ {2})\w+(?= {2})/gm);
  ok(help.split("\n").length <= 42);
  deepEqual([names[0], new Set(names).size], ["open", names.length]);
  for (const words of [[], ["help"], ["-h"]]) equal(await box.ok(words), help);
  equal(
    await box.ok(["help", "workspace", "remove"]),
    await box.ok(["workspace", "remove", "--help"]),
  );
  match(await box.ok(["help", "log"]), /cleat log \[--limit N\]/);
  await box.initRepo();
  await box.ok(["ws", "ensure", "x"]);
  equal((await box.json(["workspace", "rm", "x"])).removed, true);
});

test("a mistake is told in one line, and a guess is close and harmless", async (box) => {
  const rows = {
    "lss": 'There is no command "lss" (did you mean `ls`?)',
    "trash": 'There is no command "trash" (did you mean `workspace trash`?)',
    "help status": 'There is no command "status"',
    "workspace remve": 'There is no command "remve"',
    "unistall": 'There is no command "unistall"',
    "constructor": 'There is no command "constructor"',
    "ls --foo": "There is no flag --foo",
    "ls --wacth": "There is no flag --wacth (did you mean `--watch`?)",
    "ws remove x --purg": "There is no flag --purg",
    "ls --constructor": "There is no flag --constructor",
    "install --no-rules": "There is no flag --no-rules",
    "ls --state-dir=": "Give --state-dir a value",
    "completions csh": 'Cannot use "csh" for <bash|zsh|fish>: it must be one of bash, zsh, fish',
    "ls -x": "There is no flag -x",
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

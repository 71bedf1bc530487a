import { commandLine, commandsIn } from "../../lib/system/shell.ts";
import { check } from "../../scripts/lib/task.ts";
import { deepEqual, equal } from "../support/assert.js";
import { posixTest } from "../support/box.js";

const WORDS = [
  "a b",
  "it's",
  '"',
  "$HOME",
  "`id`",
  "\\",
  "",
  "*",
  "x\ny",
  "~",
  "a=b",
  "$&",
  "‘z’",
  "#",
];

posixTest("quoted words reach a program unchanged", async () => {
  const line = commandLine("posix", ["printf", "%s|", ...WORDS]);
  equal(await check(["sh", "-c", line]), `${WORDS.join("|")}|`);
});

Deno.test("quoted words are read back unchanged, in both shells", () => {
  for (const shell of ["posix", "powershell"]) {
    deepEqual(commandsIn(commandLine(shell, WORDS), shell), [{ words: WORDS, redirections: [] }]);
  }
});

Deno.test("a line is split into commands, without its comments and redirections", () => {
  deepEqual(commandsIn('a "b\\"; c" 2>&1 | d >e f#g # h; i\n(j \\\n k)'), [
    { words: ["a", 'b"; c'], redirections: [{ operator: "2>&", target: "1" }] },
    { words: ["d", "f#g"], redirections: [{ operator: ">", target: "e" }] },
    { words: ["j", "k"], redirections: [] },
  ]);
});

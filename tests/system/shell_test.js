import { commandLine, programOf } from "../../lib/system/shell.ts";
import { check } from "../../scripts/lib/task.ts";
import { equal } from "../support/assert.js";
import { posixTest } from "../support/box.js";

posixTest("quoted words reach a program unchanged", async () => {
  const words = ["a b", "it's", '"', "$HOME", "`id`", "\\", "", "*", "x\ny", "~", "a=b", "$&"];
  const line = commandLine("posix", ["printf", "%s|", ...words]);
  equal(await check(["sh", "-c", line]), `${words.join("|")}|`);
  for (const word of words) equal(programOf(commandLine("posix", [word, "hook"])), word);
});

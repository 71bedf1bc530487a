// docs/reference.md against the code.
import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual } from "../support/assert.js";

const read = (path) => Deno.readTextFileSync(`${ROOT}/${path}`);
const section = (title) =>
  read("docs/reference.md").split(/^## /m).find((text) => text.startsWith(title));
const rowsOf = (title) =>
  section(title).match(/^\|.*/gm).slice(2).map((row) =>
    row.split("|").slice(1, -1).map((cell) => cell.trim())
  );
const all = (text, pattern) => [...new Set(text.match(pattern))].sort();
const WORDS = /(?<=`)\w+(?=`)/g;

function sourceBelow(folder) {
  return [...Deno.readDirSync(`${ROOT}/${folder}`)]
    .map(({ name, isDirectory }) => (isDirectory ? sourceBelow : read)(`${folder}/${name}`)).join(
      "\n",
    );
}

Deno.test("the errors are those of the code", () => {
  deepEqual(
    all(rowsOf("Errors").map(([codes]) => codes).join(), WORDS),
    all(read("lib/system/error_code.ts"), /(?<=")\w+(?=")/g),
  );
});

Deno.test("the variables are those of the code", () => {
  deepEqual(all(section("Variables"), /CLEAT_\w+/g), all(sourceBelow("lib"), /CLEAT_\w+/g));
});

Deno.test("the JSON fields are those that the commands print", () => {
  const printed = read("tests/snapshots/json.txt").match(/^ {2}.*/gm).join();
  deepEqual(
    all(rowsOf("JSON").map(([, fields]) => fields).join(), WORDS),
    all(printed, /\w+(?=\??:)/g),
  );
});

Deno.test("the limits are those of the code", () => {
  // In the table's order, each with how many of its units make one of the table's.
  const MIB = 2 ** 20;
  const constants = [
    ["agents/stdin", "MAX_BYTES", MIB],
    ["agents/stdin", "MAX_CONTAINERS"],
    ["state/conversation", "MAX_ID_LENGTH"],
    ["conversations/names/bind", "MAX_NAME_LENGTH"],
    ["ledger/file", "MAX_BYTES", MIB],
    ["hook/text_file", "MAX_TEXT_BYTES", MIB],
    ["cli/hook_commands", "DEFAULT_TIMEOUT_SECONDS"],
    ["system/lock", "DEFAULT_TIMEOUT_MS", 1000],
    ["agents/common/tools", "MAX_PATHS"],
    ["ledger/observe", "MAX_PROMPT_LENGTH"],
    ["state/conversation", "MAX_DETAIL"],
    ["search/search", "MAX_WORDS"],
    ["search/search", "MAX_WORD"],
    ["agents/common/line_file", "MAX_LINE_BYTES", MIB],
    ["rules/checkout_files", "MAX_BYTES", MIB],
    ["workspaces/diff", "MAX_PATCH_MIB"],
  ];
  const valueOf = ([file, name, unit = 1]) =>
    read(`lib/${file}.ts`).match(`const ${name} = (.*);`)[1].replaceAll("_", "").split("*").reduce(
      (a, b) => a * b,
      1,
    ) / unit;
  deepEqual(
    rowsOf("Limits").map(([, most]) => parseInt(most.replace(",", ""))),
    constants.map(valueOf),
  );
});

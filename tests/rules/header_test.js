import { RULE_FORMATS } from "../../lib/agents/hooks.ts";
import { readRule } from "../../lib/rules/header.ts";
import { deepEqual, equal, match, notEqual } from "../support/assert.js";

const [CLAUDE, CURSOR, COPILOT] = ["paths", "globs", "applyTo"].map((name) =>
  RULE_FORMATS.find(({ field }) => field === name)
);

function read(text, format) {
  try {
    const { scope, body } = readRule(text, format);
    return { scope: scope.patterns ?? scope.kind, body };
  } catch (error) {
    equal(error.code, "bad_rule");
    return { scope: "broken", why: error.message };
  }
}

const withHeader = (header) => `---\n${header}\n---\nBody\n`;

Deno.test("headers as people write them give their scope", () => {
  const rows = [
    [CURSOR, "description:\nglobs: *.ts,*.tsx\nalwaysApply: false", ["*.ts", "*.tsx"]],
    [CURSOR, "globs: **/*.{js,ts}, docs/**", ["**/*.{js,ts}", "docs/**"]],
    [CURSOR, `globs: ["a/**", 'b/*.{c,h}']`, ["a/**", "b/*.{c,h}"]],
    [CURSOR, "globs: [a/**, b]  # the two", ["a/**", "b"]],
    [CURSOR, 'globs: [\n  "a",\n  "b",\n]', ["a", "b"]],
    [CURSOR, 'globs: "a", "b"', ["a", "b"]],
    [CURSOR, "globs: [id]/page.tsx", ["[id]/page.tsx"]],
    [CURSOR, "globs: it's/*.md", ["it's/*.md"]],
    [CURSOR, "description: Use when: it's\nneeded, really\nglobs:a", ["a"]],
    [CURSOR, "globs: src/**\nalwaysApply: true", "always"],
    [CURSOR, 'alwaysApply: "True" # on', "always"],
    [CURSOR, "description: Forms\nglobs:\nalwaysApply: false", "off"],
    [CURSOR, "globs: null", "off"],
    [CURSOR, "globs: **/*", ["**/*"]],
    [CLAUDE, 'paths:\n  - "src/**"\n  # none\n  - **/*.ts # all\n- b', ["src/**", "**/*.ts", "b"]],
    [CLAUDE, "paths: >-\n  a,\n  b", ["a", "b"]],
    [CLAUDE, "  name: x\n  paths: a", ["a"]],
    [CLAUDE, "globs: a", ["a"]],
    [CLAUDE, "Paths : a", ["a"]],
    [CLAUDE, 'paths: ["**", "!a"]', ["**", "!a"]],
    [CLAUDE, 'paths: "**"', "always"],
    [CLAUDE, "paths: []", "always"],
    [CLAUDE, "description: x", "always"],
    [COPILOT, "applyTo: '**/*.{a,b},c'", ["**/*.{a,b}", "c"]],
    [COPILOT, "applyTo: '*'", "always"],
    [COPILOT, 'applyTo: a\nexcludeAgent: ["coding-agent"]', "off"],
    [COPILOT, "applyTo: a\nexcludeAgent: code-review", ["a"]],
  ];
  for (const [format, header, scope] of rows) {
    deepEqual([header, read(withHeader(header), format)], [header, { scope, body: "Body" }]);
  }
});

Deno.test("a header is found below blanks, comments and a title, and a line across the page is none", () => {
  for (const above of ["\n \n", "<!-- Generated.\nDo not edit. -->\n", "# Title\n\n"]) {
    deepEqual(read(above + withHeader("paths: a"), CLAUDE), { scope: ["a"], body: "Body" });
  }
  for (const text of ["# Title\n---\nNote: this\n---\nMore", "So:\n```\n---\npaths: a\n---\n```"]) {
    deepEqual(read(text, CLAUDE), { scope: "always", body: text });
    equal(read(text, CURSOR).scope, "off");
  }
});

Deno.test("a header that cannot be understood is refused with its cause", () => {
  const rows = [
    [CLAUDE, "---\npaths: a\nBody", /no closing ---/],
    [CLAUDE, "paths: a\n---\nBody", /does not start with/],
    [CLAUDE, withHeader("files: src/*.ts"), /patterns under "files"/],
    [CLAUDE, withHeader("paths = a"), /no field: "paths = a"/],
    [CLAUDE, withHeader("name: x\n  paths: a"), /no field/],
    [CLAUDE, withHeader("paths:\nsrc/**"), /no field/],
    [CLAUDE, withHeader('paths: ["a", "b"'), /no partner/],
    [CLAUDE, withHeader("paths: a.{b,c"), /no partner/],
    [CLAUDE, withHeader('paths: "a'), /quote/],
    [CLAUDE, withHeader("paths: “a”"), /curly/],
    [CLAUDE, withHeader("paths:\npaths: a"), /twice/],
    [CURSOR, withHeader("globs: *.ts *.tsx"), /need commas/],
    [CURSOR, withHeader("globs: *.@(ts|tsx)"), /need commas/],
    [CURSOR, withHeader("alwaysApply: ture"), /neither true nor false/],
  ];
  for (const [format, text, cause] of rows) match(read(text, format).why ?? text, cause);
});

Deno.test("no slip of one character turns a scoped rule on everywhere", () => {
  const text = '---\npaths:\n  - "src/**/*.ts"\n---\nBody\n';
  for (let at = 0; at < text.length; at++) {
    for (const typed of ["", " ", "\n", "-", '"', ":", "[", "x"]) {
      for (const changed of [0, 1].map((cut) => text.slice(0, at) + typed + text.slice(at + cut))) {
        notEqual(read(changed, CLAUDE).scope, "always", changed);
      }
    }
  }
});

import { checkPatterns, covers } from "../../lib/rules/patterns.ts";
import { deepEqual, equal, throws } from "../support/assert.js";

const style = (likeGitignore) => ({ likeGitignore, negates: true, anchors: ["/", "./"] });
const both = (patterns, path) => [true, false].map((like) => covers(patterns, path, style(like)));

Deno.test("patterns match like gitignore or as plain globs", () => {
  const rows = [
    ["src/**/*.ts", true, true],
    ["*.ts", true, true],
    ["src/**", true, true],
    ["./src/**", true, true],
    ["/src/**", true, true],
    ["src/", true, true],
    ["**/deep/*.{js,ts}", true, true],
    ["src/de?p/[ab].ts", true, true],
    ["src", true, false],
    ["deep/**", true, false],
    ["src/*", true, false],
    ["SRC/**/*.TS", true, false],
    ["deep/*.ts", false, false],
    ["./a.ts", false, false],
    ["*.tsx", false, false],
    ["**/*.ts !**/a.ts", false, false],
    ["src/** !**/a.ts", false, false],
    ["!**/a.ts src/**", true, true],
  ];
  for (const [list, ...wanted] of rows) {
    deepEqual([list, ...both(list.split(" "), "src/deep/a.ts")], [list, ...wanted]);
  }
});

Deno.test("dotfiles and the odd names of web projects match", () => {
  const rows = [
    ["**/*.yml", ".github/ci.yml"],
    [".env*", "api/.env.local"],
    ["app/[id]/**", "app/[id]/page.tsx"],
    ["app/(shop)/**", "app/(shop)/page.tsx"],
    ["#notes/*", "#notes/a"],
    ["my docs/*.md", "my docs/ü.md"],
    ["**/*", "..a/..."],
  ];
  for (const [pattern, path] of rows) {
    deepEqual([path, ...both([pattern], path)], [path, true, true]);
  }
});

Deno.test("patterns built to explode are refused or answered", () => {
  for (
    const pattern of ["{a,b}".repeat(40), "{1..999999999}", "**/a/".repeat(20), "a".repeat(5000)]
  ) {
    throws(() => checkPatterns([pattern]), { code: "bad_rule" });
  }
  const path = `${"a".repeat(200)}/`.repeat(15) + "a".repeat(200);
  for (const pattern of ["*a".repeat(30), "*a*a*a*/".repeat(12), "**/*a*/".repeat(4)]) {
    equal(both([`${pattern}[b]`], path).join(), "false,false");
  }
});

Deno.test("an accent matches in either spelling", () => {
  deepEqual(
    [both(["caf\u00e9/**"], "cafe\u0301/a.ts"), both(["cafe\u0301/**"], "caf\u00e9/a.ts")].flat(),
    [true, true, true, true],
  );
});

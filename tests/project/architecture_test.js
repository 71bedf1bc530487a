import { deepEqual, equal, ok } from "../support/assert.js";
import { adapters } from "../../lib/agents/all.ts";
import { listDir } from "../../lib/system/files.ts";
import { dirname, resolve } from "../../lib/system/path.ts";
import { bundle } from "../../scripts/lib/bundle.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { test } from "../support/box.js";

const read = (path) => Deno.readTextFileSync(`${ROOT}/${path}`);
const filesIn = (dir) =>
  listDir(`${ROOT}/${dir}`).flatMap((name) =>
    /\.[jt]s$/.test(name) ? `${dir}/${name}` : filesIn(`${dir}/${name}`)
  );
const SOURCES = filesIn("lib");
const IN_ADAPTER = new RegExp(`^lib/agents/(${adapters.map(({ name }) => name).join("|")})/`);
/** A source file without its comments, and without the help's texts, whose examples name agents. */
const code = (path) =>
  read(path).replace(/\/\*[^]*?\*\/|^\s*\/\/.*|examples: \[[^]*?\],\n|^import [^;]*;/gm, "");

/** What a file imports, as paths from the root or as package names. `kind` leaves out type-only or lazy imports. */
function importsOf(path, kind = "all") {
  const text = read(path);
  const eager = [...text.matchAll(/^(?:import|export) (type )?[^;(=]*?from "(.*?)"/gm)].filter((
    m,
  ) => kind === "all" || !m[1]).map((m) => m[2]);
  const lazy = kind === "all" ? [...text.matchAll(/\bimport\("(.*?)"\)/g)].map((m) => m[1]) : [];
  return [...eager, ...lazy].map((name) =>
    name.startsWith(".") ? resolve(ROOT, dirname(path), name).slice(ROOT.length + 1) : name
  );
}

function reachable(entries, kind) {
  const seen = new Set(entries);
  for (const path of seen) {
    if (path.endsWith(".ts")) importsOf(path, kind).forEach((name) => seen.add(name));
  }
  return [...seen];
}

const ROWS = [
  ["cli", "testing"],
  ["doctor"],
  ["gc"],
  ["jobs", "install", "hook"],
  ["workspaces", "watch", "search", "rules"],
  ["conversations", "ledger"],
  ["agents"],
  ["git", "state", "terminals"],
  ["system"],
];

/** Every import within lib, of a type or on demand too, as the parts of the two paths. */
const EDGES = SOURCES.flatMap((from) =>
  importsOf(from).filter((to) => to.startsWith("lib/")).map((
    to,
  ) => [from.split("/"), to.split("/")])
);

Deno.test("a folder imports only from the rows below its own", () => {
  deepEqual(listDir(`${ROOT}/lib`).sort(), ROWS.flat().sort());
  const rowOf = ([, folder]) => ROWS.findIndex((row) => row.includes(folder));
  const upward = EDGES.filter(([from, to]) => from[1] !== to[1] && rowOf(from) >= rowOf(to));
  deepEqual(upward.map((edge) => edge.map((path) => path.join("/")).join(" -> ")), []);
});

Deno.test("in no folder do the files and the subfolders import each other in a circle", () => {
  // An import counts between the two entries of the folder where its paths part.
  const entries = EDGES.map((edge) => {
    const depth = edge[0].findIndex((part, i) => part !== edge[1][i]);
    return edge.map((path) => path.slice(0, depth + 1).join("/"));
  });
  const next = Map.groupBy(entries, ([from]) => from);
  const cleared = new Set();
  const visit = (entry, path) => {
    ok(!path.includes(entry), [...path.slice(path.indexOf(entry)), entry].join(" -> "));
    if (cleared.has(entry)) return;
    for (const [, to] of next.get(entry) ?? []) visit(to, [...path, entry]);
    cleared.add(entry);
  };
  for (const entry of next.keys()) visit(entry, []);
});

Deno.test("every source file is reachable from an entry", () => {
  deepEqual(
    new Set(SOURCES).difference(
      new Set(
        reachable(["cli.ts", "mod.ts", "lib/testing/mod.ts"]),
      ),
    ),
    // It reaches a user as a text.
    new Set(["common", "copilot", "opencode", "pi"].map((name) => `lib/agents/${name}/plugin.js`)),
  );
});

Deno.test("a hook loads only the light packages, and of the adapters only their protocols and rules", () => {
  const graph = reachable(["cli.ts"], "eager");
  deepEqual(graph.filter((name) => !name.endsWith(".ts")).sort(), [
    "@noble/hashes/sha2.js",
    "brace-expansion",
    "pathe",
    "zod/mini",
  ]);
  deepEqual(
    graph.filter((path) =>
      /^lib\/(workspaces|cli\/commands|install|doctor|gc)\//.test(path) ||
      (IN_ADAPTER.test(path) && !/\/(protocol|rules)\.ts$/.test(path))
    ),
    [],
  );
});

Deno.test("the list loads none of Node's modules, which are slow to start", () => {
  const graph = reachable(["lib/conversations/list.ts"], "eager");
  deepEqual(graph.filter((name) => name.startsWith("node:")), []);
});

test("a bundled hook sees no import of the app, and none of Node's [long]", async (box) => {
  const text = Deno.readTextFileSync(await bundle(box.root));
  deepEqual(
    [...text.matchAll(/\bimport\("\.\/([a-z]+)[^"]*\.js"/g)].map((m) => m[1]).sort(),
    ["settings", "yaml"],
  );
  ok(text.length < 160_000, `${text.length} characters`);
  equal(text.match(/"node:/), null);
});

Deno.test("no module imports a file as text, which JSR refuses", () => {
  deepEqual(SOURCES.filter((path) => /with \{ type: "(?!json)/.test(read(path))), []);
});

/** The names of the fields that only agents use, from their real payloads and their config files. */
function agentsFields() {
  const keysOf = (value) => Object.keys(value.payload ?? value);
  const dir = "tests/fixtures/recordings";
  const recorded = ["claude", "codex", "gemini", "copilot"].flatMap((agent) =>
    listDir(`${ROOT}/${dir}/${agent}`).flatMap((file) =>
      read(`${dir}/${agent}/${file}`).trim().split("\n").flatMap((line) => keysOf(JSON.parse(line)))
    )
  );
  const configured = adapters.flatMap(({ wiring }) => wiring.events ?? []);
  const words = [
    ...recorded,
    ...configured,
    "hookSpecificOutput",
    "additionalContext",
    "additional_context",
    "timeoutSec",
  ];
  // A single word such as `prompt` is everyone's.
  return [...new Set(words)].filter((word) => /.[A-Z_]/.test(word));
}

Deno.test("no agent's name, variable, file or field is known outside the adapters", () => {
  const names = adapters.map(({ name }) => name).join("|");
  const files = adapters.flatMap(({ wiring }) => [wiring.userFile, wiring.projectFile]).map(
    RegExp.escape,
  );
  const marks = new RegExp(
    [
      `["'\`](${names})["'\`]`,
      `\\b(${names.toUpperCase()})_[A-Z_]+`,
      `[/"'\`]\\.(${names})\\b`,
      `(${files.join("|")}|config\\.toml)`,
      `(?<=[."'])(${agentsFields().join("|")})\\b(?! |'s)`,
    ].join("|"),
    "g",
  );
  const outside = SOURCES.filter((path) => !/^lib\/agents\/\w+\//.test(path));
  deepEqual(
    outside.flatMap((path) => code(path).match(marks)?.map((mark) => `${path}: ${mark}`) ?? []),
    [],
  );
});

Deno.test("an adapter knows no other's variables or code, and only the registries import one", () => {
  for (const path of SOURCES) {
    const own = path.match(IN_ADAPTER)?.[1];
    const imported = importsOf(path).flatMap((to) => to.match(IN_ADAPTER)?.[1] ?? []);
    const others = adapters.map(({ name }) => name).filter((name) => name !== own);
    const named = others.filter((name) => code(path).includes(`${name.toUpperCase()}_`));
    const isRegistry = /^lib\/agents\/(all|hooks)\.ts$/.test(path);
    deepEqual([path, named, isRegistry ? [] : imported.filter((name) => name !== own)], [
      path,
      [],
      [],
    ]);
  }
});

Deno.test("only the command line narrows, one module runs programs, and one writes episodes", () => {
  const having = (pattern) => SOURCES.filter((path) => pattern.test(code(path))).sort();
  deepEqual(having(/revokeSync|requestSync/), ["lib/cli/permissions.ts"]);
  deepEqual(having(/\.spawn\(\)/), ["lib/jobs/foreground.ts", "lib/system/run.ts"]);
  const writes =
    /\b(write\w+|remove|rename)\((this\.#openPath|(activity|closed|interrupted)Path)|writeRecord\([^;]*, (EPISODE|OPENING),/;
  deepEqual(having(writes), ["lib/conversations/episodes/writer.ts"]);
});

Deno.test("only system/ asks which system it is, or reads /proc", () => {
  const asks =
    /Deno\.build\b(?!\.standalone)|\b(process|navigator)\.platform|"(windows|darwin|linux)"|["`]\/proc\b/;
  // A client runs its plugin, which can import nothing of cleat's.
  const exempt = /^lib\/(system\/|agents\/(opencode|copilot)\/plugin)/;
  // screen has a command of that name.
  const source = (path) => code(path).replace('"-Q", "windows"', "");
  deepEqual(SOURCES.filter((path) => !exempt.test(path) && asks.test(source(path))), []);
});

Deno.test("lib has no `using`, whose disposal the minifier drops", () => {
  equal(SOURCES.find((path) => /^\s*(await )?using \w+ =/m.test(read(path))), undefined);
});

Deno.test("one module imports each stand-in for a package of JSR's", () => {
  const importers = (name) =>
    SOURCES.filter((path) => importsOf(path).some((to) => to.split("/")[0] === name));
  deepEqual(importers("pathe"), ["lib/system/path.ts"]);
  deepEqual(importers("js-yaml"), ["lib/state/yaml.ts"]);
});

Deno.test("every schema is zod/mini's, which is light and compiles no code", () => {
  const imported = SOURCES.flatMap((path) => importsOf(path));
  deepEqual([...new Set(imported.filter((name) => /^zod\b/.test(name)))], ["zod/mini"]);
});

import { deepEqual, equal, ok } from "../support/assert.js";
import { adapters } from "../../lib/agents/registry.ts";
import { listDir } from "../../lib/base/files.ts";
import { dirname, resolve } from "../../lib/base/path.ts";
import { bundle } from "../../scripts/lib/bundle.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { test } from "../support/box.js";

const read = (path) => Deno.readTextFileSync(`${ROOT}/${path}`);
const filesIn = (dir) =>
  listDir(`${ROOT}/${dir}`).flatMap((name) =>
    name.endsWith(".ts") ? `${dir}/${name}` : filesIn(`${dir}/${name}`)
  );
const SOURCES = filesIn("lib");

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

Deno.test("imports point down, and no store imports another", () => {
  const LEVELS = {
    base: 0,
    state: 0.5,
    episodes: 1,
    names: 1,
    workspaces: 1,
    ledger: 1,
    agents: 1,
    workflows: 2,
    cli: 3,
  };
  const layer = (path) => path.split("/")[1];
  const wrong = SOURCES.flatMap((from) =>
    importsOf(from).filter((to) =>
      to.endsWith(".ts") && layer(to) !== layer(from) && !(LEVELS[layer(to)] < LEVELS[layer(from)])
    )
      .map((to) => `${from} -> ${to}`)
  );
  deepEqual(wrong, []);
});

Deno.test("every source file is reachable from an entry", () => {
  deepEqual(new Set(SOURCES).difference(new Set(reachable(["cli.ts", "mod.ts"]))), new Set());
});

Deno.test("a hook loads only the light packages, and no command that it does not run", () => {
  const graph = reachable(["cli.ts"], "eager");
  deepEqual(graph.filter((name) => !name.endsWith(".ts")).sort(), [
    "@noble/hashes/sha2.js",
    "@noble/hashes/utils.js",
    "pathe",
    "zod/mini",
  ]);
  deepEqual(
    graph.filter((path) =>
      /^lib\/(workspaces|cli\/commands|workflows\/(install|doctor|gc))\//.test(path)
    ),
    [],
  );
});

test("the bundled hook is one file, whose only visible import is the lazy YAML", async (box) => {
  const text = Deno.readTextFileSync(await bundle(box.root));
  deepEqual(
    [...text.matchAll(/\b(from|import)\(?"\.\/([a-z]+)[^"]*\.js"/g)].map((m) => `${m[1]} ${m[2]}`),
    ["import yaml"],
  );
  ok(text.length < 100_000, `${text.length} characters`);
});

Deno.test("only an adapter knows an agent by name, and only the command line narrows", () => {
  const names = new RegExp(`"(${adapters.map(({ name }) => name).join("|")})"`);
  const code = (path) => read(path).replace(/\/\*[^]*?\*\//g, "");
  deepEqual(
    SOURCES.filter((path) => !/^lib\/agents\/\w+\//.test(path) && names.test(code(path))),
    [],
  );
  deepEqual(SOURCES.filter((path) => /revokeSync|requestSync/.test(code(path))), [
    "lib/cli/permissions.ts",
  ]);
});

Deno.test("lib has no `using`, whose disposal the minifier drops", () => {
  equal(SOURCES.find((path) => /^\s*(await )?using \w+ =/m.test(read(path))), undefined);
});
